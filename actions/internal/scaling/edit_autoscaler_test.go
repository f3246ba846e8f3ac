package scaling_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestEditAutoscaler(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.ExternalMetric, actionstest.CPUMetric))
	before := autoscalerSpec(d)
	opened := d.Plan(d.Auto(), actions.EditAutoscaler{})
	form, _ := opened.Change.Action.(actions.EditAutoscaler)
	edited := func(pairs ...string) actions.EditAutoscaler {
		return actions.EditAutoscaler{YAML: strings.NewReplacer(pairs...).Replace(form.YAML), Seen: form.Seen}
	}
	if !opened.NoOp || !d.Plan(d.Auto(), edited("maxReplicas: 6", "maxReplicas:   6 # as before")).NoOp {
		t.Error("an unchanged spec has something to write")
	}
	d.RefusePlan(d.Auto(), edited("name: web", "name: db"), actions.Invalid, "target reference")
	d.RefusePlan(d.Auto(), edited("maxReplicas", "maxReplica"), actions.Invalid, `unknown field "maxReplica"`)
	d.RefusePlan(d.Auto(), edited("maxReplicas: 6", "maxReplicas: 1"), actions.Invalid, "spec.maxReplicas")

	plan := d.Plan(d.Auto(), edited("maxReplicas: 6", "maxReplicas: 8", `"30"`, `"45"`))
	d.ExpectSaid([]string{plan.Diff}, "-maxReplicas: 6\n+maxReplicas: 8\n", `+      averageValue: "45"`)
	if !slices.Equal(plan.Outcome.Replicas, []int32{8}) {
		t.Errorf("outcome %v", plan.Outcome)
	}
	specIs(d, before)
	d.Follow(d.ApplyPlan(plan)).Reaches(actions.Done, "")
	d.RefuseApply(plan, actions.Conflict, "Maximum replicas 6 → 8", "queue 30 → queue 45")

	d.ApplyPlan(d.Plan(d.Auto(), plan.Inverse.Action))
	specIs(d, before)

	// The server puts a CPU target in the place of no metrics, and the diff must say so.
	bare := "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\nmaxReplicas: 6"
	plan = d.Plan(d.Auto(), actions.EditAutoscaler{YAML: bare})
	d.ExpectSaid([]string{plan.Diff}, "+      averageUtilization: 80", "+minReplicas: 1")
	d.ApplyPlan(plan)
}
