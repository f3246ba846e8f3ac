package engine

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/internal/backoff"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const (
	// landingTimeout is how long after a lost reply the write itself may still turn up.
	landingTimeout = 3 * time.Second
	// blindTimeout is how long a read-back goes on while the cluster answers, and refuses it. It outlasts the refusals of an API server
	// that has just started.
	blindTimeout = 2 * listwatch.RefusalGrace
	// silenceTimeout ends a write in stages that has reported nothing for so long. Each of its requests has a timeout of its own.
	silenceTimeout = 15 * time.Minute
)

var errNotLanded = problem.New(
	"I lost touch during the write, and the cluster does not show it now. It was not made, or has been changed since.",
	"I never repeat a write by myself. Look at how things stand, then ask again.")

var errCannotTell = problem.New(
	"I lost touch during the write, and Kubernetes does not let me look, so I cannot tell whether it was made.",
	"I never repeat a write by myself. Look at how things stand with kubectl.")

// outcome is a write that is in the cluster.
type outcome struct {
	receipt actions.Receipt
	// progress is what the write last reported, which its follower goes on from.
	progress actions.Progress
	// inferred is set if no reply said so, and the value may be somebody else's.
	inferred bool
}

// write makes step i's write if it is this job's to make, and otherwise finds out whether it was made.
func write(ctx context.Context, d *driver, record change.Record, i int) error {
	step, own := record.Steps[i], d.turn
	d.turn = nil
	if own == nil || own.step != i {
		made, err := readBack(ctx, d, step.Plan, step.Receipt.At)
		if err == nil && record.WrittenByAnother(i, d.Journal.All()) {
			err = errNotLanded
		}
		return conclude(ctx, d, step, i, made, err)
	}
	ctx, cancel := WithGrace(d.replica)
	defer cancel()
	if isClear, err := clearTheWay(ctx, d, record, i); !isClear {
		return err
	}
	made, err := apply(ctx, d, step.Plan, *own, false)
	saveErr := conclude(ctx, d, step, i, made, err)
	if err == nil && errors.Is(saveErr, errTakenOver) {
		landLate(ctx, d, record, i, made)
	}
	return saveErr
}

// conclude stores what became of step i's write.
func conclude(ctx context.Context, d *driver, step change.Step, i int, made outcome, err error) error {
	switch {
	case errors.Is(err, errCannotTell):
		return abandon(ctx, d, i, func(r *change.Record) error {
			return r.LoseSight(i, d.Clock.Now(), change.Failure{Cause: problem.From(err).Cause, Next: errCannotTell.Next})
		})
	case err != nil:
		return refused(ctx, d, step, i, err)
	}
	return d.job.Save(ctx, func(r *change.Record) error { return r.Land(i, made.receipt, made.progress) })
}

// refused ends a step that was not written, or gives it another turn if it waits for room.
func refused(ctx context.Context, d *driver, step change.Step, i int, cause error) error {
	refusal, isRefusal := errors.AsType[*actions.Refusal](cause)
	switch {
	case d.job.current().IsPark():
		return leaveOut(ctx, d, step, i, cause)
	case !step.Retries:
	case errors.Is(cause, errNotLanded):
		// Such a write names its target's UID, so a second one cannot do more than the first.
		return d.job.Save(ctx, func(r *change.Record) error { return r.Postpone(i, d.Clock.Now(), step.Failure) })
	case !isRefusal:
	case refusal.Code == actions.CodeBudget || refusal.Reason == actions.Busy:
		return d.job.Save(ctx, func(r *change.Record) error { return r.Postpone(i, d.Clock.Now(), failureOf(cause)) })
	case refusal.Reason == actions.Gone && i > 0:
		return abandon(ctx, d, i, func(r *change.Record) error { return r.PassOver(i, failureOf(cause)) })
	// Kubernetes has refused this one pod. A freeze or an uncordon is the bot's own refusal, and ends the drain.
	case errors.As(refusal.Err, new(apierrors.APIStatus)) && refusal.Reason != actions.Conflict && i > 0:
		return abandon(ctx, d, i, func(r *change.Record) error { return r.FailAlone(i, d.Clock.Now(), failureOf(cause)) })
	}
	return fail(ctx, d, i, cause)
}

// landLate takes back a record whose write landed after a successor had given it up for lost.
func landLate(ctx context.Context, d *driver, record change.Record, i int, made outcome) {
	if made.inferred && record.WrittenByAnother(i, d.Journal.All()) {
		return // the person asked again, and what was found is that change
	}
	_, err := d.job.AmendOther(ctx, record.ID, func(r *change.Record) error { return r.LandLate(i, d.Replica, made.receipt, made.progress) })
	if err == nil {
		d.Log.Warn("a write landed after its record was taken over; taking the record back", "record", record.ID)
	}
}

// apply sends a plan once. An error means that the cluster does not have the change, or that ctx ended.
func apply(ctx context.Context, d *driver, plan actions.Plan, own turn, isRevert bool) (outcome, error) {
	writing, cancel := context.WithCancel(withPermit(ctx, func(ctx context.Context) (time.Duration, error) {
		return permit(ctx, d, plan, own, isRevert)
	}))
	defer cancel()
	watchdog := time.AfterFunc(silenceTimeout, cancel)
	defer watchdog.Stop()

	began, last := d.Clock.Now(), actions.Progress{State: actions.Working}
	receipt, err := d.Cluster.Apply(writing, plan, func(progress actions.Progress) {
		watchdog.Reset(silenceTimeout)
		last = progress
		d.job.show(own.step, progress)
	})
	if _, isRefusal := errors.AsType[*actions.Refusal](err); err == nil || isRefusal {
		receipt.At = began
		return outcome{receipt: receipt, progress: last}, err
	}
	d.Log.Warn("the outcome of a write is unknown; reading back", "record", d.job.id, "error", err)
	made, err := readBack(ctx, d, plan, began)
	made.progress = last
	return made, err
}

// permit returns how long one request of a write may take, or why it must not be sent.
func permit(ctx context.Context, d *driver, plan actions.Plan, own turn, isRevert bool) (time.Duration, error) {
	if err := d.Gate.MayWrite(d.job.current(), plan, isRevert); err != nil {
		worded := problem.From(err)
		return 0, &actions.Refusal{Reason: actions.Forbidden, Cause: worded.Cause, Next: worded.Next, Err: err}
	}
	term, err := d.Lease.Term(ctx)
	if err != nil || term.Number != own.term || d.job.current().Replica != d.Replica {
		return 0, &actions.Refusal{
			Reason: actions.Busy, Err: err,
			Cause: "I lost touch with the cluster for so long that another replica may have taken this over, so I did not write.",
			Next:  "Look at how things stand, then ask again.",
		}
	}
	return term.Left, nil
}

// readBack finds out whether a plan's write is in the cluster. It waits for an API server that is away for as long as that takes.
func readBack(ctx context.Context, d *driver, plan actions.Plan, began time.Time) (outcome, error) {
	var firstMiss, blindSince time.Time
	for pause := backoff.New(50*time.Millisecond, 2*time.Second); ; {
		reading, cancel := context.WithTimeout(ctx, requestTimeout)
		receipt, landed, err := d.Cluster.Landed(reading, plan)
		// The lease tells a cluster that is away from one that fails only this read.
		_, away := d.Lease.Term(reading)
		cancel()
		if err == nil || away != nil || blindSince.IsZero() {
			blindSince = d.Clock.Now()
		}
		refusal, isRefusal := errors.AsType[*actions.Refusal](err)
		switch {
		case landed:
			receipt.At = began
			return outcome{receipt: receipt, progress: actions.Progress{State: actions.Working}, inferred: true}, nil
		case isRefusal && refusal.Reason == actions.Gone:
			return outcome{}, errNotLanded
		case d.Clock.Since(blindSince) > blindTimeout:
			d.Log.Error("cannot read a write back", "record", d.job.id, "error", err)
			return outcome{}, errCannotTell
		case err != nil:
		case firstMiss.IsZero():
			firstMiss = d.Clock.Now()
		case d.Clock.Since(firstMiss) > landingTimeout:
			return outcome{}, errNotLanded
		}
		if err := pause.Wait(ctx); err != nil {
			return outcome{}, err
		}
	}
}
