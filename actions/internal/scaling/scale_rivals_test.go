package scaling_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func autoscale(r *actionstest.Rig, name, apiVersion string, target actions.Target, least, most int, labels string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %s, labels: {%s}}
spec:
  scaleTargetRef: {apiVersion: %s, kind: %s, name: %s}
  minReplicas: %d
  maxReplicas: %d
`, name, labels, apiVersion, target.Kind, target.Name, least, most))
}

func TestScaleNamesTheAutoscaler(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	set := r.Create(actions.KindStatefulSet, "db", "replicas: 3")
	deployment := r.Create(actions.KindDeployment, "db", "replicas: 3")
	autoscale(r, "db-auto", "apps/v1", set, 2, 6, "")
	autoscale(r, "custom", "example.com/v1", deployment, 2, 6, "")

	if plan := r.Plan(deployment, actions.Scale{To: 4}); plan.Contested || plan.AllWarnings() != nil || r.Read(deployment).Autoscaler != nil {
		t.Errorf("the Deployment has no autoscaler, and got %q", plan.Warnings)
	}
	autoscaler := r.Read(set).Autoscaler
	if autoscaler == nil || autoscaler.Name != "db-auto" {
		t.Fatalf("Autoscaler = %v", autoscaler)
	}
	for _, test := range []struct {
		to, least, most int32
		reaction        string
	}{
		{0, 1, 6, "At 0 it stops"},
		{1, 1, 1, "raise 1 to its minimum, 2"},
		{2, 2, 2, "whatever the load calls for"},
		{5, 5, 6, "whatever the load calls for"},
		{9, 9, 9, "lower 9 to its maximum, 6"},
	} {
		plan := r.Plan(set, actions.Scale{To: test.to})
		r.ExpectSaid(plan.Warnings, "“db-auto”", test.reaction)
		want := []actions.Offer{
			{Label: "Edit bounds", Change: actions.Change{Target: *autoscaler, Action: actions.Bounds{Min: &test.least, Max: &test.most}}},
		}
		if diff := cmp.Diff(want, plan.Alternatives); diff != "" || !plan.Contested {
			t.Errorf("to %d: Contested = %t\n%s", test.to, plan.Contested, diff)
		}
	}
}

func TestScaleNamesOtherOwners(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	for name, test := range map[string]struct{ manager, patch, warning string }{
		"argo-marked":   {"kubectl", `{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"shop"}}}`, "Argo CD manages"},
		"argo-declares": {"argocd-controller", `{"spec":{"replicas":2}}`, "Argo CD sets"},
		"argo-omits":    {"argocd-controller", `{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"shop"}}}`, ""},
		"flux":          {"kubectl", `{"metadata":{"labels":{"helm.toolkit.fluxcd.io/name":"shop"}}}`, "Flux manages"},
		"helm":          {"helm", `{"metadata":{"labels":{"app.kubernetes.io/instance":"shop"}}}`, ""},
		"operator": {
			"kubectl", `{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Shop","name":"main","uid":"1","controller":true}]}}`,
			"Shop “main” owns",
		},
	} {
		target := r.Create(actions.KindDeployment, name)
		r.PatchAs(test.manager, target, test.patch)
		plan := r.Plan(target, actions.Scale{To: 3})
		r.ExpectSaid(plan.AllWarnings(), test.warning)
		if plan.Contested != (test.warning != "") {
			t.Errorf("%s: Contested = %t with %q", name, plan.Contested, plan.Warnings)
		}
	}
	worker := r.Create(actions.KindDeployment, "worker")
	autoscale(r, "queue", "apps/v1", worker, 1, 5, "scaledobject.keda.sh/name: queue")
	r.ExpectSaid(r.Plan(worker, actions.Scale{To: 3}).AllWarnings(), "KEDA manages autoscaler “queue”")
}
