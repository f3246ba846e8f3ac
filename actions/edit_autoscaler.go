package actions

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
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
	// Back marks an inverse that goes back field by field, so that a later change of a bound does not stand in its way.
	Back *ManifestBack `json:"back,omitempty"`
}

// ManifestBack is how an inverse of [EditAutoscaler] differs from a manifest. Of its YAML, only the other rules count: all but the
// bounds and the CPU target.
type ManifestBack struct {
	// Rules is the digest of the other rules that it expects to find.
	Rules string `json:"rules"`
	// Bounds is the inverse for those of the bounds and the CPU target that it puts back.
	Bounds Bounds `json:"bounds"`
}

func (EditAutoscaler) name() string    { return "edit-autoscaler" }
func (EditAutoscaler) rights() []Right { return []Right{rightAutoscale} }

func (e EditAutoscaler) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	live, target, err := getAutoscaler(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	spec, err := e.applyTo(target, live)
	if err != nil {
		return Plan{}, err
	}
	now := hpa.Summarize(live.Spec)
	if hpa.Summarize(spec).Digest != now.Digest {
		// The server's answer has its defaults, so the diff shows what would really be stored.
		tried, err := updateAutoscaler(ctx, c, target, e.applyTo, metav1.DryRunAll)
		if err != nil {
			return Plan{}, explain(err, target)
		}
		spec = tried.Spec
	}
	before, err := yaml.Marshal(live.Spec)
	if err != nil {
		return Plan{}, err
	}
	after, err := yaml.Marshal(spec)
	if err != nil {
		return Plan{}, err
	}
	next := hpa.Summarize(spec)
	plan := Plan{
		Change: Change{Target: target, Action: EditAutoscaler{YAML: string(after), Seen: new(SeenAutoscaler(now))}},
		Verb:   "Edit",
		Right:  rightAutoscale,
		Needs:  autoscalerPermission(live.Name),
	}
	if next.Digest == now.Digest {
		plan.Settled = "already has this spec"
		return plan, nil
	}
	plan.Edits = editsOf(now.EditsTo(next))
	plan.Diff = udiff.Unified("now", "after", string(before), string(after))
	plan.Effects = forcedScaling(live, next)
	guardBounds(ctx, c, &plan, live, spec)
	for _, bound := range []hpa.Field{hpa.Min, hpa.Max} {
		if bound.Of(next) != bound.Of(now) {
			plan.Outcome.Replicas = append(plan.Outcome.Replicas, bound.Of(next))
		}
	}
	// An edit of nothing but bounds goes back as bounds, which a later change of another field does not block.
	if from, to := boundsOf(next).differences(now); hpa.Summarize(hpa.WithValues(live.Spec, to)).Digest == next.Digest {
		plan.Inverse = &Change{Target: target, Action: boundsBetween(to, from)}
	} else if len(before) <= maxInverseManifest {
		back := &ManifestBack{Rules: hpa.RulesDigest(spec), Bounds: boundsBetween(to, from)}
		plan.Inverse = &Change{Target: target, Action: EditAutoscaler{YAML: string(before), Seen: new(SeenAutoscaler(next)), Back: back}}
	}
	return plan, nil
}

func (e EditAutoscaler) applyTo(
	target Target, live *autoscalingv2.HorizontalPodAutoscaler,
) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	if e.Back != nil {
		return e.goBack(target, live)
	}
	if err := e.Seen.holds(target, live); err != nil || strings.TrimSpace(e.YAML) == "" {
		return live.Spec, err
	}
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil {
		return spec, &Refusal{
			Reason: Invalid,
			Cause:  phrase.WithDetail("The manifest cannot be read", err.Error()),
			Next:   "Correct it and save again.",
		}
	}
	if ref := live.Spec.ScaleTargetRef; spec.ScaleTargetRef != ref {
		return spec, &Refusal{
			Reason: Invalid,
			Cause:  "The target reference cannot be changed here.",
			Next:   fmt.Sprintf("Keep scaleTargetRef at apiVersion %s, kind %s, name %s.", ref.APIVersion, ref.Kind, ref.Name),
		}
	}
	return spec, nil
}

// goBack returns the spec with the manifest's other rules, and with those of the bounds back that nobody has changed since.
func (e EditAutoscaler) goBack(
	target Target, live *autoscalingv2.HorizontalPodAutoscaler,
) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	old, err := EditAutoscaler{YAML: e.YAML}.applyTo(target, live)
	if err != nil {
		return live.Spec, err
	}
	if rules := hpa.RulesDigest(live.Spec); rules != e.Back.Rules && rules != hpa.RulesDigest(old) {
		return live.Spec, e.Seen.holds(target, live)
	}
	// The old spec is the base each time, so that its metrics keep their order.
	withBoundsOf := func(spec autoscalingv2.HorizontalPodAutoscalerSpec) autoscalingv2.HorizontalPodAutoscalerSpec {
		_, to := boundsOf(hpa.Summarize(spec)).differences(hpa.Summarize(old))
		return hpa.WithValues(old, to)
	}
	spec := withBoundsOf(live.Spec)
	to, _ := e.Back.Bounds.revertible(spec)
	return withBoundsOf(hpa.WithValues(spec, to)), nil
}

func (e EditAutoscaler) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return rewriteAutoscaler(ctx, c, plan.Change.Target, e.applyTo)
}

func (e EditAutoscaler) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil {
		return Receipt{}, false, err
	}
	live, _, err := getAutoscaler(ctx, c, plan.Change.Target)
	if err != nil {
		return Receipt{}, false, err
	}
	return Receipt{Generation: live.Generation}, hpa.Summarize(live.Spec).Digest == hpa.Summarize(spec).Digest, nil
}

func (e EditAutoscaler) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil {
		return err
	}
	written := hpa.Summarize(spec)
	return followAutoscaler(ctx, c, watch, report, func(now hpa.Summary) specDrift {
		drift := specDrift{changed: written.ChangedKeys(now)}
		if e.Seen != nil {
			drift.undone = now.Digest == e.Seen.Digest
			drift.overwritten = drift.undone || !written.KeepsAnEdit(e.Seen.summary(), now)
		}
		return drift
	})
}
