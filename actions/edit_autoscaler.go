package actions

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func init() { register[EditAutoscaler]() }

// maxInverseManifest bounds, in bytes, the manifest in an inverse, which front ends carry around.
const maxInverseManifest = 1000

// EditAutoscaler replaces an autoscaler's spec. The target is the autoscaler, or a workload whose
// autoscaler is meant.
type EditAutoscaler struct {
	// YAML is the whole spec, without a "spec:" line. If it is empty, the plan is settled and its
	// action holds the present spec, ready to be edited.
	YAML string `json:"yaml,omitempty"`
	// Seen is the spec that the person saw. Any change to it is a conflict.
	Seen *SeenAutoscaler `json:"seen,omitempty"`
}

func (EditAutoscaler) name() string    { return "edit-autoscaler" }
func (EditAutoscaler) rights() []Right { return []Right{rightAutoscale} }

func (e EditAutoscaler) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	hpa, target, err := c.getAutoscaler(ctx, target)
	if err != nil {
		return Plan{}, err
	}
	spec, err := e.applyTo(target, hpa)
	if err != nil {
		return Plan{}, err
	}
	now := seeAutoscaler(hpa.Spec)
	if seeAutoscaler(spec).Digest != now.Digest {
		// The server's answer has its defaults, so the diff shows what would really be stored.
		tried, err := c.updateAutoscaler(ctx, target, e.applyTo, metav1.DryRunAll)
		if err != nil {
			return Plan{}, explain(err, target)
		}
		spec = tried.Spec
	}
	before, err := yaml.Marshal(hpa.Spec)
	if err != nil {
		return Plan{}, err
	}
	after, err := yaml.Marshal(spec)
	if err != nil {
		return Plan{}, err
	}
	next := seeAutoscaler(spec)
	plan := Plan{
		Change: Change{Target: target, Action: EditAutoscaler{YAML: string(after), Seen: now}},
		Verb:   "Edit",
		Right:  rightAutoscale,
		Needs:  autoscalerPermission(hpa.Name),
	}
	plan.Warnings, plan.Contested = autoscalerOwnerWarnings(hpa)
	if next.Digest == now.Digest {
		plan.Settled = "already has this spec"
		return plan, nil
	}
	plan.Edits = now.editsTo(next)
	plan.Diff = udiff.Unified("now", "after", string(before), string(after))
	plan.Effects = forcedScaling(hpa, next)
	for _, bound := range []boundField{boundMin, boundMax} {
		if bound.of(next) != bound.of(now) {
			plan.Outcome.Replicas = append(plan.Outcome.Replicas, bound.of(next))
		}
	}
	// An edit of nothing but bounds goes back as bounds, which a later change of another field does not block.
	if from, to := boundsOf(next).differences(now); seeAutoscaler(withBounds(hpa.Spec, to)).Digest == next.Digest {
		plan.Inverse = &Change{Target: target, Action: boundsBetween(to, from)}
	} else if len(before) <= maxInverseManifest {
		plan.Inverse = &Change{Target: target, Action: EditAutoscaler{YAML: string(before), Seen: next}}
	}
	return plan, nil
}

func (e EditAutoscaler) applyTo(target Target, hpa *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	if err := e.Seen.holds(target, hpa); err != nil || strings.TrimSpace(e.YAML) == "" {
		return hpa.Spec, err
	}
	spec, err := parseAutoscalerSpec(e.YAML)
	if err != nil {
		return spec, &Refusal{Reason: Invalid, Cause: withDetail("The manifest cannot be read", err.Error()), Next: "Correct it and save again."}
	}
	if ref := hpa.Spec.ScaleTargetRef; spec.ScaleTargetRef != ref {
		return spec, &Refusal{
			Reason: Invalid,
			Cause:  "The target reference cannot be changed here.",
			Next:   fmt.Sprintf("Keep scaleTargetRef at apiVersion %s, kind %s, name %s.", ref.APIVersion, ref.Kind, ref.Name),
		}
	}
	return spec, nil
}

func (e EditAutoscaler) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return c.rewriteAutoscaler(ctx, plan.Change.Target, e.applyTo)
}

func (e EditAutoscaler) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	spec, err := parseAutoscalerSpec(e.YAML)
	if err != nil {
		return Receipt{}, false, err
	}
	hpa, _, err := c.getAutoscaler(ctx, plan.Change.Target)
	if err != nil {
		return Receipt{}, false, err
	}
	return Receipt{Generation: hpa.Generation}, seeAutoscaler(hpa.Spec).Digest == seeAutoscaler(spec).Digest, nil
}

func (e EditAutoscaler) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	spec, err := parseAutoscalerSpec(e.YAML)
	if err != nil {
		return err
	}
	written := seeAutoscaler(spec)
	return c.followAutoscaler(ctx, watch, report, func(now *SeenAutoscaler) specDrift {
		drift := specDrift{changed: written.changedKeys(now)}
		if e.Seen != nil {
			drift.undone = now.Digest == e.Seen.Digest
			drift.overwritten = drift.undone || !written.keepsAnEdit(e.Seen, now)
		}
		return drift
	})
}
