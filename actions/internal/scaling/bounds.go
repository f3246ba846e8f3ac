package scaling

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// BoundsHandler carries out [actions.Bounds].
type BoundsHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan finds the autoscaler or the ScaledObject, pins its spec, and says what scaling the new bounds force.
func (h BoundsHandler) Plan(ctx context.Context, b actions.Bounds, target actions.Target) (actions.Plan, error) {
	scaled, err := h.Client.ScaledObjectOf(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if scaled != nil {
		return h.planScaledObject(ctx, b, scaled)
	}
	live, target, err := h.Client.GetAutoscaler(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	return h.planOn(ctx, b, target, live)
}

func (h BoundsHandler) planOn(
	ctx context.Context, b actions.Bounds, target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler,
) (actions.Plan, error) {
	spec, err := specWithBounds(b, target, live)
	if err != nil {
		return actions.Plan{}, err
	}
	now, next := hpa.Summarize(live.Spec), hpa.Summarize(spec)
	from, to := actions.BoundsOf(next).Differences(now)
	var skipped []string
	if b.From == nil {
		b.Seen = new(now)
	} else if to != (hpa.Values{}) {
		_, skipped = revertible(b, live.Spec)
		b = actions.BoundsBetween(from, to)
	}
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: b}, Verb: "Set bounds", Right: actions.RightAutoscale,
		Needs: autoscalerPermission(live.Name),
	}
	if len(skipped) > 0 {
		plan.Skipped = "Left alone, because someone has changed the autoscaler since. " + strings.Join(skipped, ". ") + "."
		plan.Warnings = append(plan.Warnings, plan.Skipped)
	}
	if to == (hpa.Values{}) {
		plan.NoOp, plan.Found = true, "already at "+now.Bounds()
		return plan, nil
	}
	for _, field := range hpa.Fields {
		if to[field] == nil {
			continue
		}
		plan.Edits = append(plan.Edits, field.Edit(*from[field], *to[field]))
		if field != hpa.CPU {
			plan.Outcome.Replicas = append(plan.Outcome.Replicas, *to[field])
		}
	}
	plan.Effects = forcedScaling(live, next)
	if now.CPU == 0 && next.CPU != 0 {
		plan.Effects = append(plan.Effects, "The CPU target joins the other metrics, and whichever asks for the most replicas wins.")
	}
	plan.Authorship = ownership.AuthorshipOf(live, target.Kind, b)
	guardBounds(ctx, h.Client, &plan, live, spec)
	warnOfMinimumQuota(ctx, h.Client, &plan, live, to[hpa.Min])
	plan.Inverse = &actions.Change{Target: target, Action: actions.BoundsBetween(to, from)}
	return plan, nil
}

// specWithBounds returns the spec with the wanted values, or refuses.
func specWithBounds(
	b actions.Bounds, target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler,
) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	if err := checkAutoscalerUnchanged(b.Seen, target, live); err != nil {
		return live.Spec, err
	}
	if b.From != nil {
		to, skipped := revertible(b, live.Spec)
		if to != (hpa.Values{}) || len(skipped) == 0 {
			return hpa.WithValues(live.Spec, to), nil
		}
		return live.Spec, &actions.Refusal{
			Reason: actions.Conflict,
			Cause:  fmt.Sprintf("Someone has changed autoscaler “%s” since. %s.", target.Name, strings.Join(skipped, ". ")),
			Next:   "Nothing was written. Set the bounds that you want now.",
			Offers: []actions.Offer{actions.EditBoundsOffer(target)},
		}
	}
	_, to := b.Differences(hpa.Summarize(live.Spec))
	spec := hpa.WithValues(live.Spec, to)
	// Only a minimum that changes has to be at least one: a stored zero must not block the rest.
	least, rule := int32(1), "The maximum must be at least the minimum, and both at least one."
	if target.Kind == actions.KindScaledObject {
		least, rule = 0, "The maximum must be at least the minimum, and at least one."
	}
	if ptr.Deref(to[hpa.Min], 1) < least || spec.MaxReplicas < max(1, ptr.Deref(spec.MinReplicas, 1)) {
		return spec, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  rule,
			Next:   fmt.Sprintf("Autoscaler “%s” is at %s. Choose other bounds.", live.Name, hpa.Summarize(live.Spec).Bounds()),
			Offers: []actions.Offer{actions.EditBoundsOffer(target)},
		}
	}
	if ptr.Deref(b.CPU, 1) < 1 {
		return spec, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  "The CPU target must be a whole number of at least one.",
			Next:   "Give a percentage, such as 70.",
		}
	}
	return spec, nil
}

// revertible returns the values that an inverse can put back without overwriting a later change or leaving a spec that makes no
// sense. Skipped says why it cannot put back the others.
func revertible(b actions.Bounds, spec autoscalingv2.HorizontalPodAutoscalerSpec) (to hpa.Values, skipped []string) {
	found, to := b.Differences(hpa.Summarize(spec))
	expected := b.Expected()
	for _, field := range hpa.Fields {
		if found[field] != nil && !ptr.Equal(found[field], expected[field]) {
			to[field] = nil
			was, is := field.Format(ptr.Deref(expected[field], 0)), field.Format(*found[field])
			skipped = append(skipped, fmt.Sprintf("%s: expected %s, found %s", field.Label(), was, is))
		}
	}
	result := hpa.WithValues(spec, to)
	if least := ptr.Deref(result.MinReplicas, 1); least > result.MaxReplicas {
		to[hpa.Min], to[hpa.Max] = nil, nil
		skipped = append(skipped, fmt.Sprintf("Going back would put the minimum, %d, above the maximum, %d", least, result.MaxReplicas))
	}
	if to[hpa.CPU] != nil && len(result.Metrics) == 0 {
		to[hpa.CPU] = nil
		skipped = append(skipped, "The CPU target is now its only metric")
	}
	return to, skipped
}

// Apply writes only the values that differ, if the spec is still the one that was seen.
func (h BoundsHandler) Apply(ctx context.Context, b actions.Bounds, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	if target := plan.Change.Target; target.Kind == actions.KindScaledObject {
		return h.applyToScaledObject(ctx, b, target)
	}
	return rewriteAutoscaler(ctx, h.Client, plan.Change.Target,
		func(target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
			return specWithBounds(b, target, live)
		})
}

// Landed reports whether any of the new values is there, unless a person set it.
func (h BoundsHandler) Landed(ctx context.Context, b actions.Bounds, plan actions.Plan) (actions.Receipt, bool, error) {
	live, err := h.Client.GetBounded(ctx, plan.Change.Target)
	if err != nil || ownership.AuthorshipOf(live, plan.Change.Target.Kind, b).ByHand {
		return actions.Receipt{}, false, err
	}
	now := hpa.Summarize(live.Spec)
	for field, value := range b.Written() {
		if value != nil && *value == hpa.Field(field).Of(now) {
			return actions.Receipt{Generation: live.Generation}, true, nil
		}
	}
	return actions.Receipt{}, false, nil
}

// Follow reports until the workload is within the bounds, and then who changes them again.
func (h BoundsHandler) Follow(ctx context.Context, b actions.Bounds, watch actions.Watch, report func(actions.Progress)) error {
	before := b.Expected()
	if b.Seen != nil {
		before, _ = b.Differences(*b.Seen)
	}
	return followAutoscaler(ctx, h.Watcher, watch, report, func(now hpa.Summary) specDrift {
		var drift specDrift
		kept := false
		for field, value := range b.Written() {
			switch present := hpa.Field(field).Of(now); {
			case value == nil:
			case present == *value:
				kept = true
			default:
				drift.changed = append(drift.changed, hpa.Field(field).Key())
				drift.undone = drift.undone || ptr.Equal(before[field], &present)
			}
		}
		drift.overwritten = len(drift.changed) > 0 && !kept
		return drift
	})
}
