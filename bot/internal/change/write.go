package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// retryInterval spaces the attempts of a step that waits for room, as kubectl drain does.
const retryInterval = 5 * time.Second

// Begin takes step i's turn. Whoever stores this, and nobody else, may make its write, once it has found no [Record.Obstacle].
func (r *Record) Begin(i int, now time.Time) error {
	step := &r.Steps[i]
	if step.State != Cleared || r.State().Waiting() || step.WaitsFor != nil {
		return ErrMovedOn
	}
	step.State, step.Receipt = Applying, actions.Receipt{At: now}
	return nil
}

// Replan gives a step that had nothing to write, and has yet to begin, the plan that the cluster now calls for.
func (r *Record) Replan(i int, plan actions.Plan) error {
	step := &r.Steps[i]
	if step.State != Cleared || !step.Plan.NoOp {
		return ErrMovedOn
	}
	step.Plan = plan
	return nil
}

// Land notes that step i is in the cluster, and starts its timer. Progress is what the write itself reported.
func (r *Record) Land(i int, receipt actions.Receipt, progress actions.Progress) error {
	step := &r.Steps[i]
	if step.State != Applying {
		return ErrMovedOn
	}
	step.State, step.Receipt, step.Progress, step.Failure = Applied, receipt, progress, Failure{}
	step.Plan.Inverse = step.Plan.InverseAfter(receipt)
	r.startTimer(i)
	return nil
}

// LoseSight ends step i as [Unknown]. The steps after it are never begun.
func (r *Record) LoseSight(i int, now time.Time, why Failure) error {
	step := &r.Steps[i]
	if step.State != Applying {
		return ErrMovedOn
	}
	r.abandon(i, Unknown)
	step.Failure, step.Announced, step.Supersedes, step.Timer.Absorbs = why, step.Receipt.At, nil, nil
	r.startTimer(i)
	r.note(Entry{Kind: EntryUnknown, Step: i, At: now})
	return nil
}

func (r *Record) startTimer(i int) {
	switch step := &r.Steps[i]; {
	case step.Timer.State == Unarmed:
		step.Timer.State, step.Timer.Deadline = Armed, r.deadline(step.Receipt.At.Add(step.Timer.For))
	case step.Hold && step.Plan.Inverse != nil:
		step.Timer.State = Standing
	}
}

// deadline returns the one that the steps share, which is first if no step has one yet.
func (r Record) deadline(first time.Time) time.Time {
	for _, step := range r.Steps {
		if !step.Timer.Deadline.IsZero() {
			return step.Timer.Deadline
		}
	}
	return cmp.Or(r.Timing.Until, first)
}

// LandLate is Land by a replica that lost the record while its write was under way. It takes the record back, even one that was
// closed as not made, since a write that nobody owns would never be reported or put back.
func (r *Record) LandLate(i int, replica string, receipt actions.Receipt, progress actions.Progress) error {
	step := &r.Steps[i]
	if step.State == Failed {
		step.State, step.LandedLate = Applying, true
	}
	if err := r.Land(i, receipt, progress); err != nil {
		return err
	}
	r.Replica, r.Closed = replica, false
	return nil
}

// Fail ends step i with no write. The steps after it are never begun.
func (r *Record) Fail(i int, now time.Time, failure Failure) error {
	if state := r.Steps[i].State; state != Cleared && state != Applying {
		return ErrMovedOn
	}
	r.Steps[i].Failure = failure
	r.abandon(i, Failed)
	r.note(Entry{Kind: EntryFailed, Step: i, At: now})
	return nil
}

// Postpone gives an unwritten step that [Step.Retries] another turn soon. If the change was stopped meanwhile, it ends it.
func (r *Record) Postpone(i int, now time.Time, failure Failure) error {
	step := &r.Steps[i]
	if step.State != Applying && step.State != Cleared || !step.Retries {
		return ErrMovedOn
	}
	step.State, step.Failure, step.RetryAt = Cleared, failure, now.Add(retryInterval)
	if r.EndedBy.ID != "" {
		r.abandon(i, Cancelled)
	}
	return nil
}

// PassOver ends a step that [Step.Retries] and whose target is gone. The steps after it go on.
func (r *Record) PassOver(i int, failure Failure) error {
	step := &r.Steps[i]
	if step.State != Applying || !step.Retries || i == 0 {
		return ErrMovedOn
	}
	step.State, step.Failure, step.RetryAt = Cancelled, failure, time.Time{}
	return nil
}

// FailAlone ends a step that [Step.Retries], and whose own target may not be written. The steps after it go on.
func (r *Record) FailAlone(i int, now time.Time, failure Failure) error {
	step := &r.Steps[i]
	if step.State != Applying || !step.Retries || i == 0 {
		return ErrMovedOn
	}
	step.State, step.Failure, step.RetryAt = Failed, failure, time.Time{}
	r.note(Entry{Kind: EntryFailed, Step: i, At: now})
	return nil
}

// Stop cancels the steps that have not begun. By is empty if the bot stops by itself.
func (r *Record) Stop(now time.Time, by Person) error {
	i := slices.IndexFunc(r.Steps, func(step Step) bool { return step.State == Cleared || step.State == Applying && step.Retries })
	if i < 0 || r.State().Waiting() || r.EndedBy.ID != "" {
		return ErrAnswered
	}
	r.EndedBy = by
	r.note(Entry{Kind: EntryStopped, Step: i, By: by, At: now})
	for ; i < len(r.Steps); i++ {
		if r.Steps[i].State == Cleared {
			r.Steps[i].State, r.Steps[i].WaitsFor = Cancelled, nil
		}
	}
	return nil
}

// Announce notes that step i's latest write is in the audit log, and owes the audit channel a line for it.
func (r *Record) Announce(i int) error {
	step := &r.Steps[i]
	if step.State != Applied || step.Announced.Equal(step.Receipt.At) {
		return ErrMovedOn
	}
	step.Announced = step.Receipt.At
	switch plan, isRevert := step.Latest(); {
	case isRevert:
		r.note(Entry{Kind: EntryReverted, Step: i, By: step.Timer.By, At: step.Receipt.At})
	case !rights.OnlyReads(plan.Right) && !plan.NoOp:
		r.note(Entry{Kind: EntryWritten, Step: i, By: r.Asker, At: step.Receipt.At})
	}
	return nil
}

// Report stores what the follower of a watch has seen.
func (r *Record) Report(watch Watch, now time.Time, progress actions.Progress) error {
	step := &r.Steps[watch.Step]
	if step.State != Applied || step.Followed || !step.Receipt.At.Equal(watch.Written) {
		return ErrMovedOn
	}
	step.Progress = progress
	if progress.State != actions.Working && step.VerdictAt.IsZero() {
		step.VerdictAt = now
	}
	switch state := step.Timer.State; {
	case progress.DeployedBy != "" && (state == Armed || state == Due):
		r.endAsDeployed(watch.Step, now, progress.DeployedBy)
	case !progress.Overwritten:
	case state == Armed, state == Due:
		step.Timer.State = Overtaken
		r.note(Entry{Kind: EntryOvertaken, Step: watch.Step, At: now})
	case state == Standing:
		step.Timer.State, step.Timer.Ended, step.Timer.Cause = Left, now, progress.Summary
		r.note(Entry{Kind: EntryLeft, Step: watch.Step, At: now})
	}
	return nil
}

// EndWatch stores a follower's last report. A revert that reached only some of its pods is owed again.
func (r *Record) EndWatch(watch Watch, now time.Time, last actions.Progress) error {
	if err := r.Report(watch, now, last); err != nil {
		return err
	}
	step := &r.Steps[watch.Step]
	step.Followed = true
	if timer := &step.Timer; timer.State == Reverted && last.State == actions.Failed {
		timer.State, timer.Revert, timer.Cause = Failing, nil, cmp.Or(last.Cause, last.Summary)
		timer.Attempts++
		r.note(Entry{Kind: EntryFailing, Step: watch.Step, At: now})
	}
	return nil
}
