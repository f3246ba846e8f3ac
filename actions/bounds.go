package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func init() { register[Bounds]() }

// Bounds sets an autoscaler's bounds and CPU target. A nil value is left alone. The target is the
// autoscaler, or a workload whose autoscaler is meant.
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

func (b Bounds) wanted() boundSet { return boundSet{b.Min, b.Max, b.CPU} }

func (b Bounds) expected() boundSet {
	if b.From == nil {
		return boundSet{}
	}
	return boundSet{b.From.Min, b.From.Max, b.From.CPU}
}

func boundsBetween(from, to boundSet) Bounds {
	return Bounds{
		Min: to[boundMin], Max: to[boundMax], CPU: to[boundCPU],
		From: &BoundValues{Min: from[boundMin], Max: from[boundMax], CPU: from[boundCPU]},
	}
}

// boundsOf asks for every value that was seen.
func boundsOf(seen *SeenAutoscaler) Bounds {
	return Bounds{Min: new(seen.Min), Max: new(seen.Max), CPU: new(seen.CPU)}
}

// differences returns the present and the wanted value of each field that has to change.
func (b Bounds) differences(now *SeenAutoscaler) (from, to boundSet) {
	for field, value := range b.wanted() {
		if present := boundField(field).of(now); value != nil && *value != present {
			from[field], to[field] = &present, value
		}
	}
	return from, to
}

// written returns the values that a pinned Bounds changes.
func (b Bounds) written() boundSet {
	if b.Seen == nil {
		return b.wanted()
	}
	_, to := b.differences(b.Seen)
	return to
}

func (Bounds) name() string    { return "bounds" }
func (Bounds) rights() []Right { return []Right{rightAutoscale} }

func (b Bounds) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	hpa, target, err := c.getAutoscaler(ctx, target)
	if err != nil {
		return Plan{}, err
	}
	spec, err := b.applyTo(target, hpa)
	if err != nil {
		return Plan{}, err
	}
	now, next := seeAutoscaler(hpa.Spec), seeAutoscaler(spec)
	from, to := boundsOf(next).differences(now)
	var skipped []string
	if b.From == nil {
		b.Seen = now
	} else if to != (boundSet{}) {
		_, skipped = b.revertible(hpa.Spec)
		b = boundsBetween(from, to)
	}
	plan := Plan{Change: Change{Target: target, Action: b}, Verb: "Set bounds", Right: rightAutoscale, Needs: autoscalerPermission(hpa.Name)}
	plan.Warnings, plan.Contested = autoscalerOwnerWarnings(hpa)
	if len(skipped) > 0 {
		plan.Skipped = "Left alone, because someone has changed the autoscaler since. " + strings.Join(skipped, ". ") + "."
		plan.Warnings = append(plan.Warnings, plan.Skipped)
	}
	if to == (boundSet{}) {
		plan.Settled = "already at " + describeBounds(now)
		return plan, nil
	}
	for _, field := range boundFields {
		if to[field] == nil {
			continue
		}
		plan.Edits = append(plan.Edits, field.edit(*from[field], *to[field]))
		if field != boundCPU {
			plan.Outcome.Replicas = append(plan.Outcome.Replicas, *to[field])
		}
	}
	plan.Effects = forcedScaling(hpa, next)
	if now.CPU == 0 && next.CPU != 0 {
		plan.Effects = append(plan.Effects, "The CPU target joins the other metrics, and whichever asks for the most replicas wins.")
	}
	plan.Inverse = &Change{Target: target, Action: boundsBetween(to, from)}
	return plan, nil
}

// applyTo returns the spec with the wanted values, or refuses.
func (b Bounds) applyTo(target Target, hpa *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	if err := b.Seen.holds(target, hpa); err != nil {
		return hpa.Spec, err
	}
	if b.From != nil {
		to, skipped := b.revertible(hpa.Spec)
		if to != (boundSet{}) || len(skipped) == 0 {
			return withBounds(hpa.Spec, to), nil
		}
		return hpa.Spec, &Refusal{
			Reason: Conflict,
			Cause:  fmt.Sprintf("Someone has changed autoscaler “%s” since. %s.", target.Name, strings.Join(skipped, ". ")),
			Next:   "Nothing was written. Set the bounds that you want now.",
			Offers: []Offer{editBoundsOffer(target)},
		}
	}
	_, to := b.differences(seeAutoscaler(hpa.Spec))
	spec := withBounds(hpa.Spec, to)
	// Only a minimum that changes is held to one: a stored zero must not block the rest.
	if ptr.Deref(to[boundMin], 1) < 1 || spec.MaxReplicas < max(1, ptr.Deref(spec.MinReplicas, 1)) {
		return spec, &Refusal{
			Reason: Invalid,
			Cause:  "The maximum must be at least the minimum, and both at least one.",
			Next:   fmt.Sprintf("Autoscaler “%s” is at %s. Choose other bounds.", hpa.Name, describeBounds(seeAutoscaler(hpa.Spec))),
			Offers: []Offer{editBoundsOffer(target)},
		}
	}
	if ptr.Deref(b.CPU, 1) < 1 {
		return spec, &Refusal{Reason: Invalid, Cause: "The CPU target must be a whole number of at least one.", Next: "Give a percentage, such as 70."}
	}
	return spec, nil
}

// revertible returns the values that an inverse can put back without overwriting a later change or leaving a spec that makes no
// sense. Skipped says why it cannot put back the others.
func (b Bounds) revertible(spec autoscalingv2.HorizontalPodAutoscalerSpec) (to boundSet, skipped []string) {
	found, to := b.differences(seeAutoscaler(spec))
	expected := b.expected()
	for _, field := range boundFields {
		if found[field] != nil && !ptr.Equal(found[field], expected[field]) {
			to[field] = nil
			was, is := field.format(ptr.Deref(expected[field], 0)), field.format(*found[field])
			skipped = append(skipped, fmt.Sprintf("%s: expected %s, found %s", field.label(), was, is))
		}
	}
	result := withBounds(spec, to)
	if least := ptr.Deref(result.MinReplicas, 1); least > result.MaxReplicas {
		to[boundMin], to[boundMax] = nil, nil
		skipped = append(skipped, fmt.Sprintf("Going back would put the minimum, %d, above the maximum, %d", least, result.MaxReplicas))
	}
	if to[boundCPU] != nil && len(result.Metrics) == 0 {
		to[boundCPU] = nil
		skipped = append(skipped, "The CPU target is now its only metric")
	}
	return to, skipped
}

// withBounds returns a copy of the spec with the values that are set.
func withBounds(spec autoscalingv2.HorizontalPodAutoscalerSpec, to boundSet) autoscalingv2.HorizontalPodAutoscalerSpec {
	spec = *spec.DeepCopy()
	if to[boundMin] != nil {
		spec.MinReplicas = to[boundMin]
	}
	spec.MaxReplicas = ptr.Deref(to[boundMax], spec.MaxReplicas)
	if to[boundCPU] != nil {
		spec.Metrics = withCPUTarget(spec.Metrics, *to[boundCPU])
	}
	return spec
}

// withCPUTarget sets, adds or, at zero, removes the CPU utilisation target. The others keep their order.
func withCPUTarget(metrics []autoscalingv2.MetricSpec, percent int32) []autoscalingv2.MetricSpec {
	switch i := cpuMetricIndex(metrics); {
	case i < 0:
		return append(metrics, autoscalingv2.MetricSpec{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
			},
		})
	case percent == 0:
		return slices.Delete(metrics, i, i+1)
	default:
		metrics[i].Resource.Target.AverageUtilization = &percent
		return metrics
	}
}

func describeBounds(seen *SeenAutoscaler) string {
	text := fmt.Sprintf("%d–%d replicas", seen.Min, seen.Max)
	if seen.CPU != 0 {
		text += fmt.Sprintf(", CPU target %d%%", seen.CPU)
	}
	return text
}

func (b Bounds) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return c.rewriteAutoscaler(ctx, plan.Change.Target, b.applyTo)
}

func (b Bounds) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	hpa, _, err := c.getAutoscaler(ctx, plan.Change.Target)
	if err != nil {
		return Receipt{}, false, err
	}
	now := seeAutoscaler(hpa.Spec)
	for field, value := range b.written() {
		if value != nil && *value == boundField(field).of(now) {
			return Receipt{Generation: hpa.Generation}, true, nil
		}
	}
	return Receipt{}, false, nil
}

func (b Bounds) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	before := b.expected()
	if b.Seen != nil {
		before, _ = b.differences(b.Seen)
	}
	return c.followAutoscaler(ctx, watch, report, func(now *SeenAutoscaler) specDrift {
		var drift specDrift
		kept := false
		for field, value := range b.written() {
			switch present := boundField(field).of(now); {
			case value == nil:
			case present == *value:
				kept = true
			default:
				drift.changed = append(drift.changed, boundField(field).key())
				drift.undone = drift.undone || ptr.Equal(before[field], &present)
			}
		}
		drift.overwritten = len(drift.changed) > 0 && !kept
		return drift
	})
}

func (b Bounds) stackOn(target Target, earlier Change) (Action, *Change, bool) {
	first, ok := earlier.Action.(Bounds)
	if !ok || !earlier.Target.is(target) || first.From == nil || b.From == nil {
		return nil, nil, false
	}
	to, restFrom, restTo := b.wanted(), first.expected(), first.wanted()
	shared := false
	for _, field := range boundFields {
		if to[field] != nil && restTo[field] != nil && ptr.Equal(to[field], restFrom[field]) {
			to[field], shared = restTo[field], true
			restFrom[field], restTo[field] = nil, nil
		}
	}
	if !shared {
		return nil, nil, false
	}
	var rest *Change
	if restTo != (boundSet{}) {
		rest = &Change{Target: target, Action: boundsBetween(restFrom, restTo)}
	}
	return boundsBetween(b.expected(), to), rest, true
}
