package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

func expire(ctx context.Context, d *driver, _ change.Record, i int) error {
	return abandon(ctx, d, i, func(r *change.Record) error { return r.Expire(d.Clock.Now()) })
}

func stop(ctx context.Context, d *driver, _ change.Record, _ int) error {
	return d.job.Save(ctx, func(r *change.Record) error { return r.Stop(d.Clock.Now(), change.Person{}) })
}

func giveUp(ctx context.Context, d *driver, record change.Record, i int) error {
	if record.IsPark() {
		return leaveOut(ctx, d, record.Steps[i], i, errNoTurn)
	}
	if record.Steps[i].WaitsFor != nil {
		return fail(ctx, d, i, errNoTurn)
	}
	return fail(ctx, d, i, problem.New(strings.TrimSpace("I gave up after an hour. "+record.Steps[i].Failure.Cause), "Ask again to go on."))
}

func interrupt(ctx context.Context, d *driver, _ change.Record, _ int) error {
	return d.job.Save(ctx, (*change.Record).Interrupt)
}

func remind(ctx context.Context, d *driver, _ change.Record, i int) error {
	return d.job.Save(ctx, func(r *change.Record) error { return r.Remind(i, d.Clock.Now()) })
}

// begin asks the gate once more, at the moment of the write, and takes the step's turn.
func begin(ctx context.Context, d *driver, record change.Record, i int) error {
	checking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	term, err := d.Lease.Term(checking)
	if step := record.Steps[i]; err == nil && step.Plan.NoOp && len(step.Supersedes) > 0 {
		// What was so already by a timer may be so no longer, as when a timed cordon has ended while a drain waited for its yes.
		var plan actions.Plan
		if plan, err = d.Cluster.Plan(checking, step.Plan.Change); err == nil && !plan.NoOp {
			return d.job.Save(ctx, func(r *change.Record) error { return r.Replan(i, plan) })
		}
	}
	if err == nil {
		err = d.Gate.MayBegin(checking, record)
	}
	if err != nil && record.Steps[i].Retries && !problem.IsExpected(err) && ctx.Err() == nil {
		return d.job.Save(ctx, func(r *change.Record) error { return r.Postpone(i, d.Clock.Now(), failureOf(err)) })
	}
	if err != nil {
		return fail(ctx, d, i, err)
	}
	if err := d.job.Save(ctx, func(r *change.Record) error { return r.Begin(i, d.Clock.Now()) }); err != nil {
		return err
	}
	d.turn = &turn{step: i, term: term.Number}
	return nil
}

// fail ends step i with no write, for the given cause.
func fail(ctx context.Context, d *driver, i int, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err() // the cause is this job's own end, and a successor will find out more
	}
	d.job.update(func() { d.job.failure = cause })
	return abandon(ctx, d, i, func(r *change.Record) error { return r.Fail(i, d.Clock.Now(), failureOf(cause)) })
}

func failureOf(err error) change.Failure {
	worded := problem.From(err)
	return change.Failure{Cause: worded.Cause, Next: worded.Next}
}

func abandon(ctx context.Context, d *driver, i int, transition change.Transition) error {
	err := d.job.Save(ctx, transition)
	if err == nil {
		d.Auditor.NotApplied(ctx, d.job.current(), i)
	}
	return err
}

// handOver tells the earlier timers that step i has taken their fields.
func handOver(ctx context.Context, d *driver, record change.Record, i int) error {
	ctx, cancel := WithGrace(ctx)
	defer cancel()
	step := record.Steps[i]
	for n, earlier := range slices.Concat(step.Timer.Absorbs, step.Supersedes) {
		_, err := d.job.AmendOther(ctx, earlier.ID, func(r *change.Record) error {
			if n < len(step.Timer.Absorbs) {
				return r.Merge(earlier.Step, step.Plan.Change.Fields(), d.Clock.Now())
			}
			return r.Supersede(earlier.Step, step.Plan.Reached(step.Receipt), d.Clock.Now(), record.Asker)
		})
		if err != nil && !errors.Is(err, change.ErrMovedOn) {
			return err
		}
	}
	return d.job.Save(ctx, func(r *change.Record) error { return r.HandOver(i) })
}

// announce leaves the trail of step i's latest write. The record notes that afterwards, so a replica that dies in between costs a
// repeated line, never a missing one.
func announce(ctx context.Context, d *driver, record change.Record, i int) error {
	ctx, cancel := WithGrace(ctx)
	defer cancel()
	auditing, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	d.Auditor.Wrote(auditing, record, i)
	return d.job.Save(ctx, func(r *change.Record) error { return r.Announce(i) })
}
