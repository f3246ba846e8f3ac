package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// join runs the first command of joining, for namespaces that no other test has. The shop has the Deployment web.
func join(t *testing.T, values string, args ...string) *release {
	t.Helper()
	home, shop := kubetest.New(t), kubetest.New(t)
	home.NeedsSimulator()
	shop.Apply(workload("Deployment", "web"))
	r := &release{Env: home.Env, home: home.Name, shop: shop.Name}
	_, err := helm(t, append([]string{"install", "deckhand", "chart", "-n", r.home, "--kubeconfig", r.Kubeconfig,
		"--set", "join.enabled=true,namespaces={" + r.shop + "}," + values}, args...)...)
	must(t, err)
	return r
}

// kubeconfigSecret runs the second command of joining, for the name prod-eu, and returns what it prints.
func (r *release) kubeconfigSecret(t *testing.T, flags ...string) string {
	t.Helper()
	binary, err := botBinary()
	must(t, err)
	var notes strings.Builder
	command := exec.CommandContext(t.Context(), binary, "kubeconfig", "--context", "sandbox", "--name", "prod-eu", "--namespace", r.home)
	command.Args = append(command.Args, flags...)
	command.Env, command.Stderr = []string{"KUBECONFIG=" + r.Kubeconfig}, &notes
	manifest, err := command.Output()
	lasts := "The token does not expire."
	if slices.Contains(flags, "--duration") {
		lasts = "The token expires at 2"
	}
	if err != nil || !strings.Contains(notes.String(), lasts) {
		t.Fatalf("deckhand kubeconfig ended with %v: %s", err, &notes)
	}
	return string(manifest)
}

// checkHeld shows that this identity has the bot's rights, and that the admission policy holds it.
func (r *release) checkHeld(t *testing.T, identity *rest.Config) {
	t.Helper()
	var err error
	r.bot, err = kubernetes.NewForConfig(identity)
	must(t, err)
	kubetest.Eventually(t, "the admission policy to refuse another image", func() bool {
		err := r.patch(t, r.shop, "deployments/web", `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"other:1"}]}}}}`)
		return strings.Contains(fmt.Sprint(err), "denied request: Deckhand may")
	})
	must(t, r.patch(t, r.shop, "deployments/web", `{"spec":{"paused":true}}`))
	if _, err := r.bot.CoreV1().Secrets(r.home).List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("list Secrets: got %v, want a refusal", err)
	}
	_, err = r.bot.CoreV1().ServiceAccounts(r.home).CreateToken(t.Context(),
		"deckhand", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("get a new token: got %v, want a refusal", err)
	}
}

func TestJoiningInstallsOnlyRights(t *testing.T) {
	t.Parallel()
	manifests, err := template(t, "join.enabled=true,channels=null,policy.inline=text,clusters.eu.namespaces={shop},"+
		"networkPolicy.enabled=true,serviceMonitor.enabled=true,prometheusRule.enabled=true")
	must(t, err)
	kinds := regexp.MustCompile(`(?m)^kind: .*`).FindAllString(manifests, -1)
	slices.Sort(kinds)
	got := strings.ReplaceAll(strings.Join(slices.Compact(kinds), " "), "kind: ", "")
	if want := "Lease Role RoleBinding ServiceAccount ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"; got != want {
		t.Errorf("it installs %s, want %s", got, want)
	}
}

func TestHubHandsItsSwitchesDown(t *testing.T) {
	t.Parallel()
	manifests, err := templateFile(t, `
clusterName: staging
readOnly: true
allowImageRollback: true
clusters:
  eu: {namespaces: shop, channels: C012AB3CD, readOnly: false, disabledActions: evict, tokenAudience: eu}
  us: {namespaces: "*", operators: U01ALICE, stateNamespace: bot, existingSecret: mine}`)
	must(t, err)
	const want = `clusters:
- channels:
  - C012AB3CD
  disabledActions:
  - clear
  - delete-workload
  - evict
  - expand
  - run
  - stop
  kubeconfig: /etc/deckhand/clusters/eu/kubeconfig
  name: eu
  namespaces:
  - shop
  stateNamespace: deckhand
- disabledActions:
  - clear
  - delete-workload
  - expand
  - run
  - stop
  kubeconfig: /etc/deckhand/clusters/us/kubeconfig
  name: us
  namespaces:
  - '*'
  operators:
  - U01ALICE
  readOnly: true
  stateNamespace: bot
version: 1`
	if got := string(objects[corev1.Secret](t, manifests, "Secret")[0].Data["clusters.yaml"]); got != want {
		t.Errorf("the list of clusters is:\n%s\nwant:\n%s", got, want)
	}
}

func TestJoinedClusterHoldsWhoeverTheHubIs(t *testing.T) {
	t.Parallel()
	t.Run("printed_kubeconfig", func(t *testing.T) {
		t.Parallel()
		r, dir := join(t, ""), t.TempDir()
		for key, content := range objects[corev1.Secret](t, r.kubeconfigSecret(t), "Secret")[0].Data {
			if strings.Contains(string(content), r.Config.BearerToken) {
				t.Errorf("%s holds the administrator's token", key)
			}
			must(t, os.WriteFile(filepath.Join(dir, key), content, 0o600))
		}
		hub, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "kubeconfig"))
		must(t, err)
		if hub.BearerTokenFile != filepath.Join(dir, "token") {
			t.Errorf("the token is not read from its file, but from %q", hub.BearerTokenFile)
		}
		r.checkHeld(t, hub)
	})
	// Impersonation stands in for an identity that comes from OIDC or a cloud.
	for values, identity := range map[string]rest.ImpersonationConfig{
		"join.user=https://hub.example.com#deckhand": {UserName: "https://hub.example.com#deckhand"},
		"join.group=deckhand-hub":                    {UserName: "session-1234", Groups: []string{"deckhand-hub"}},
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			r := join(t, values)
			hub := rest.CopyConfig(r.Config)
			hub.Impersonate = identity
			r.checkHeld(t, hub)
		})
	}
}
