package change

import (
	"iter"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// This file says which records a full journal can do without, and which it must always take.

// WroteNothing reports whether the record has not changed the cluster, and never will.
func (r Record) WroteNothing() bool {
	return r.OnlyWatches() || !slices.ContainsFunc(r.Steps, func(step Step) bool { return !step.State.Abandoned() })
}

// ExpireEarly ends the wait for an answer now.
func (r *Record) ExpireEarly(now time.Time) error {
	if err := r.Awaits(now, Confirming, Approving); err != nil {
		return err
	}
	r.Expires = now
	return nil
}

// GoesBack reports whether all that the record asks for is to end a stop, a hold or a bad release.
func (r Record) GoesBack() bool {
	return !r.IsHold() && r.Timing.Booking == nil &&
		!slices.ContainsFunc(r.Steps, func(step Step) bool { return !step.Hold && !step.goesBack() })
}

func (s Step) goesBack() bool {
	switch action := s.Plan.Change.Action.(type) {
	case actions.Hold:
		return action.Release
	case actions.Pause:
		return !action.Paused
	case actions.Suspend:
		return !action.Suspended
	case actions.Cordon:
		return !action.Cordoned
	case actions.Scale:
		return action.From != nil && *action.From == 0
	case actions.Rollback, actions.Abort:
		return true
	}
	return false
}

// Reminders returns the IDs of the records that are the only trace of a workload that was left idle. The records are newest first.
// StillIdle says whether a step's target is still as the step left it.
func Reminders(records iter.Seq[Record], stillIdle func(Step) bool) map[string]bool {
	// A timed change may have woken the workload, and then leaves it idle again.
	woken := map[actions.Target]bool{}
	settled := func(yield func(Record) bool) {
		for record := range records {
			if record.Main().Timer.State != Standing && record.Timer().State.Running() {
				for _, step := range record.Steps {
					woken[step.Target()] = true
				}
			} else if !yield(record) {
				return
			}
		}
	}
	ids := map[string]bool{}
	for _, left := range LeftIdle(settled) {
		if woken[left.Step().Target()] || stillIdle(left.Step()) {
			ids[left.Record.ID] = true
		}
	}
	return ids
}
