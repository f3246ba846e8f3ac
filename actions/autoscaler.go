package actions

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
)

// Autoscaler is how a HorizontalPodAutoscaler or a ScaledObject stands.
type Autoscaler struct {
	// Workload is what it scales, without a UID. The kind of a custom resource ends in its group.
	Target, Workload   Target
	Min, Max, Replicas int32
	// CPU is the target utilisation in percent, if it has one.
	CPU *int32
	// Load has each metric against its target, as in "CPU at 140% (target 60%)".
	Load []string
	// Limited says why it cannot follow the load, as in "at its maximum of 6". It is empty if it can.
	Limited string
	// Resting says why a ScaledObject is not following the load, where that is no fault: "idle", "paused at 0".
	Resting string
}

// EditBoundsOffer proposes to choose new bounds for the autoscaler.
func EditBoundsOffer(autoscaler Target) Offer {
	return Offer{Label: "Edit bounds", Change: Change{Target: autoscaler, Action: Bounds{}}}
}

// SeenAutoscaler is what a person saw of an autoscaler's spec: its Min, Max and CPU, and a bounded summary of the rest.
type SeenAutoscaler = hpa.Summary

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

func (Bounds) name() string { return "bounds" }

func (Bounds) rights() []Right { return []Right{RightAutoscale} }

func (b Bounds) wanted() hpa.Values { return hpa.Values{b.Min, b.Max, b.CPU} }

// Expected returns the values that an inverse expects to find. For any other Bounds there are none.
func (b Bounds) Expected() hpa.Values {
	if b.From == nil {
		return hpa.Values{}
	}
	return hpa.Values{b.From.Min, b.From.Max, b.From.CPU}
}

// Differences returns the present and the wanted value of each field that has to change.
func (b Bounds) Differences(now hpa.Summary) (from, to hpa.Values) {
	for field, value := range b.wanted() {
		if present := hpa.Field(field).Of(now); value != nil && *value != present {
			from[field], to[field] = &present, value
		}
	}
	return from, to
}

// Written returns the values that a pinned Bounds changes.
func (b Bounds) Written() hpa.Values {
	if b.Seen == nil {
		return b.wanted()
	}
	_, to := b.Differences(*b.Seen)
	return to
}

func (b Bounds) fields(target Target) Fields {
	from, to := b.Expected(), b.wanted()
	if b.Seen != nil && b.Written() != (hpa.Values{}) {
		from, to = b.Differences(*b.Seen)
	}
	return boundFields(target, from, to)
}

func (Bounds) with(fields Fields) Action { return boundsFrom(fields) }

// BoundValues are the values that an inverse of [Bounds] expects to find.
type BoundValues struct {
	Min *int32 `json:"min,omitempty"`
	Max *int32 `json:"max,omitempty"`
	CPU *int32 `json:"cpu,omitempty"`
}

// BoundsBetween returns the inverse that expects the values from, and sets the values to.
func BoundsBetween(from, to hpa.Values) Bounds {
	return Bounds{
		Min: to[hpa.Min], Max: to[hpa.Max], CPU: to[hpa.CPU],
		From: &BoundValues{Min: from[hpa.Min], Max: from[hpa.Max], CPU: from[hpa.CPU]},
	}
}

// BoundsOf asks for every value that was seen.
func BoundsOf(seen hpa.Summary) Bounds {
	return Bounds{Min: new(seen.Min), Max: new(seen.Max), CPU: new(seen.CPU)}
}

// EditAutoscaler replaces an autoscaler's spec. The target is the autoscaler, or a workload whose
// autoscaler is meant.
type EditAutoscaler struct {
	// YAML is the whole spec, without a "spec:" line. If it is empty, the plan has nothing to write and its action has the present spec, ready
	// to be edited.
	YAML string `json:"yaml,omitempty"`
	// Seen is the spec that the person saw. Any change to it is a conflict.
	Seen *SeenAutoscaler `json:"seen,omitempty"`
	// Back marks an inverse that goes back field by field, so that a later change of a bound does not stand in its way.
	Back *ManifestBack `json:"back,omitempty"`
}

func (EditAutoscaler) name() string { return "edit-autoscaler" }

func (EditAutoscaler) rights() []Right { return []Right{RightAutoscale} }

func (e EditAutoscaler) fields(target Target) Fields {
	rules := Field{Object: target, Path: pathOtherRules, To: Values{"": e.YAML}}
	if e.Seen != nil {
		rules.From = Values{"metrics": e.Seen.Metrics, "behavior": e.Seen.Behavior}
	}
	if e.Back != nil {
		return append(e.Back.Bounds.fields(target), rules)
	}
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil || e.Seen == nil {
		return Fields{rules}
	}
	next := hpa.Summarize(spec)
	from, to := BoundsOf(next).Differences(*e.Seen)
	fields := boundFields(target, from, to)
	if len(fields) == 0 || next.Metrics != e.Seen.Metrics || next.Behavior != e.Seen.Behavior {
		fields = append(fields, rules)
	}
	return fields
}

func (e EditAutoscaler) with(fields Fields) Action {
	rules := slices.IndexFunc(fields, func(field Field) bool { return field.Path == pathOtherRules })
	switch {
	case rules < 0:
		return boundsFrom(fields)
	case e.Back == nil:
		return nil // It goes back whole or not at all.
	}
	return EditAutoscaler{YAML: fields[rules].To[""], Seen: e.Seen, Back: &ManifestBack{Rules: e.Back.Rules, Bounds: boundsFrom(fields)}}
}

// ManifestBack is how an inverse of [EditAutoscaler] differs from a manifest. Of its YAML, only the other rules count: all but the
// bounds and the CPU target.
type ManifestBack struct {
	// Rules is the digest of the other rules that it expects to find.
	Rules string `json:"rules"`
	// Bounds is the inverse for those of the bounds and the CPU target that it puts back.
	Bounds Bounds `json:"bounds"`
}

// pathOtherRules is all of an autoscaler's spec but its bounds and its CPU target.
const pathOtherRules Path = "other rules"

var boundPaths = [...]Path{hpa.Min: pathMin, hpa.Max: pathMax, hpa.CPU: pathCPUTarget}

func boundFields(target Target, from, to hpa.Values) (fields Fields) {
	for bound, path := range boundPaths {
		if to[bound] != nil {
			fields = append(fields, Field{Object: target, Path: path, From: numberValue(from[bound]), To: numberValue(to[bound])})
		}
	}
	return fields
}

func boundsFrom(fields Fields) Bounds {
	var from, to hpa.Values
	for _, field := range fields {
		if bound := slices.Index(boundPaths[:], field.Path); bound >= 0 {
			from[bound], to[bound] = field.From.number(), field.To.number()
		}
	}
	return BoundsBetween(from, to)
}
