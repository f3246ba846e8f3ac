package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// eachTimer calls move on every step whose timer is in one of the states, and returns ErrTimerOver if there is none.
func (r *Record) eachTimer(move func(*Step), states ...TimerState) error {
	err := ErrTimerOver
	for i := range r.Steps {
		if slices.Contains(states, r.Steps[i].Timer.State) {
			move(&r.Steps[i])
			err = nil
		}
	}
	return err
}

// Extend moves the deadline from seen to until. With another deadline than the one that the person saw, it returns ErrExtended.
func (r *Record) Extend(now time.Time, by Person, seen, until time.Time) error {
	switch timer := r.Timer(); {
	case timer.State != Armed || r.IsUnparking() || r.IsFreeze():
		return ErrTimerOver
	case !timer.Deadline.Equal(seen) || !until.After(seen):
		return ErrExtended
	}
	r.note(Entry{Kind: EntryExtended, By: by, At: now, Until: until})
	return r.eachTimer(func(step *Step) { step.Timer.Deadline, step.Timer.Reminded = until, false }, Armed)
}

// Keep makes a timed change one for good. Its hold then stands, since releasing that would undo it.
func (r *Record) Keep(now time.Time, by Person) error {
	if r.IsFreeze() || r.IsSilence() {
		return ErrTimerOver
	}
	err := r.eachTimer(func(step *Step) {
		if !step.Hold {
			step.Timer.State, step.Timer.By, step.Timer.Cause, step.WaitsFor = Kept, by, "", nil
		}
	}, Armed, Due, Failing)
	if err != nil {
		return err
	}
	r.keepHolds()
	for i := range r.Steps {
		if r.Steps[i].Timer.State == Unarmed {
			r.Steps[i].Timer = Timer{}
		}
	}
	r.note(Entry{Kind: EntryKept, By: by, At: now})
	return nil
}

// Hurry asks for the revert now.
func (r *Record) Hurry(now time.Time, by Person) error {
	if r.IsFreeze() {
		return ErrTimerOver
	}
	err := r.eachTimer(func(step *Step) {
		step.Timer.State, step.Timer.Deadline, step.Timer.By, step.Timer.Reminded = Hurried, now, by, false
	}, Armed)
	if err == nil {
		r.note(Entry{Kind: EntryHurried, By: by, At: now})
	}
	return err
}

// Remind owes the asker a reminder of step i.
func (r *Record) Remind(i int, now time.Time) error {
	if at := r.reminderAt(i); at.IsZero() || now.Before(at) {
		return ErrMovedOn
	}
	// A park's steps are reminded of in one go, as they are many.
	for j := range r.Steps {
		at, timer := r.reminderAt(j), &r.Steps[j].Timer
		switch {
		case j != i && (!r.IsPark() || at.IsZero() || now.Before(at)):
		case timer.State == Standing:
			timer.Reminders = int(now.Sub(r.Steps[j].Receipt.At) / holdReminderInterval)
		default:
			timer.Reminded = true
		}
	}
	return nil
}

// dueTimer returns step i's timer if its deadline has come. Someone may have kept or extended it since the revert was planned.
func (r *Record) dueTimer(i int, now time.Time) (*Timer, error) {
	timer := &r.Steps[i].Timer
	if !timer.State.Running() || timer.State == Standing || timer.State == Armed && now.Before(timer.Deadline) {
		return nil, ErrMovedOn
	}
	return timer, nil
}

// BeginRevert takes the turn of step i's revert. Write is the plan that is about to be written, or nil if the attempt has found nothing
// to write. Even then it needs the turn, since what it found may be the work of another step whose write is in doubt.
//
// It is not legal if the inverse has lost a field to a later write since it was planned, nor to write over a change that was overtaken.
func (r *Record) BeginRevert(i int, now time.Time, inverse actions.Change, write *actions.Plan) error {
	timer, err := r.dueTimer(i, now)
	if step := r.Steps[i]; err != nil || step.WaitsFor != nil || timer.State == Overtaken && write != nil ||
		!inverse.Fields().Equal(step.Plan.Inverse.Fields()) {
		return ErrMovedOn
	}
	timer.Began, timer.InDoubt = now, timer.MayHaveReverted()
	if write != nil && r.IsPark() {
		write = new(Brief(*write))
		write.Inverse, write.Hold, write.MoreHolds = nil, nil, nil
	}
	if write != nil {
		timer.Revert, timer.InDoubt, timer.Generation = write, false, write.Authorship.Generation
	}
	if timer.State != Overtaken {
		timer.State = Reverting
	}
	return nil
}

// MayHaveReverted reports whether an attempt at the revert was cut short, so that nobody knows whether it landed.
func (t Timer) MayHaveReverted() bool { return t.Revert != nil && (t.State == Reverting || t.InDoubt) }

// SetAgain reports whether the step's values, which are found in place, have to be taken for somebody else's. Where the object names
// nobody, an attempt that is in doubt goes by its count of writes: to be put back and set again takes two.
func (t Timer) SetAgain(found actions.Authorship) bool {
	writtenTwice := t.Generation != 0 && found.Generation >= t.Generation+2
	return t.State == Overtaken || found.ByHand || t.MayHaveReverted() && found.Unknown && writtenTwice
}

// LandRevert notes that the revert is in the cluster, and turns the step to following that write.
func (r *Record) LandRevert(i int, receipt actions.Receipt, progress actions.Progress) error {
	step := &r.Steps[i]
	if !step.Timer.State.Running() || !step.Timer.MayHaveReverted() {
		return ErrMovedOn
	}
	step.Timer.State, step.Timer.Ended, step.Timer.Cause, step.Timer.InDoubt = Reverted, receipt.At, step.Timer.Revert.Skipped, false
	step.Timer.WroteBack = true
	step.State, step.Receipt, step.Progress, step.Followed, step.VerdictAt = Applied, receipt, progress, false, time.Time{}
	return nil
}

// FailRevert notes that so many attempts have not put step i back. InDoubt says that one of them still may have.
func (r *Record) FailRevert(i int, now time.Time, attempts int, cause string, inDoubt bool) error {
	timer, err := r.dueTimer(i, now)
	if err != nil || timer.State == Overtaken {
		return ErrMovedOn
	}
	if timer.Attempts == 0 {
		r.note(Entry{Kind: EntryFailing, Step: i, At: now})
	}
	timer.State, timer.Ended, timer.Cause, timer.InDoubt, timer.Attempts = Failing, now, cause, inDoubt, attempts
	if !inDoubt {
		timer.Revert = nil
	}
	return nil
}

// Leave ends a timer whose change is no longer there to be put back.
func (r *Record) Leave(i int, now time.Time, cause string) error {
	return r.endDueTimer(Entry{Kind: EntryLeft, Step: i, At: now}, cause)
}

// LeaveDeployed ends a timer whose values a deploy by the given tool has declared.
func (r *Record) LeaveDeployed(i int, now time.Time, tool string) error {
	_, err := r.dueTimer(i, now)
	if err == nil {
		r.endAsDeployed(i, now, tool)
	}
	return err
}

func (r *Record) endAsDeployed(i int, now time.Time, tool string) {
	r.endTimer(Entry{Kind: EntryDeployed, Step: i, At: now}, "")
	r.Steps[i].Timer.DeployedBy = tool
}

// Lapse ends a timer that has nothing to write. Finding says what was found, if anything was looked at.
func (r *Record) Lapse(i int, now time.Time, finding string) error {
	if err := r.endDueTimer(Entry{Kind: EntryLapsed, Step: i, At: now}, ""); err != nil {
		return err
	}
	if finding != "" && !r.Steps[i].IsSilence() {
		r.Steps[i].Progress = actions.Progress{State: actions.Done, Summary: finding}
	}
	return nil
}

// ShareHold ends a hold's timer and leaves the hold in place, for another change that needs it.
func (r *Record) ShareHold(i int, now time.Time) error {
	if !r.Steps[i].Hold {
		return ErrMovedOn
	}
	return r.endDueTimer(Entry{Kind: EntryMerged, Step: i, At: now}, "")
}

func (r *Record) endDueTimer(ending Entry, cause string) error {
	_, err := r.dueTimer(ending.Step, ending.At)
	if err == nil {
		r.endTimer(ending, cause)
	}
	return err
}

// endTimer ends a timer with no write, in the state that the entry names.
func (r *Record) endTimer(ending Entry, cause string) {
	step := &r.Steps[ending.Step]
	timer := &step.Timer
	timer.State, timer.Ended, timer.Cause, timer.Revert, timer.InDoubt = TimerState(ending.Kind), ending.At, cause, nil, false
	step.Followed, step.WaitsFor = true, nil
	r.note(ending)
}
