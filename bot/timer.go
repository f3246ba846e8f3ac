package bot

import (
	"context"
	"errors"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

const (
	// A change that lasts longChange or more gets a reminder, reminderLead before its end.
	longChange   = 30 * time.Minute
	reminderLead = 10 * time.Minute
	overdueAfter = time.Minute
)

// awaitTimer waits until the revert is due, or until the record calls for a different watch than
// the one that began with it.
func (j *job) awaitTimer(ctx context.Context, began journal.Record) (due bool, err error) {
	for {
		record := j.snapshot()
		timer := record.Timer
		pending := timer.State.Pending()
		if record.Card.Successor != "" || record.Followed && !pending || pending != began.Timer.State.Pending() || !timer.Deadline.Equal(began.Timer.Deadline) {
			return false, nil
		}
		var wake time.Time
		switch {
		case timer.State == journal.Failing:
			wake = timer.Ended.Add(min(time.Duration(timer.Attempts)*5*time.Second, time.Minute))
		case pending:
			wake = timer.Deadline
		}
		if !wake.IsZero() && !time.Now().Before(wake) {
			return true, nil
		}
		if timer.State == journal.Armed && timer.For >= longChange && !timer.Reminded && !record.IsFreeze() && !record.Overtaken() {
			wake = wake.Add(-reminderLead)
			if !time.Now().Before(wake) {
				return false, j.save(ctx, func(r *journal.Record) error {
					r.Timer.Reminded = r.Timer.Deadline.Equal(timer.Deadline)
					return nil
				})
			}
		}
		if err := j.awaitMove(ctx, wake); err != nil {
			return false, err
		}
	}
}

// revert makes one attempt to put the change back. The inverse expects the values that the change
// set, so it never overwrites a later change, and is safe to try again.
func (j *job) revert(ctx context.Context) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	record := j.snapshot()
	if record.IsFreeze() {
		return j.endTimer(ctx, record, journal.Reverted, nil)
	}
	planning, stop := context.WithTimeout(ctx, callTimeout)
	defer stop()
	plan, err := j.cluster.Plan(planning, *record.Plan.Inverse)
	switch {
	case err != nil:
	case plan.Settled != "" && record.Timer.Revert != nil:
		// An earlier attempt was interrupted after its write.
		j.show(nil)
		return j.reverted(ctx, record, *record.Timer.Revert, actions.Receipt{At: time.Now()})
	case plan.Settled != "":
		return j.endTimer(ctx, record, journal.Reverted, func(r *journal.Record) {
			r.Progress, r.Followed = actions.Progress{State: actions.Done, Summary: "It was " + plan.Settled + ", so there was nothing to write."}, true
		})
	case record.Overtaken():
		// The value is the one that was set, but someone else has set it again.
		err = &actions.Refusal{Reason: actions.Conflict, Cause: "It was changed in between, so its present value is someone else’s."}
	case j.config.ReadOnly:
		err = j.switchedOff(plan.Right)
	default:
		var receipt actions.Receipt
		if err = j.saveTimer(ctx, record, func(r *journal.Record) { r.Timer.State, r.Timer.Revert = journal.Reverting, &plan }); err != nil {
			return err
		}
		if receipt, err = j.write(ctx, plan); err == nil {
			return j.reverted(ctx, record, plan, receipt)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ending, cause := journal.Failing, view.Explain(err).Cause
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok && (refusal.Reason == actions.Conflict || refusal.Reason == actions.Gone) {
		if ending = journal.Left; record.Timer.Revert != nil {
			cause += " I lost touch during an earlier attempt to put it back, which may have landed first."
		}
	} else {
		j.log.Error("cannot put a change back", "record", j.id, "target", record.Target().String(), "error", err)
	}
	return j.endTimer(ctx, record, ending, func(r *journal.Record) {
		r.Timer.Cause, r.Timer.Attempts = cause, record.Timer.Attempts+1
		r.Followed = r.Followed || ending == journal.Left
	})
}

// reverted turns the record to following the revert's own write.
func (j *job) reverted(ctx context.Context, record journal.Record, plan actions.Plan, receipt actions.Receipt) error {
	progress := j.progressSoFar()
	defer j.show(nil)
	return j.saveTimer(ctx, record, func(r *journal.Record) {
		r.Timer.State, r.Timer.Revert, r.Timer.Ended = journal.Reverted, &plan, receipt.At
		r.Timer.Cause = plan.Skipped
		r.Receipt, r.Progress, r.Followed, r.Settled = receipt, progress, false, time.Time{}
	})
}

// endTimer stores and logs an attempt that made no write.
func (j *job) endTimer(ctx context.Context, record journal.Record, state journal.TimerState, also func(*journal.Record)) error {
	err := j.saveTimer(ctx, record, func(r *journal.Record) {
		r.Timer.State, r.Timer.Ended = state, time.Now()
		if also != nil {
			also(r)
		}
	})
	if err != nil {
		return err
	}
	j.show(nil)
	line := audit.About(audit.Revert, string(state), record)
	line.Detail = j.snapshot().Timer.Cause
	j.trail.Log(ctx, line)
	return nil
}

// saveTimer changes the record unless someone has kept, extended or taken over its revert meanwhile.
func (j *job) saveTimer(ctx context.Context, seen journal.Record, change func(*journal.Record)) error {
	return j.save(ctx, func(r *journal.Record) error {
		if !r.Timer.State.Pending() || !r.Timer.Deadline.Equal(seen.Timer.Deadline) {
			return errMovedOn
		}
		change(r)
		return nil
	})
}

// checkAbsorbed refuses a change whose way back went stale while it waited for a yes: it would undo
// a value that someone has made theirs since.
func (j *job) checkAbsorbed(ctx context.Context, record journal.Record) error {
	for _, absorbed := range record.Timer.Absorbs {
		earlier, err := j.journal.Get(ctx, absorbed.ID)
		if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return err
		}
		if !earlier.InForce() {
			return &view.Problem{
				Cause: "This was to take over from an earlier timed change, which has since been kept or has ended. Nothing was changed.",
				Next:  "Ask again, and it will go back to the present value.",
			}
		}
	}
	return nil
}

// releaseAbsorbed tells the earlier timed changes that this one now holds the way back.
func (j *job) releaseAbsorbed(ctx context.Context) error {
	absorbs := j.snapshot().Timer.Absorbs
	if len(absorbs) == 0 {
		return nil
	}
	for _, absorbed := range absorbs {
		err := j.amendOther(ctx, absorbed.ID, func(r *journal.Record) error {
			switch {
			case r.Timer.State != journal.Armed && r.Timer.State != journal.Failing:
				return errMovedOn
			case absorbed.Rest != nil:
				r.Plan.Inverse = absorbed.Rest
			default:
				r.Timer.State, r.Followed = journal.Merged, true
			}
			return nil
		})
		if err != nil && !errors.Is(err, errMovedOn) {
			return err
		}
	}
	return j.save(ctx, func(r *journal.Record) error { r.Timer.Absorbs = nil; return nil })
}

// amendOther changes a record that may be another replica's. One that is gone has moved on.
func (j *job) amendOther(ctx context.Context, id string, change func(*journal.Record) error) error {
	for pause := newBackoff(5 * time.Second); ; {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		record, err := j.journal.Get(attempt, id)
		if err == nil {
			record, err = j.journal.Update(attempt, record, change)
		}
		cancel()
		switch {
		case err == nil:
			j.jobs.observe(record)
			return nil
		case errors.Is(err, errMovedOn), errors.Is(err, journal.ErrNotFound), errors.Is(err, journal.ErrUnreadable):
			return errMovedOn
		}
		if err := pause.wait(ctx); err != nil {
			return err
		}
	}
}

func (b *bot) overdueReverts() (count float64) {
	for _, record := range b.journal.Open() {
		if !record.IsFreeze() && record.Timer.State.Pending() && time.Since(record.Timer.Deadline) > overdueAfter {
			count++
		}
	}
	return count
}
