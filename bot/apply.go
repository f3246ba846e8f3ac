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

// lateLanding is how long after a lost reply the write itself may still turn up.
const lateLanding = 3 * time.Second

var errNotLanded = &view.Problem{
	Cause: "I lost touch during the write, and the cluster does not show it now. It was not made, or has been changed since.",
	Next:  "I never repeat a write by myself. Look at how things stand, then ask again.",
}

func (j *job) awaitAnswer(ctx context.Context, record journal.Record) error {
	if time.Now().Before(record.Expires) {
		return j.awaitMove(ctx, record.Expires)
	}
	return j.abandon(ctx, record, journal.Expired, nil)
}

// begin checks everyone's rights once more, at the moment of the write.
func (j *job) begin(ctx context.Context, record journal.Record) error {
	// A yes that was given in time stays good for as long as a takeover lasts, and no longer.
	if time.Since(record.Expires) > time.Minute {
		return j.abandon(ctx, record, journal.Expired, nil)
	}
	checking, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := j.clearance(checking, record)
	if err == nil {
		err = j.checkAbsorbed(checking, record)
	}
	if err != nil {
		return j.abandon(ctx, record, journal.Failed, err)
	}
	err = j.save(ctx, func(r *journal.Record) error {
		if r.State != journal.Cleared && r.State != journal.Applying {
			return errMovedOn
		}
		r.State, r.Receipt = journal.Applying, actions.Receipt{At: time.Now()}
		return nil
	})
	j.mayApply = err == nil
	return err
}

// apply makes the write if it is this job's to make, and otherwise finds out whether it was made.
func (j *job) apply(ctx context.Context, record journal.Record) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var receipt actions.Receipt
	var err error
	if j.mayApply {
		j.mayApply = false
		receipt, err = j.write(ctx, record.Plan)
	} else {
		receipt, err = j.readBack(ctx, record.Plan, record.Receipt.At)
	}
	if err != nil {
		return j.abandon(ctx, record, journal.Failed, err)
	}
	progress := j.progressSoFar()
	err = j.save(ctx, func(r *journal.Record) error {
		r.State, r.Receipt, r.Progress = journal.Applied, receipt, progress
		if r.Timer.For > 0 && r.Timer.State == "" {
			r.Timer.State, r.Timer.Deadline = journal.Armed, receipt.At.Add(r.Timer.For)
		}
		return nil
	})
	j.show(nil)
	return err
}

// progressSoFar is what a write in stages last reported, which its follower goes on from.
func (j *job) progressSoFar() actions.Progress {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.live == nil {
		return actions.Progress{State: actions.Working}
	}
	return *j.live
}

// write applies a plan once. An error means that the cluster does not hold the change, or that ctx ended.
func (j *job) write(ctx context.Context, plan actions.Plan) (actions.Receipt, error) {
	// A write in stages shows life by reporting. Silence for this long means a hung request.
	const firstSilence, laterSilence = callTimeout, 15 * time.Minute
	writing, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(firstSilence, cancel)
	defer watchdog.Stop()

	began := time.Now()
	j.show(nil)
	receipt, err := j.cluster.Apply(writing, plan, func(progress actions.Progress) {
		watchdog.Reset(laterSilence)
		j.show(&progress)
	})
	if _, refused := errors.AsType[*actions.Refusal](err); err == nil || refused {
		return receipt, err
	}
	j.log.Warn("the outcome of a write is unknown; reading back", "record", j.id, "error", err)
	return j.readBack(ctx, plan, began)
}

// readBack waits for the API server for as long as it takes.
func (j *job) readBack(ctx context.Context, plan actions.Plan, began time.Time) (actions.Receipt, error) {
	var firstMiss time.Time
	for pause := newBackoff(2 * time.Second); ; {
		reading, cancel := context.WithTimeout(ctx, callTimeout)
		receipt, landed, err := j.cluster.Landed(reading, plan)
		cancel()
		refusal, refused := errors.AsType[*actions.Refusal](err)
		switch {
		case landed:
			receipt.At = began
			return receipt, nil
		case refused && refusal.Reason == actions.Gone:
			return receipt, errNotLanded
		case err != nil:
			// Even a refusal passes: an API server that has just started forbids everything.
		case firstMiss.IsZero():
			firstMiss = time.Now()
		case time.Since(firstMiss) > lateLanding:
			return receipt, errNotLanded
		}
		if err := pause.wait(ctx); err != nil {
			return receipt, err
		}
	}
}

// abandon ends a change that made no write, unless its record has moved on meanwhile.
func (j *job) abandon(ctx context.Context, record journal.Record, ending journal.State, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err() // the cause is our own stopping, and a successor will find out more
	}
	var failure journal.Failure
	if cause != nil {
		problem := view.Explain(cause)
		failure = journal.Failure{Cause: problem.Cause, Next: problem.Next}
	}
	j.mu.Lock()
	j.refusal = cause
	j.mu.Unlock()
	err := j.save(ctx, func(r *journal.Record) error {
		if r.State != record.State && r.State != ending {
			return errMovedOn
		}
		r.State, r.Failure = ending, failure
		return nil
	})
	if err == nil {
		line := audit.About(audit.Result, string(ending), record)
		line.Detail = failure.Cause
		j.trail.Log(ctx, line)
		j.metrics.actions.WithLabelValues(line.Action, line.Outcome).Inc()
	}
	return err
}
