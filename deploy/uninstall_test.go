package deploy

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const inForceNote = "deckhand-in-force"

func (r *release) uninstall(t *testing.T, flags ...string) error {
	t.Helper()
	_, err := helm(t, append([]string{"uninstall", "deckhand", "-n", r.home, "--kubeconfig", r.Kubeconfig}, flags...)...)
	return err
}

// awaitGuard waits until a dry run of the hook's first step is refused with each of the texts or, with none, until it passes.
func (r *release) awaitGuard(t *testing.T, texts ...string) {
	t.Helper()
	kubetest.Eventually(t, fmt.Sprintf("the guard to say %q", texts), func() bool {
		err := r.Client.CoordinationV1().Leases(r.home).Delete(t.Context(), inForceNote, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		return (err == nil) == (len(texts) == 0) && says(err, texts...)
	})
}

func says(err error, texts ...string) bool {
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(err), text) {
			return false
		}
	}
	return true
}

// refusesUninstall also shows that the refusal leaves the release as it was.
func (r *release) refusesUninstall(t *testing.T, names ...string) {
	t.Helper()
	r.awaitGuard(t, names...)
	err := r.uninstall(t)
	t.Log(err)
	if !says(err, append(names, "--no-hooks")...) {
		t.Fatalf("the uninstall does not stop and name %q", names)
	}
	r.upgrade(t, "logLevel=debug")
}

func TestUninstallStopsWhileSomethingIsInForce(t *testing.T) {
	t.Parallel()
	hub, joined := installFresh(t, "channels={"+channel+"},clusterName=staging"), join(t, "")
	hub.apply(t, hub.home, joined.kubeconfigSecret(t))
	hub.upgrade(t, "clusters.prod-eu.namespaces={"+joined.shop+"},clusters.prod-eu.channels={"+channel+"},"+
		"clusters.prod-eu.stateNamespace="+joined.home)
	_, err := hub.Client.AppsV1().Deployments(hub.shop).Patch(t.Context(), "web", types.MergePatchType,
		[]byte(`{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"shop"}}}`), metav1.PatchOptions{})
	must(t, err)
	workspace, settings := hub.outsideAPod(t, t.TempDir())
	bot := startBot(t, workspace, settings)
	visit := visitor{release: hub, workspace: workspace, seat: workspace.As(slack.Alice, channel)}
	visit.make(t, stop{command: "scale web 0 in prod-eu for 2h", moves: []string{"Confirm"}, outcome: "Goes back"})
	visit.make(t, stop{command: "hold web in staging", outcome: "In force"})

	timer, hold := "In prod-eu: Scale web 1 → 0 in "+joined.shop+", until ", "In staging: Hold web"
	hub.refusesUninstall(t, timer, hold)
	joined.refusesUninstall(t, timer)

	// Forced, it shuts the hub out at once. The hub still owes that timer.
	must(t, joined.uninstall(t, "--no-hooks"))
	_, err = joined.Client.CoreV1().ServiceAccounts(joined.home).Get(t.Context(), "deckhand", metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		t.Errorf("the hub's account: got %v, want it gone", err)
	}
	must(t, bot.Stop(t.Context()))
	hub.refusesUninstall(t, timer, hold)

	hub.upgrade(t, "clusters.prod-eu=null")
	workspace, settings = hub.outsideAPod(t, t.TempDir())
	startBot(t, workspace, settings)
	visit = visitor{release: hub, workspace: workspace, seat: workspace.As(slack.Alice, channel)}
	visit.make(t, stop{command: "release web", moves: []string{"Confirm"}, outcome: "Done"})
	hub.awaitGuard(t)
	must(t, hub.uninstall(t))
}

func TestTheGuardLetsItsNamespaceBeDeleted(t *testing.T) {
	t.Parallel()
	shop := kubetest.New(t)
	shop.NeedsSimulator()
	r := &release{Env: shop.Env, home: shop.Name + "-doomed"}
	_, err := helm(t, "install", "deckhand", "chart", "-n", r.home, "--create-namespace", "--kubeconfig", r.Kubeconfig,
		"--set", "join.enabled=true,namespaces="+shop.Name)
	must(t, err)
	r.apply(t, r.home, `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: `+inForceNote+`, annotations: {in-force.deckhand.dev/a: "In prod: Hold web."}}`)
	r.awaitGuard(t, "Hold web")
	must(t, r.Client.CoreV1().Namespaces().Delete(t.Context(), r.home, metav1.DeleteOptions{}))
	kubetest.Eventually(t, "the note to go", func() bool {
		_, err := r.Client.CoordinationV1().Leases(r.home).Get(t.Context(), inForceNote, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
}
