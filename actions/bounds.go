package actions

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
)

func init() { register[Bounds]() }

// Bounds sets an autoscaler's bounds and CPU target. A nil value is left alone. The target is the
// autoscaler, or a workload whose autoscaler is meant. Under KEDA that is the ScaledObject, whose minimum may be zero.
type Bounds struct {
	Min *int32 `json:"min,omitempty"`
	Max *int32 `json:"max,omitempty"`
	// CPU is the target utilisation, in percent of the pods' requests.
	CPU *int32 `json:"cpu,omitempty"`
	// Seen is the spec that the person saw. Any change to it is a conflict.
	Seen *SeenAutoscaler `json:"seen,omitempty"`
	// From takes the place of Seen in an inverse, which passes over the values that have changed since, and conflicts
	// only if that leaves none. In an inverse, a CPU of zero stands for no CPU target.
	From *BoundValues `json:"from,omitempty"`
}

// BoundValues are the values that an inverse of [Bounds] expects to find.
type BoundValues struct {
	Min *int32 `json:"min,omitempty"`
	Max *int32 `json:"max,omitempty"`
	CPU *int32 `json:"cpu,omitempty"`
}

func (b Bounds) wanted() hpa.Values { return hpa.Values{b.Min, b.Max, b.CPU} }

func (b Bounds) expected() hpa.Values {
	if b.From == nil {
		return hpa.Values{}
	}
	return hpa.Values{b.From.Min, b.From.Max, b.From.CPU}
}

func boundsBetween(from, to hpa.Values) Bounds {
	return Bounds{
		Min: to[hpa.Min], Max: to[hpa.Max], CPU: to[hpa.CPU],
		From: &BoundValues{Min: from[hpa.Min], Max: from[hpa.Max], CPU: from[hpa.CPU]},
	}
}

// boundsOf asks for every value that was seen.
func boundsOf(seen hpa.Summary) Bounds {
	return Bounds{Min: new(seen.Min), Max: new(seen.Max), CPU: new(seen.CPU)}
}

// differences returns the present and the wanted value of each field that has to change.
func (b Bounds) differences(now hpa.Summary) (from, to hpa.Values) {
	for field, value := range b.wanted() {
		if present := hpa.Field(field).Of(now); value != nil && *value != present {
			from[field], to[field] = &present, value
		}
	}
	return from, to
}

// written returns the values that a pinned Bounds changes.
func (b Bounds) written() hpa.Values {
	if b.Seen == nil {
		return b.wanted()
	}
	_, to := b.differences(b.Seen.summary())
	return to
}

func (Bounds) name() string    { return "bounds" }
func (Bounds) rights() []Right { return []Right{rightAutoscale} }

func (b Bounds) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	scaled, err := scaledObjectOf(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	if scaled != nil {
		return b.planScaledObject(ctx, c, scaled)
	}
	live, target, err := getAutoscaler(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	return b.planOn(ctx, c, target, live)
}

func (b Bounds) planOn(ctx context.Context, c *Cluster, target Target, live *autoscalingv2.HorizontalPodAutoscaler) (Plan, error) {
	spec, err := b.applyTo(target, live)
	if err != nil {
		return Plan{}, err
	}
	now, next := hpa.Summarize(live.Spec), hpa.Summarize(spec)
	from, to := boundsOf(next).differences(now)
	var skipped []string
	if b.From == nil {
		b.Seen = new(SeenAutoscaler(now))
	} else if to != (hpa.Values{}) {
		_, skipped = b.revertible(live.Spec)
		b = boundsBetween(from, to)
	}
	plan := Plan{Change: Change{Target: target, Action: b}, Verb: "Set bounds", Right: rightAutoscale, Needs: autoscalerPermission(live.Name)}
	if len(skipped) > 0 {
		plan.Skipped = "Left alone, because someone has changed the autoscaler since. " + strings.Join(skipped, ". ") + "."
		plan.Warnings = append(plan.Warnings, plan.Skipped)
	}
	if to == (hpa.Values{}) {
		plan.Settled = "already at " + now.Bounds()
		return plan, nil
	}
	for _, field := range hpa.Fields {
		if to[field] == nil {
			continue
		}
		plan.Edits = append(plan.Edits, Edit(field.Edit(*from[field], *to[field])))
		if field != hpa.CPU {
			plan.Outcome.Replicas = append(plan.Outcome.Replicas, *to[field])
		}
	}
	plan.Effects = forcedScaling(live, next)
	if now.CPU == 0 && next.CPU != 0 {
		plan.Effects = append(plan.Effects, "The CPU target joins the other metrics, and whichever asks for the most replicas wins.")
	}
	plan.Authorship = b.authorship(live, target.Kind)
	guardBounds(ctx, c, &plan, live, spec)
	plan.Inverse = &Change{Target: target, Action: boundsBetween(to, from)}
	return plan, nil
}

// applyTo returns the spec with the wanted values, or refuses.
func (b Bounds) applyTo(target Target, live *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	if err := b.Seen.holds(target, live); err != nil {
		return live.Spec, err
	}
	if b.From != nil {
		to, skipped := b.revertible(live.Spec)
		if to != (hpa.Values{}) || len(skipped) == 0 {
			return hpa.WithValues(live.Spec, to), nil
		}
		return live.Spec, &Refusal{
			Reason: Conflict,
			Cause:  fmt.Sprintf("Someone has changed autoscaler “%s” since. %s.", target.Name, strings.Join(skipped, ". ")),
			Next:   "Nothing was written. Set the bounds that you want now.",
			Offers: []Offer{editBoundsOffer(target)},
		}
	}
	_, to := b.differences(hpa.Summarize(live.Spec))
	spec := hpa.WithValues(live.Spec, to)
	// Only a minimum that changes is held to one: a stored zero must not block the rest.
	least, rule := int32(1), "The maximum must be at least the minimum, and both at least one."
	if target.Kind == KindScaledObject {
		least, rule = 0, "The maximum must be at least the minimum, and at least one."
	}
	if ptr.Deref(to[hpa.Min], 1) < least || spec.MaxReplicas < max(1, ptr.Deref(spec.MinReplicas, 1)) {
		return spec, &Refusal{
			Reason: Invalid,
			Cause:  rule,
			Next:   fmt.Sprintf("Autoscaler “%s” is at %s. Choose other bounds.", live.Name, hpa.Summarize(live.Spec).Bounds()),
			Offers: []Offer{editBoundsOffer(target)},
		}
	}
	if ptr.Deref(b.CPU, 1) < 1 {
		return spec, &Refusal{
			Reason: Invalid,
			Cause:  "The CPU target must be a whole number of at least one.",
			Next:   "Give a percentage, such as 70.",
		}
	}
	return spec, nil
}

// revertible returns the values that an inverse can put back without overwriting a later change or leaving a spec that makes no
// sense. Skipped says why it cannot put back the others.
func (b Bounds) revertible(spec autoscalingv2.HorizontalPodAutoscalerSpec) (to hpa.Values, skipped []string) {
	found, to := b.differences(hpa.Summarize(spec))
	expected := b.expected()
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

func (b Bounds) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	if target := plan.Change.Target; target.Kind == KindScaledObject {
		return b.applyToScaledObject(ctx, c, target)
	}
	return rewriteAutoscaler(ctx, c, plan.Change.Target, b.applyTo)
}

func (b Bounds) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	live, err := getBounded(ctx, c, plan.Change.Target)
	if err != nil || b.authorship(live, plan.Change.Target.Kind).ByHand {
		return Receipt{}, false, err
	}
	now := hpa.Summarize(live.Spec)
	for field, value := range b.written() {
		if value != nil && *value == hpa.Field(field).Of(now) {
			return Receipt{Generation: live.Generation}, true, nil
		}
	}
	return Receipt{}, false, nil
}

func (b Bounds) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	before := b.expected()
	if b.Seen != nil {
		before, _ = b.differences(b.Seen.summary())
	}
	return followAutoscaler(ctx, c, watch, report, func(now hpa.Summary) specDrift {
		var drift specDrift
		kept := false
		for field, value := range b.written() {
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
