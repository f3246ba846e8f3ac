package deploy

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// TestRunSurvivesAReinstall has a control plane of its own, where nothing but the chart keeps the cache of CronJobs, and spoils it.
func TestRunSurvivesAReinstall(t *testing.T) {
	t.Parallel()
	kubetest.Require(t, "helm")
	plane, err := cluster.Start(t.Context(), cluster.Options{})
	must(t, err)
	t.Cleanup(plane.Stop)
	r := &release{Env: &kubetest.Env{Config: plane.Config, Client: plane.Client, Kubeconfig: plane.Kubeconfig}, home: "deckhand", shop: "shop"}
	must(t, cluster.CreateNamespace(t.Context(), r.Client, r.home))
	must(t, cluster.CreateNamespace(t.Context(), r.Client, r.shop))
	r.apply(t, r.shop, cronJob("nightly"))
	r.apply(t, r.home, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: slack}, stringData: {app-token: %s, bot-token: %s}}",
		slack.AppToken, slack.BotToken))
	install := func() {
		_, err := helm(t, "install", "deckhand", "chart", "-n", r.home, "--kubeconfig", r.Kubeconfig, "--set",
			"namespaces={shop},slack.existingSecret=slack,replicas=0,actions.resize=false,runnableCronJobs=nightly,channels="+channel)
		must(t, err)
	}
	// afterAnEdit changes the CronJob, which a stopped cache does not see, and asks the doctor.
	afterAnEdit := func(what string, failures int, text string) {
		r.awaitPolicies(t)
		_, err := r.Client.BatchV1().CronJobs(r.shop).Patch(t.Context(), "nightly", types.MergePatchType,
			fmt.Appendf(nil, `{"spec":{"jobTemplate":{"metadata":{"labels":{"after":%q}}}}}`, what), metav1.PatchOptions{})
		must(t, err)
		r.manifests, err = helm(t, "get", "manifest", "deckhand", "-n", r.home, "--kubeconfig", r.Kubeconfig)
		must(t, err)
		r.token, err = cluster.ServiceAccountConfig(t.Context(), r.Config, r.home, "deckhand")
		must(t, err)
		_, settings := r.outsideAPod(t, t.TempDir())
		awaitDoctor(t, settings, failures, text)
	}
	const works = "✓ Runnable CronJobs: 1 can be run"

	install()
	r.awaitPolicies(t)
	r.upgrade(t, "actions.run=false")
	r.awaitPolicies(t)
	r.upgrade(t, "actions.run=true")
	afterAnEdit("toggle", 0, works)

	for _, revision := range []string{"2", "3"} {
		_, err := helm(t, "rollback", "deckhand", revision, "-n", r.home, "--kubeconfig", r.Kubeconfig)
		must(t, err)
		r.awaitPolicies(t)
	}
	afterAnEdit("rollback", 0, works)

	must(t, r.uninstall(t))
	r.awaitPolicies(t)
	install()
	afterAnEdit("reinstall", 0, works)

	// An earlier release had no such policy. The upgrade from it may be the one that turns run off.
	unbind := func() {
		bindings := r.Client.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
		must(t, bindings.Delete(t.Context(), "deckhand.deckhand.cronjob-cache", metav1.DeleteOptions{}))
	}
	unbind()
	r.upgrade(t, "actions.run=false")
	r.awaitPolicies(t)
	r.upgrade(t, "actions.run=true")
	afterAnEdit("upgrade", 0, works)

	r.upgrade(t, "actions.run=false")
	unbind()
	r.awaitPolicies(t)
	r.upgrade(t, "actions.run=true")
	afterAnEdit("neglect", 1, "✗ Runnable CronJobs: the admission policy refuses a true copy of the Job of shop/nightly")
}

// awaitPolicies returns once the API server has taken in every change to its admission policies so far, by adding one more.
func (r *release) awaitPolicies(t *testing.T) {
	t.Helper()
	policies, err := r.Client.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(t.Context(), metav1.ListOptions{})
	must(t, err)
	name := "marker-" + policies.ResourceVersion
	r.apply(t, "", strings.ReplaceAll(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [NAME]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}`, "NAME", name))
	kubetest.Eventually(t, "the marker's policy", func() bool {
		_, err := r.Client.CoreV1().ConfigMaps(r.shop).Create(t.Context(),
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return says(err, "denied request")
	})
}
