package actions_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestEditAutoscaler(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(externalMetric, cpuMetric))
	before := d.autoscalerSpec()
	opened := d.plan(d.auto(), actions.EditAutoscaler{})
	form, _ := opened.Change.Action.(actions.EditAutoscaler)
	edited := func(pairs ...string) actions.EditAutoscaler {
		return actions.EditAutoscaler{YAML: strings.NewReplacer(pairs...).Replace(form.YAML), Seen: form.Seen}
	}
	if opened.Settled == "" || d.plan(d.auto(), edited("maxReplicas: 6", "maxReplicas:   6 # as before")).Settled == "" {
		t.Error("an unchanged spec is not settled")
	}
	d.refusePlan(d.auto(), edited("name: web", "name: db"), actions.Invalid, "target reference")
	d.refusePlan(d.auto(), edited("maxReplicas", "maxReplica"), actions.Invalid, `unknown field "maxReplica"`)
	d.refusePlan(d.auto(), edited("maxReplicas: 6", "maxReplicas: 1"), actions.Invalid, "spec.maxReplicas")

	plan := d.plan(d.auto(), edited("maxReplicas: 6", "maxReplicas: 8", `"30"`, `"45"`))
	d.expectSaid([]string{plan.Diff}, "-maxReplicas: 6\n+maxReplicas: 8\n", `+      averageValue: "45"`)
	if !slices.Equal(plan.Outcome.Replicas, []int32{8}) {
		t.Errorf("outcome %v", plan.Outcome)
	}
	d.specIs(before)
	d.follow(d.apply(plan)).reaches(actions.Done, "")
	d.refuseApply(plan, actions.Conflict, "Maximum replicas 6 → 8", "queue 30 → queue 45")

	d.apply(d.plan(d.auto(), plan.Inverse.Action))
	d.specIs(before)

	// The server puts a CPU target in the place of no metrics, and the diff must say so.
	bare := "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\nmaxReplicas: 6"
	plan = d.plan(d.auto(), actions.EditAutoscaler{YAML: bare})
	d.expectSaid([]string{plan.Diff}, "+      averageUtilization: 80", "+minReplicas: 1")
	d.apply(plan)
}
