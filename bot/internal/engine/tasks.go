package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

var errStaleWayBack = problem.New(
	"This was to take over from an earlier timed change, which has since been kept or has ended. Nothing was changed.",
	"Ask again, and it will go back to the present value.")

func expire(ctx context.Context, d *driver, _ change.Record, i int) error {
	return abandon(ctx, d, i, func(r *change.Record) error { return r.Expire(d.Clock.Now()) })
}

func stop(ctx context.Context, d *driver, _ change.Record, _ int) error {
	return d.job.Save(ctx, func(r *change.Record) error { return r.Stop(change.Person{}) })
}

func giveUp(ctx context.Context, d *driver, record change.Record, i int) error {
	return fail(ctx, d, i, problem.New(strings.TrimSpace("I gave up after an hour. "+record.Steps[i].Failure.Cause), "Ask again to go on."))
}

func remind(ctx context.Context, d *driver, _ change.Record, i int) error {
	return d.job.Save(ctx, func(r *change.Record) error { return r.Remind(i, d.Clock.Now()) })
}

// begin asks the gate once more, at the moment of the write, and takes the step's turn.
func begin(ctx context.Context, d *driver, record change.Record, i int) error {
	checking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	term, err := d.Lease.Term(checking)
	if err == nil {
		err = d.Gate.MayBegin(checking, record)
	}
	if err == nil {
		err = checkAbsorbed(checking, d, record.Steps[i])
	}
	if err != nil && record.Steps[i].Retries && !problem.IsDeliberate(err) && ctx.Err() == nil {
		return d.job.Save(ctx, func(r *change.Record) error { return r.Postpone(i, d.Clock.Now(), failureOf(err)) })
	}
	if err != nil {
		return fail(ctx, d, i, err)
	}
	// Timers may have been armed, or have ended, while the step waited.
	supersedes := record.Steps[i].WouldSupersede(change.OwedIn(d.Journal.Open(), record.ID))
	if err := d.job.Save(ctx, func(r *change.Record) error { return r.Begin(i, d.Clock.Now(), supersedes) }); err != nil {
		return err
	}
	d.turn = &turn{step: i, term: term.Number}
	return nil
}

// checkAbsorbed refuses a step whose way back went stale while it waited. It would undo a value that someone has made theirs since.
func checkAbsorbed(ctx context.Context, d *driver, step change.Step) error {
	for _, absorbed := range step.Timer.Absorbs {
		earlier, err := d.Journal.Get(ctx, absorbed.ID)
		if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return err
		}
		if err != nil || absorbed.Step >= len(earlier.Steps) || !earlier.Steps[absorbed.Step].Timer.State.InForce() {
			return errStaleWayBack
		}
	}
	return nil
}

// fail ends step i with no write, for the given cause.
func fail(ctx context.Context, d *driver, i int, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err() // the cause is this job's own end, and a successor will find out more
	}
	d.job.update(func() { d.job.failure = cause })
	return abandon(ctx, d, i, func(r *change.Record) error { return r.Fail(i, failureOf(cause)) })
}

func failureOf(err error) change.Failure {
	worded := problem.From(err)
	return change.Failure{Cause: worded.Cause, Next: worded.Next}
}

func abandon(ctx context.Context, d *driver, i int, transition change.Transition) error {
	err := d.job.Save(ctx, transition)
	if err == nil {
		d.Auditor.Abandoned(ctx, d.job.current(), i)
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
				return r.Merge(earlier)
			}
			return r.Supersede(earlier, d.Clock.Now(), record.Asker)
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
