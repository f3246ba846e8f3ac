package actions

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// Supersede tells what a later plan means for a timed change in force, whose inverse is earlier. Overlaps reports whether the plan
// writes any field that earlier would put back. Rest is what earlier is left to put back: nil if nothing, and all of it if they do not
// overlap. A plan that is Settled counts as writing the fields that were asked for.
func Supersede(earlier Change, later Plan) (rest *Change, overlaps bool) {
	inverse, ok := earlier.Action.(supersedable)
	if !ok {
		return &earlier, false
	}
	left, overlaps := inverse.without(earlier.Target, later)
	switch {
	case !overlaps:
		return &earlier, false
	case left == nil:
		return nil, true
	}
	return &Change{Target: earlier.Target, Action: left}, true
}

// supersedable is an inverse that can give up the fields that a later plan writes.
type supersedable interface {
	// without returns the receiver, an inverse on target, less the fields that later writes, or nil if none is left.
	// It reports false if later writes none of them.
	without(target Target, later Plan) (rest Action, overlaps bool)
}

func (Scale) without(target Target, later Plan) (Action, bool) {
	_, scales := later.Change.Action.(Scale)
	return nil, scales && target.is(later.Change.Target)
}

func (Pause) without(target Target, later Plan) (Action, bool) {
	_, pauses := later.Change.Action.(Pause)
	return nil, pauses && target.is(later.Change.Target)
}

func (b Bounds) without(target Target, later Plan) (Action, bool) {
	if !target.is(later.Change.Target) {
		return nil, false
	}
	from, to := b.expected(), b.wanted()
	overlaps := false
	for field, value := range boundsWrittenBy(later) {
		if value != nil && to[field] != nil {
			from[field], to[field], overlaps = nil, nil, true
		}
	}
	if to == (hpa.Values{}) {
		return nil, overlaps
	}
	return boundsBetween(from, to), overlaps
}

func boundsWrittenBy(plan Plan) hpa.Values {
	switch action := plan.Change.Action.(type) {
	case Bounds:
		if plan.Settled != "" {
			return action.wanted()
		}
		return action.written()
	case EditAutoscaler:
		if spec, err := hpa.ParseSpec(action.YAML); err == nil && action.Seen != nil {
			_, to := boundsOf(hpa.Summarize(spec)).differences(action.Seen.summary())
			return to
		}
	}
	return hpa.Values{}
}

// without gives up the whole manifest to any write, since a manifest goes back only onto the very spec that it left.
func (EditAutoscaler) without(target Target, later Plan) (Action, bool) {
	switch later.Change.Action.(type) {
	case Bounds, EditAutoscaler:
		return nil, later.Settled == "" && target.is(later.Change.Target)
	}
	return nil, false
}

// without gives up a resource's request and limit together, because one that went back alone could cross the other.
func (r Resize) without(target Target, later Plan) (Action, bool) {
	var left []PodResize
	overlaps := false
	for i, part := range r.Each {
		written := r.sizesWrittenBy(later, target, i)
		part.From, part.To = part.From.DeepCopy(), part.To.DeepCopy()
		for _, field := range sizes.FieldsIn(part.To) {
			if sizes.Highest(field.Resource, written) != nil {
				delete(part.From, field.Key())
				delete(part.To, field.Key())
				overlaps = true
			}
		}
		if len(part.To) > 0 {
			left = append(left, part)
		}
	}
	if len(left) == 0 {
		return nil, overlaps
	}
	return r.only(left), overlaps
}

// sizesWrittenBy returns the sizes that the plan gives to r's container in the pod r.Each[i]. Target is r's own.
func (r Resize) sizesWrittenBy(plan Plan, target Target, i int) corev1.ResourceList {
	pod, aim := r.Each[i].UID, plan.Change.Target
	reached := aim.is(target) || aim.UID != "" && (aim.UID == pod || aim.UID == r.Owner)
	switch action := plan.Change.Action.(type) {
	case MakePermanent:
		if reached && action.Container == r.Container {
			return sizes.Flatten(action.Resources)
		}
	case Resize:
		if action.Container != r.Container {
			return nil
		}
		if j := slices.IndexFunc(action.Each, func(part PodResize) bool { return part.UID == pod }); j >= 0 {
			return action.Each[j].To
		}
		// A resize of some pods takes the first ones, in the order that Each has too.
		if plan.Settled != "" && reached && (action.Pods == 0 || i < action.Pods) {
			return action.wanted()
		}
	}
	return nil
}
