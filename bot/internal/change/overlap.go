package change

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// A later write through the bot merges with an earlier timer on the same field if it is timed too, and otherwise ends it. This file
// finds those timers, and has the transitions that tell them.

// ErrStaleWayBack means that a step was to take over from a timer that is no longer in force. Its revert would then undo a value that
// someone has made theirs.
var ErrStaleWayBack = errors.New("the earlier timer is no longer in force")

// Owed is a step of an open record that is yet to be put back.
type Owed struct {
	Record Record
	Index  int
}

// Step returns the step itself.
func (o Owed) Step() Step { return o.Record.Steps[o.Index] }

// Inverse is what will put the step back.
func (o Owed) Inverse() actions.Change { return *o.Step().Plan.Inverse }

func (o Owed) earlier() Earlier {
	return Earlier{ID: o.Record.ID, Step: o.Index, Asker: o.Record.Asker, Deadline: o.Step().Timer.Deadline}
}

func (o Owed) is(earlier Earlier) bool { return earlier.ID == o.Record.ID && earlier.Step == o.Index }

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
func Overlapping(owed []Owed, plan actions.Plan) (overlapping []Owed) {
	fields := plan.Change.Fields()
	for _, each := range owed {
		if len(fields) > 0 && each.Inverse().Fields().Overlap(fields) {
			overlapping = append(overlapping, each)
		}
	}
	return overlapping
}

// Continue makes the step's inverse lead to where the earlier one's does, on the fields that it takes up where that one left them. It
// reports whether there are any.
func (s *Step) Continue(earlier Step) bool {
	if s.Plan.Inverse == nil || earlier.Plan.Inverse == nil {
		return false
	}
	stacked, taken := actions.Stack(*earlier.Plan.Inverse, s.Plan)
	if len(taken) > 0 {
		s.Plan.Inverse, s.Origin = &stacked, slices.Concat(s.Origin, earlier.EditsSinceOrigin())
	}
	return len(taken) > 0
}

// Overlay works out which of the owed steps this one merges with, and which it ends. A hold does neither: it is shared. It is done for
// the plan that a person reads, and again at the step's turn.
func (s *Step) Overlay(owed []Owed) {
	if s.Hold {
		s.joinHold(owed)
		return
	}
	s.Supersedes = nil
	for _, each := range Overlapping(owed, s.Plan) {
		earlier := each.earlier()
		earlier.Partly = each.Inverse().Without(s.Plan.Change.Fields()) != nil
		switch {
		case slices.ContainsFunc(s.Timer.Absorbs, each.is):
		case s.Timer.State == Unarmed && s.Continue(each.Step()):
			s.Timer.Absorbs = append(slices.Clip(s.Timer.Absorbs), earlier)
		default:
			s.Supersedes = append(s.Supersedes, earlier)
		}
	}
}

// Rebase overlays step i on the timers that are in force at its turn. Its write is sent only once the stored record has the result, so
// whoever reads that write back has nothing to work out. The error is ErrMovedOn if the record has it already.
func (r *Record) Rebase(i int, open []Record) error {
	step, owed := r.Steps[i], OwedIn(open, r.ID)
	for _, absorbed := range step.Timer.Absorbs {
		if !slices.ContainsFunc(owed, func(each Owed) bool { return each.is(absorbed) }) {
			return ErrStaleWayBack
		}
	}
	if step.Overlay(owed); step.State != Applying || reflect.DeepEqual(step, r.Steps[i]) {
		return ErrMovedOn
	}
	r.Steps[i] = step
	return nil
}

// SharesHold reports whether another change will need the step's hold after now. One that is itself due does not count, or two that
// end together would each leave the release to the other.
func (s Step) SharesHold(other Step, now time.Time) bool {
	lasts := other.Timer.State == Standing || other.Timer.State == Armed && other.Timer.Deadline.After(now)
	return s.Hold && other.Hold && lasts && other.Plan.Inverse != nil && SameHold(*other.Plan.Inverse, s.Plan.Change)
}

// Merge tells step i that a later timed change will put back the given fields.
func (r *Record) Merge(i int, taken actions.Fields, now time.Time) error {
	return r.giveWay(i, taken, Entry{Kind: EntryMerged, Step: i, At: now})
}

// Supersede tells step i that somebody's later write has had the last word on the given fields.
func (r *Record) Supersede(i int, taken actions.Fields, now time.Time, by Person) error {
	return r.giveWay(i, taken, Entry{Kind: EntrySuperseded, Step: i, By: by, At: now})
}

// giveWay takes fields from step i's way back. If that leaves none, the timer ends as the entry says.
func (r *Record) giveWay(i int, taken actions.Fields, ending Entry) error {
	if i < 0 || i >= len(r.Steps) {
		return ErrMovedOn
	}
	step := &r.Steps[i]
	inverse, state := step.Plan.Inverse, step.Timer.State
	if !state.Running() || step.Hold && state == Reverting || inverse == nil || !inverse.Fields().Overlap(taken) {
		return ErrMovedOn
	}
	if rest := inverse.Without(taken); rest != nil {
		step.Plan.Inverse = rest
		return nil
	}
	r.endTimer(ending, "")
	step.Timer.By = ending.By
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
