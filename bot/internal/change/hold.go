package change

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// A hold keeps an owner, such as Flux, from undoing a change. It is a step that comes before those that it covers. A timed one is
// released after their reverts, unless another record shares it. An untimed one stands until a person releases it.

// HoldOffer is what "Hold and apply" would do first. It is empty where no hold would help.
type HoldOffer struct {
	Plans []actions.Plan `json:"plans,omitempty"`
	// Lacks says why the asker cannot have the hold.
	Lacks string `json:"lacks,omitempty"`
}

func setsHold(plan actions.Plan) bool {
	hold, ok := plan.Change.Action.(actions.Hold)
	return ok && !hold.Release
}

// Releases reports whether the step is a release that a person asked for.
func (s Step) Releases() bool {
	hold, ok := s.Plan.Change.Action.(actions.Hold)
	return ok && hold.Release
}

// SameHold reports whether two changes turn the same switch, either way. Two workloads of one Application have the same.
func SameHold(a, b actions.Change) bool { return a.Fields().Overlap(b.Fields()) }

// HoldsLike keeps the holds that are on the same switch as the given one.
func HoldsLike(owed []Owed, hold actions.Change) []Owed {
	return slices.DeleteFunc(slices.Clone(owed), func(each Owed) bool { return !each.Step().Hold || !SameHold(each.Inverse(), hold) })
}

// FirstStanding returns the first of the owed steps that never ends by itself.
func FirstStanding(owed []Owed) (Owed, bool) {
	if i := slices.IndexFunc(owed, func(each Owed) bool { return each.Step().Timer.State == Standing }); i >= 0 {
		return owed[i], true
	}
	return Owed{}, false
}

// joinHold makes a hold that finds itself in place restore what the first one found, since either may be the last to end.
func (s *Step) joinHold(owed []Owed) {
	if s.Plan.Inverse == nil || len(s.Plan.Edits) > 0 {
		return
	}
	if earlier := HoldsLike(owed, s.Plan.Change); len(earlier) > 0 {
		first, _ := earlier[0].Inverse().Action.(actions.Hold)
		release, _ := s.Plan.Inverse.Action.(actions.Hold)
		release.Was = first.Was
		s.Plan.Inverse = &actions.Change{Target: s.Plan.Inverse.Target, Action: release}
	}
}

// Held returns the steps with the holds before them, and their plans as they stand under those.
func Held(holds, steps []Step) []Step {
	all := slices.Concat(holds, steps)
	for i := len(holds); i < len(all); i++ {
		all[i].Plan, all[i].State, all[i].Receipt = all[i].Plan.UnderHold(), Cleared, actions.Receipt{}
	}
	return all
}

// HoldFirst puts the holds before the steps of a change that waits for its asker's yes. It still waits. Reason is the asker's, if
// the holds took one.
func (r *Record) HoldFirst(now time.Time, holds []Step, reason string) error {
	if err := r.Awaits(now, Confirming); err != nil {
		return err
	}
	if len(r.HoldOffer.Plans) == 0 || slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Hold }) {
		return ErrAnswered
	}
	receipt := r.Steps[0].Receipt
	r.Steps, r.Reason = Held(holds, r.Steps), cmp.Or(r.Reason, reason)
	r.Steps[0].State, r.Steps[0].Receipt = Confirming, receipt
	return nil
}

// keepHolds makes the holds of a change that was kept stand, however near their release was.
func (r *Record) keepHolds() {
	for i, step := range r.Steps {
		if state := step.Timer.State; step.Hold && (state == Armed || state == Hurried || state == Due || state == Failing) {
			r.Steps[i].Timer, r.Steps[i].WaitsFor = Timer{For: step.Timer.For, State: Standing}, nil
		}
	}
}

// MayHold reports whether the record has a hold in force, or one whose write may have landed.
func (r Record) MayHold() bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Hold && (step.State == Applying || step.Timer.State.InForce()) })
}

// HoldInForce returns the record's first hold that is yet to be released.
func (r Record) HoldInForce() (Step, bool) {
	if i := slices.IndexFunc(r.Steps, func(step Step) bool { return step.Hold && step.Timer.State.InForce() }); i >= 0 {
		return r.Steps[i], true
	}
	return Step{}, false
}

// Released reports whether a person has released one of the record's holds, and so meant the owner to have its way.
func (r Record) Released() bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Hold && step.Timer.State == Superseded })
}

// MayHoldAndRepeat reports whether an owner undid a change that is still wanted, and that a hold would make stick.
func (r Record) MayHoldAndRepeat() bool {
	step := r.Main()
	wanted := step.Timer.State == Untimed || step.Timer.State == Kept || step.Timer.State == Overtaken
	return len(r.HoldOffer.Plans) > 0 && r.Outline == nil && step.Progress.State == actions.PutBack && wanted && !r.Released()
}

// Releaser returns whose release, begun or written, ends the hold that is step i of the record with the given ID.
func Releaser(open []Record, id string, i int) (Person, bool) {
	endsIt := func(earlier Earlier) bool { return earlier.ID == id && earlier.Step == i }
	for _, record := range open {
		for _, step := range record.Steps {
			if (step.State == Applying || step.State == Applied) && slices.ContainsFunc(step.Supersedes, endsIt) {
				return record.Asker, true
			}
		}
	}
	return Person{}, false
}

// HeldSince returns when the first of the holds began, or now if there is none.
func HeldSince(holds []Owed, now time.Time) time.Time {
	since := now
	for _, hold := range holds {
		if began := hold.Step().Receipt.At; began.Before(since) {
			since = began
		}
	}
	return since
}

// CoveredBy lists the changes that a release would leave to their owner: of each kind of change to an object, the latest, if it lasts.
// The records are newest first, and since is when the hold began.
func CoveredBy(records iter.Seq[Record], release actions.Change, since time.Time) []Step {
	isCovered := func(record Record, step Step) bool {
		recent := !record.Closed || step.Receipt.At.After(since)
		rests := slices.ContainsFunc(step.Plan.Holds(), func(hold actions.Change) bool { return SameHold(hold, release) })
		return recent && rests && (step.Stands() || step.Timer.State.InForce())
	}
	var covered []Step
	for _, latest := range latestWrites(records, isCovered) {
		covered = append(covered, latest.Step())
	}
	return covered
}

// DeletedUnderHold reports whether the latest hold or release on the named object is a hold that ended with the object's deletion. The
// records are newest first.
func DeletedUnderHold(records iter.Seq[Record], named actions.Target) bool {
	for record := range records {
		for _, step := range record.Steps {
			if step.Plan.Right == actions.RightHold && step.State == Applied && step.Target().HasNameOf(named) {
				return step.Hold && step.Progress.State == actions.Deleted
			}
		}
	}
	return false
}
