package scaling

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxInverseManifest bounds, in bytes, the manifest in an inverse, which front ends carry around.
const maxInverseManifest = 1000

// EditAutoscalerHandler carries out [actions.EditAutoscaler].
type EditAutoscalerHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan tries the manifest as a dry run, and shows what would be stored beside what is.
func (h EditAutoscalerHandler) Plan(ctx context.Context, e actions.EditAutoscaler, target actions.Target) (actions.Plan, error) {
	live, target, err := h.Client.GetAutoscaler(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	spec, err := specFromManifest(e, target, live)
	if err != nil {
		return actions.Plan{}, err
	}
	now := hpa.Summarize(live.Spec)
	if hpa.Summarize(spec).Digest != now.Digest {
		// The server's answer has its defaults, so the diff shows what would really be stored.
		tried, err := updateAutoscaler(ctx, h.Client, target,
			func(target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
				return specFromManifest(e, target, live)
			}, metav1.DryRunAll)
		if err != nil {
			return actions.Plan{}, kube.Explain(err, target)
		}
		spec = tried.Spec
	}
	before, err := yaml.Marshal(live.Spec)
	if err != nil {
		return actions.Plan{}, err
	}
	after, err := yaml.Marshal(spec)
	if err != nil {
		return actions.Plan{}, err
	}
	next := hpa.Summarize(spec)
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: actions.EditAutoscaler{YAML: string(after), Seen: new(now)}},
		Verb:   "Edit",
		Right:  actions.RightAutoscale,
		Needs:  autoscalerPermission(live.Name),
	}
	if next.Digest == now.Digest {
		plan.NoOp, plan.Found = true, "already has this spec"
		return plan, nil
	}
	plan.Edits = now.EditsTo(next)
	plan.Diff = udiff.Unified("now", "after", string(before), string(after))
	plan.Effects = forcedScaling(live, next)
	guardBounds(ctx, h.Client, &plan, live, spec)
	for _, bound := range []hpa.Field{hpa.Min, hpa.Max} {
		if bound.Of(next) != bound.Of(now) {
			plan.Outcome.Replicas = append(plan.Outcome.Replicas, bound.Of(next))
		}
	}
	// An edit of nothing but bounds goes back as bounds, which a later change of another field does not block.
	if from, to := actions.BoundsOf(next).Differences(now); hpa.Summarize(hpa.WithValues(live.Spec, to)).Digest == next.Digest {
		plan.Inverse = &actions.Change{Target: target, Action: actions.BoundsBetween(to, from)}
	} else if len(before) <= maxInverseManifest {
		back := &actions.ManifestBack{Rules: hpa.RulesDigest(spec), Bounds: actions.BoundsBetween(to, from)}
		plan.Inverse = &actions.Change{Target: target, Action: actions.EditAutoscaler{YAML: string(before), Seen: new(next), Back: back}}
	}
	return plan, nil
}

func specFromManifest(
	e actions.EditAutoscaler, target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler,
) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	if e.Back != nil {
		return goBack(e, target, live)
	}
	if err := checkAutoscalerUnchanged(e.Seen, target, live); err != nil || strings.TrimSpace(e.YAML) == "" {
		return live.Spec, err
	}
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil {
		return spec, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  phrase.WithDetail("The manifest cannot be read", err.Error()),
			Next:   "Correct it and save again.",
		}
	}
	if ref := live.Spec.ScaleTargetRef; spec.ScaleTargetRef != ref {
		return spec, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  "The target reference cannot be changed here.",
			Next:   fmt.Sprintf("Keep scaleTargetRef at apiVersion %s, kind %s, name %s.", ref.APIVersion, ref.Kind, ref.Name),
		}
	}
	return spec, nil
}

// goBack returns the spec with the manifest's other rules, and with those of the bounds back that nobody has changed since.
func goBack(
	e actions.EditAutoscaler, target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler,
) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	old, err := specFromManifest(actions.EditAutoscaler{YAML: e.YAML}, target, live)
	if err != nil {
		return live.Spec, err
	}
	if rules := hpa.RulesDigest(live.Spec); rules != e.Back.Rules && rules != hpa.RulesDigest(old) {
		return live.Spec, checkAutoscalerUnchanged(e.Seen, target, live)
	}
	// The old spec is the base each time, so that its metrics keep their order.
	withBoundsOf := func(spec autoscalingv2.HorizontalPodAutoscalerSpec) autoscalingv2.HorizontalPodAutoscalerSpec {
		_, to := actions.BoundsOf(hpa.Summarize(spec)).Differences(hpa.Summarize(old))
		return hpa.WithValues(old, to)
	}
	spec := withBoundsOf(live.Spec)
	to, _ := revertible(e.Back.Bounds, spec)
	return withBoundsOf(hpa.WithValues(spec, to)), nil
}

// Apply replaces the spec, if it is still the one that was seen.
func (h EditAutoscalerHandler) Apply(
	ctx context.Context, e actions.EditAutoscaler, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	return rewriteAutoscaler(ctx, h.Client, plan.Change.Target,
		func(target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
			return specFromManifest(e, target, live)
		})
}

// Landed reports whether the autoscaler has the manifest's spec.
func (h EditAutoscalerHandler) Landed(ctx context.Context, e actions.EditAutoscaler, plan actions.Plan) (actions.Receipt, bool, error) {
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil {
		return actions.Receipt{}, false, err
	}
	live, _, err := h.Client.GetAutoscaler(ctx, plan.Change.Target)
	if err != nil {
		return actions.Receipt{}, false, err
	}
	return actions.Receipt{Generation: live.Generation}, hpa.Summarize(live.Spec).Digest == hpa.Summarize(spec).Digest, nil
}

// Follow reports until the workload is within the bounds, and then who changes the spec again.
func (h EditAutoscalerHandler) Follow(
	ctx context.Context, e actions.EditAutoscaler, watch actions.Watch, report func(actions.Progress),
) error {
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil {
		return err
	}
	written := hpa.Summarize(spec)
	return followAutoscaler(ctx, h.Watcher, watch, report, func(now hpa.Summary) specDrift {
		drift := specDrift{changed: written.ChangedKeys(now)}
		if e.Seen != nil {
			drift.undone = now.Digest == e.Seen.Digest
			drift.overwritten = drift.undone || !written.KeepsAnEdit(*e.Seen, now)
		}
		return drift
	})
}
