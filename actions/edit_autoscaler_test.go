package actions

import (
	"slices"
	"strings"
	"testing"
)

func TestEditAutoscaler(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(externalMetric, cpuMetric))
	before := d.autoscalerSpec()
	opened := d.plan(d.auto(), EditAutoscaler{})
	form, _ := opened.Change.Action.(EditAutoscaler)
	edited := func(pairs ...string) EditAutoscaler {
		return EditAutoscaler{YAML: strings.NewReplacer(pairs...).Replace(form.YAML), Seen: form.Seen}
	}
	if opened.Settled == "" || d.plan(d.auto(), edited("maxReplicas: 6", "maxReplicas:   6 # as before")).Settled == "" {
		t.Error("an unchanged spec is not settled")
	}
	d.refusedPlan(d.auto(), edited("name: web", "name: db"), Invalid, "target reference")
	d.refusedPlan(d.auto(), edited("maxReplicas", "maxReplica"), Invalid, `unknown field "maxReplica"`)
	d.refusedPlan(d.auto(), edited("maxReplicas: 6", "maxReplicas: 1"), Invalid, "spec.maxReplicas")

	plan := d.plan(d.auto(), edited("maxReplicas: 6", "maxReplicas: 8", `"30"`, `"45"`))
	d.says([]string{plan.Diff}, "-maxReplicas: 6\n+maxReplicas: 8\n", `+      averageValue: "45"`)
	if !slices.Equal(plan.Outcome.Replicas, []int32{8}) {
		t.Errorf("outcome %v", plan.Outcome)
	}
	d.specIs(before)
	d.follow(d.apply(plan))(Done)
	d.refusedApply(plan, Conflict, "Maximum replicas 6 → 8", "queue 30 → queue 45")

	d.apply(d.plan(d.auto(), plan.Inverse.Action))
	d.specIs(before)

	// The server puts a CPU target in the place of no metrics, and the diff must say so.
	bare := "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\nmaxReplicas: 6"
	plan = d.plan(d.auto(), EditAutoscaler{YAML: bare})
	d.says([]string{plan.Diff}, "+      averageUtilization: 80", "+minReplicas: 1")
	d.apply(plan)
}

func TestAutoscalerManifestIsParsedStrictly(t *testing.T) {
	t.Parallel()
	for manifest, want := range map[string]string{
		"maxreplicas: 3":                      "unknown field",
		"maxReplicas: 3\nmaxReplicas: 4":      "already set",
		"maxReplicas: many":                   "cannot unmarshal",
		"maxReplicas: 2.5":                    "cannot unmarshal",
		"maxReplicas: 99999999999":            "cannot unmarshal",
		"maxReplicas: 3\n---\nmaxReplicas: 4": "more than one document",
		"# nothing":                           "empty",
		"- 1":                                 "spec's fields",
		"maxReplicas: [":                      "line 1",
		"minReplicas: &n 3\nmaxReplicas: *n":  "alias",
		"<<: {maxReplicas: 3}":                "merge",
		"maxReplicas: !!binary Mw==":          "tag",
		"metrics: [{external: {target: {value: 1e-999999999}}}]":        "must be a quantity",
		"metrics: " + strings.Repeat("[", 50) + strings.Repeat("]", 50): "nested",
		strings.Repeat("#", maxManifestBytes+1):                         "the limit is",
	} {
		if _, err := parseAutoscalerSpec(manifest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", manifest, err, want)
		}
	}
	if _, err := parseAutoscalerSpec("metrics: [{external: {metric: {selector: {matchLabels: {value: high}}}, target: {value: 1.5Gi}}}]"); err != nil {
		t.Errorf("a label that is named value: %v", err)
	}
}
