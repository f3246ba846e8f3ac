package deploy

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const rolloutsToRollBack = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: app, image: "registry:5000/app:2", args: [serve]}], initContainers: [{name: init, image: "init:2"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: borrower}
spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}`

// TestOnlyTheTagsOfARolloutOpen uses the bot's own token.
func TestOnlyTheTagsOfARolloutOpen(t *testing.T) {
	t.Parallel()
	kubetest.New(t).InstallCRDs(addons.Rollouts)
	r := installFresh(t, "channels={C012AB3CD},allowImageRollback=true")
	r.apply(t, r.shop, rolloutsToRollBack)
	try := func(name, spec string) error {
		body, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
		must(t, err)
		return r.bot.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath("/apis/argoproj.io/v1alpha1/namespaces", r.shop, "rollouts", name).
			Param("dryRun", metav1.DryRunAll).Body(body).Do(t.Context()).Error()
	}
	pod := func(fields string) string { return "template: {spec: {" + fields + "}}" }
	app := func(fields string) string { return pod("containers: [{name: app, " + fields + "}]") }
	const older = `image: "registry:5000/app:1", args: [serve]`
	open := []string{
		app(older), app(`image: "registry:5000/app@sha256:00", args: [serve]`), pod(`initContainers: [{name: init, image: "init:1"}]`),
		"paused: true",
	}
	closed := []string{
		app(`image: "registry:5000/other:2", args: [serve]`), app(`image: "registry:6000/app:2", args: [serve]`),
		app(`image: "registry:5000/app:1"`), app(older + ", command: [sh]"), app(older + ", env: [{name: A, value: b}]"),
		app(older + ", resources: {limits: {cpu: 1}}"), app(older + `}, {name: more, image: "init:1"`),
		pod(`initContainers: [{name: init, image: "other:2"}]`), pod("initContainers: null"), pod("serviceAccountName: admin"),
		"template: {metadata: {annotations: {extra: x}}}", "template: null", "workloadRef: {name: x}", "strategy: {canary: {}}",
	}
	kubetest.Eventually(t, "the admission policy", func() bool { return try("api", open[0]) == nil && try("api", closed[0]) != nil })
	for _, spec := range slices.Concat(open, closed) {
		checkAdmission(t, spec, try("api", spec), slices.Contains(open, spec))
	}
	checkAdmission(t, "a pause beside a workloadRef", try("borrower", "paused: true"), true)
	checkAdmission(t, "a template beside a workloadRef", try("borrower", app(older)), false)
}
