package actions_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
)

func (r *rig) autoscale(name, apiVersion string, target actions.Target, least, most int, labels string) {
	r.t.Helper()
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
	r := newRig(t)
	set := r.create(actions.KindStatefulSet, "db", "replicas: 3")
	deployment := r.create(actions.KindDeployment, "db", "replicas: 3")
	r.autoscale("db-auto", "apps/v1", set, 2, 6, "")
	r.autoscale("custom", "example.com/v1", deployment, 2, 6, "")

	if plan := r.plan(deployment, actions.Scale{To: 4}); plan.Contested || plan.Warnings != nil || r.read(deployment).Autoscaler != nil {
		t.Errorf("the Deployment has no autoscaler, and got %q", plan.Warnings)
	}
	autoscaler := r.read(set).Autoscaler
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
		plan := r.plan(set, actions.Scale{To: test.to})
		r.expectSaid(plan.Warnings, "“db-auto”", test.reaction)
		want := []actions.Offer{
			{Label: "Edit bounds", Change: actions.Change{Target: *autoscaler, Action: actions.Bounds{Min: &test.least, Max: &test.most}}},
		}
		if diff := cmp.Diff(want, plan.Instead); diff != "" || !plan.Contested {
			t.Errorf("to %d: Contested = %t\n%s", test.to, plan.Contested, diff)
		}
	}
}

func TestScaleNamesOtherOwners(t *testing.T) {
	t.Parallel()
	r := newRig(t)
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
		target := r.create(actions.KindDeployment, name)
		r.patchAs(test.manager, target, test.patch)
		plan := r.plan(target, actions.Scale{To: 3})
		r.expectSaid(plan.Warnings, test.warning)
		if plan.Contested != (test.warning != "") {
			t.Errorf("%s: Contested = %t with %q", name, plan.Contested, plan.Warnings)
		}
	}
	worker := r.create(actions.KindDeployment, "worker")
	r.autoscale("queue", "apps/v1", worker, 1, 5, "scaledobject.keda.sh/name: queue")
	r.expectSaid(r.plan(worker, actions.Scale{To: 3}).Warnings, "KEDA manages autoscaler “queue”")
}
