package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// A field has one latest word. A later write through the bot merges with an earlier timer on the same field if it is timed too, and
// otherwise ends it. This file finds those timers, and holds the transitions that tell them.

// Owed is a step of an open record that is yet to be put back.
type Owed struct {
	Record Record
	Index  int
}

// Step returns the step itself.
func (o Owed) Step() Step { return o.Record.Steps[o.Index] }

// Inverse is what will put the step back.
func (o Owed) Inverse() actions.Change { return *o.Step().Plan.Inverse }

func (o Owed) earlier(rest *actions.Change) Earlier {
	return Earlier{ID: o.Record.ID, Step: o.Index, Rest: rest, Asker: o.Record.Asker, Deadline: o.Step().Timer.Deadline}
}

// OwedIn lists what the records, but for the one with the given ID, have yet to put back. It keeps their order.
func OwedIn(records []Record, except string) []Owed {
	var owed []Owed
	for _, record := range records {
		for i, step := range record.Steps {
			if record.ID != except && step.Timer.State.InForce() && step.Plan.Inverse != nil {
				owed = append(owed, Owed{record, i})
			}
		}
	}
	return owed
}

// Overlapping keeps the steps that would put back a field that the plan sets, or finds as it was asked to be.
func Overlapping(owed []Owed, plan actions.Plan) []Owed {
	return slices.DeleteFunc(slices.Clone(owed), func(each Owed) bool {
		_, overlaps := actions.Supersede(each.Inverse(), plan)
		return !overlaps
	})
}

// Continue makes the step's inverse lead to where the earlier one's does, on the fields that they share. It returns what is left for
// the earlier one, and whether they share any.
func (s *Step) Continue(earlier Step) (rest *actions.Change, shared bool) {
	if s.Plan.Inverse == nil || earlier.Plan.Inverse == nil {
		return nil, false
	}
	stacked, rest, shared := actions.Stack(*earlier.Plan.Inverse, *s.Plan.Inverse)
	if shared {
		s.Plan.Inverse, s.Origin = &stacked, slices.Concat(s.Origin, earlier.EditsSinceOrigin())
	}
	return rest, shared
}

// Overlay settles, before the step is recorded, which of the owed steps it merges with and which it ends.
func (s *Step) Overlay(owed []Owed) {
	s.joinHold(owed)
	for _, each := range owed {
		if s.Timer.State != Unarmed || s.Hold {
			break
		}
		if rest, shared := s.Continue(each.Step()); shared {
			s.Timer.Absorbs = append(s.Timer.Absorbs, each.earlier(rest))
		}
	}
	s.Supersedes = s.WouldSupersede(owed)
}

// WouldSupersede lists the owed steps whose timers the step's write would end, in whole or in part. Holds are shared, not ended.
func (s Step) WouldSupersede(owed []Owed) []Earlier {
	var ended []Earlier
	for _, each := range owed {
		absorbed := slices.ContainsFunc(s.Timer.Absorbs, func(e Earlier) bool { return e.ID == each.Record.ID && e.Step == each.Index })
		if rest, overlaps := actions.Supersede(each.Inverse(), s.Plan); overlaps && !absorbed && !s.Hold && s.Plan.Settled == "" {
			ended = append(ended, each.earlier(rest))
		}
	}
	return ended
}

// Follows reports whether the record was made after the other. That goes by the API server's clock, which counts whole seconds, and only
// within a second by the replicas' own, which may disagree.
func (r Record) Follows(other Record) bool {
	return cmp.Or(r.Filed.Compare(other.Filed), r.Created.Compare(other.Created)) > 0
}

// LaterWord returns whose newer record has written step i's fields, and what that leaves of the step's way back. A write that was made
// while the step's own was in doubt found no timer to end. The newer records may be summaries.
func (r Record) LaterWord(i int, newer []Record) (ended Earlier, by Person, found bool) {
	own := r.Steps[i]
	if own.Timer.State != Unarmed || own.Hold || own.Plan.Inverse == nil {
		return Earlier{}, Person{}, false
	}
	for _, later := range newer {
		for _, step := range later.Steps {
			putBack := step.Timer.Revert != nil || step.Timer.State == Reverted
			if step.State != Applied || putBack || step.Plan.Settled != "" {
				continue
			}
			rest, overlaps := own.leftBy(step, later.Closed)
			// One that no longer stands could be an earlier write by a replica whose clock is ahead, so the same second will not do.
			if stands := !later.Closed && !step.Progress.Overwritten; overlaps && (stands || later.Filed.After(r.Filed)) {
				return Earlier{ID: r.ID, Step: i, Rest: rest}, later.Asker, true
			}
		}
	}
	return Earlier{}, Person{}, false
}

// leftBy returns what a later step leaves of this one's way back, and whether it takes any. A summary tells only whether they share
// a field, and then leaves nothing.
func (s Step) leftBy(later Step, isSummary bool) (rest *actions.Change, overlaps bool) {
	if !isSummary {
		return actions.Supersede(*s.Plan.Inverse, later.Plan)
	}
	isShared := func(edit actions.Edit) bool {
		return slices.ContainsFunc(later.Plan.Edits, func(each actions.Edit) bool { return each.Field == edit.Field })
	}
	return nil, s.sameAction(later) && slices.ContainsFunc(s.Plan.Edits, isShared)
}

// Repeats reports whether the step sets, or may have set, the same values as the other. Either may be from a summary.
func (s Step) Repeats(other Step) bool {
	sameValue := func(a, b actions.Edit) bool { return a.Field == b.Field && a.To == b.To }
	return s.sameAction(other) && !s.State.Abandoned() && slices.EqualFunc(s.Plan.Edits, other.Plan.Edits, sameValue)
}

func (s Step) sameAction(other Step) bool {
	return s.Target().UID == other.Target().UID && s.Plan.Right == other.Plan.Right
}

// SharesHold reports whether another change will need the step's hold after now. One that is itself due does not count, or two that
// end together would each leave the release to the other.
func (s Step) SharesHold(other Step, now time.Time) bool {
	lasts := other.Timer.State == Standing || other.Timer.State == Armed && other.Timer.Deadline.After(now)
	if !s.Hold || !other.Hold || !lasts || other.Plan.Inverse == nil {
		return false
	}
	_, same := actions.Supersede(*other.Plan.Inverse, s.Plan)
	return same
}

// Merge tells an earlier step that a later timed change holds the way back, but for the rest.
func (r *Record) Merge(earlier Earlier) error {
	return r.giveWay(earlier, func(timer *Timer) { timer.State = Merged })
}

// Supersede tells an earlier step that somebody's later write has had the last word, but for the rest.
func (r *Record) Supersede(earlier Earlier, now time.Time, by Person) error {
	return r.giveWay(earlier, func(timer *Timer) { timer.State, timer.By, timer.Ended, timer.Cause = Superseded, by, now, "" })
}

func (r *Record) giveWay(earlier Earlier, end func(*Timer)) error {
	if earlier.Step < 0 || earlier.Step >= len(r.Steps) {
		return ErrMovedOn
	}
	step := &r.Steps[earlier.Step]
	switch state := step.Timer.State; {
	case !state.Running() || step.Hold && state == Reverting:
		return ErrMovedOn
	case earlier.Rest != nil:
		step.Plan.Inverse = earlier.Rest
	case step.Timer.MayHaveReverted() && !step.Hold:
		// The revert must not be sent again, but its owner has yet to say how it ended.
		step.Timer.State, step.Timer.InDoubt, step.Followed = Overtaken, true, true
		// The first release knows an overtaken timer by this alone.
		step.Progress = actions.Progress{State: actions.Replaced, Summary: "replaced by a later change", Overwritten: true}
	default:
		end(&step.Timer)
		step.Followed = true
	}
	return nil
}

// HandOver notes that the timers that step i merges with or ends have been told.
func (r *Record) HandOver(i int) error {
	step := &r.Steps[i]
	if !step.owesHandOver() {
		return ErrMovedOn
	}
	step.Timer.Absorbs, step.HandedOver = nil, true
	return nil
}

func (s Step) owesHandOver() bool {
	return s.State == Applied && !s.HandedOver && len(s.Timer.Absorbs)+len(s.Supersedes) > 0
}
