package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// errSetAgain means that the value is the one that the step set, but only because someone else has set it again.
var errSetAgain = &actions.Refusal{Reason: actions.Conflict, Cause: "It was changed in between, so I take its value for someone else’s."}

// revert makes one attempt to put step i back. It writes only over the values that the step set, and not if someone is known to have
// set them again, so it is safe to try again.
func revert(ctx context.Context, d *driver, record change.Record, i int) error {
	ctx, cancel := WithGrace(ctx)
	defer cancel()
	step, now := record.Steps[i], d.Clock.Now()
	if record.IsFreeze() {
		others := change.FreezesIn(d.Journal.Open(), step.Target().Namespace, now)
		return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.RunOut(now, len(others) > 0) })
	}
	planning, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	inverse, inDoubt := *step.Plan.Inverse, step.Timer.MayHaveReverted()
	term, err := d.Lease.Term(planning)
	var plan actions.Plan
	if err == nil {
		plan, err = planRevert(planning, d, step)
	}
	var write *actions.Plan
	if err == nil && writes(plan) {
		err, write, inDoubt = d.Gate.MayWrite(d.job.current(), plan, true), &plan, false
	}
	sharesHold := func() bool {
		return step.Hold && slices.ContainsFunc(change.OwedIn(d.Journal.Open(), record.ID), func(other change.Owed) bool {
			return step.SharesHold(other.Step(), now)
		})
	}
	if sharesHold() {
		return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.ShareHold(i, now) })
	}
	if err != nil && !isFinal(err) {
		return notReverted(ctx, d, i, err, inDoubt)
	}
	if isClear, err := clearTheWayBack(ctx, d, i, inverse, write); !isClear {
		return err
	}
	if write == nil || plan.Skipped != "" {
		// What stood in the way may have been another timer, which has gone back since. Only what is found during the turn counts.
		first := plan
		plan, err = planRevert(planning, d, step)
		if willWrite := err == nil && writes(plan); willWrite != (write != nil) || willWrite && plan.Skipped != first.Skipped {
			return nil // The turn is kept for the next attempt.
		}
	}
	switch {
	case sharesHold(): // with a change that this replica had not yet heard of
		return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.ShareHold(i, now) })
	case err != nil:
		return notReverted(ctx, d, i, err, inDoubt)
	case write == nil:
		return nothingToRevert(ctx, d, step, i, plan)
	}
	d.followers.reconcile(ctx, d.job.current())
	made, err := apply(ctx, d, plan, turn{step: i, term: term.Number}, true)
	if isFinal(err) {
		// The values moved between the plan and the write, and may be back already.
		if plan, err := d.Cluster.PlanRevert(planning, inverse, step.Receipt.At); err == nil && plan.NoOp {
			return nothingToRevert(ctx, d, step, i, plan)
		}
	}
	if err != nil {
		return notReverted(ctx, d, i, err, errors.Is(err, errNotLanded) || errors.Is(err, errCannotTell))
	}
	return landRevert(ctx, d, i, made)
}

// planRevert refuses to write over values that are in place only because someone has set them again.
func planRevert(ctx context.Context, d *driver, step change.Step) (actions.Plan, error) {
	plan, err := d.Cluster.PlanRevert(ctx, *step.Plan.Inverse, step.Receipt.At)
	if err == nil && writes(plan) && step.Timer.SetAgain(plan.Authorship) {
		err = errSetAgain
	}
	return plan, err
}

// writes is false for the plan of a revert that has found the values back already, or declared by a deploy.
func writes(plan actions.Plan) bool { return !plan.NoOp && plan.Authorship.DeployedBy == "" }

// nothingToRevert ends a timer whose plan has found the values declared by a deploy, or back already.
func nothingToRevert(ctx context.Context, d *driver, step change.Step, i int, plan actions.Plan) error {
	now := d.Clock.Now()
	switch {
	case plan.Authorship.DeployedBy != "":
		return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.LeaveDeployed(i, now, plan.Authorship.DeployedBy) })
	case step.Timer.MayHaveReverted():
		// Reading back does what had to follow the write, such as giving its fields back to Helm. The plan has shown that it landed.
		reading, stop := context.WithTimeout(ctx, requestTimeout)
		defer stop()
		found, _, _ := d.Cluster.Landed(reading, *step.Timer.Revert)
		receipt := actions.Receipt{At: now, Warning: found.Warning}
		return landRevert(ctx, d, i, outcome{receipt: receipt, progress: actions.Progress{State: actions.Working}})
	}
	finding := "It was " + plan.Found + ", so there was nothing to write."
	if step.Timer.Attempts > 0 && !step.Timer.WroteBack && step.State == change.Applied {
		finding = "Someone else has put it back. " + finding
	}
	return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.Lapse(i, now, finding) })
}

// isFinal reports whether a revert was refused because the change is no longer there to be put back.
func isFinal(err error) bool {
	refusal, isRefusal := errors.AsType[*actions.Refusal](err)
	return isRefusal && (refusal.Reason == actions.Conflict || refusal.Reason == actions.Gone)
}

func landRevert(ctx context.Context, d *driver, i int, made outcome) error {
	return d.job.Save(ctx, func(r *change.Record) error { return r.LandRevert(i, made.receipt, made.progress) })
}

// notReverted leaves a value that is somebody else's, and otherwise has the revert tried again. InDoubt says that an attempt may have
// landed unseen.
func notReverted(ctx context.Context, d *driver, i int, err error, inDoubt bool) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	step, now, cause := d.job.current().Steps[i], d.Clock.Now(), problem.From(err).Cause
	if step.HasRunOut(now) {
		return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.Lapse(i, now, "") })
	}
	if isFinal(err) || step.Timer.State == change.Overtaken {
		if inDoubt {
			cause += " I lost touch during an earlier attempt to put it back, which may have landed first."
		}
		return endUnwritten(ctx, d, i, func(r *change.Record) error { return r.Leave(i, now, cause) })
	}
	d.Log.Error("cannot put a change back", "record", d.job.id, "target", step.Target().String(), "error", err)
	// If the cluster is away, so is the journal. People hear of it from memory.
	failed := func(r *change.Record) error { return r.FailRevert(i, now, step.Timer.Attempts+1, cause, inDoubt) }
	d.job.update(func() { d.job.unsaved = failed })
	defer d.job.update(func() { d.job.unsaved = nil })
	return endUnwritten(ctx, d, i, failed)
}

// endUnwritten stores and audits an attempt that made no write.
func endUnwritten(ctx context.Context, d *driver, i int, transition change.Transition) error {
	err := d.job.Save(ctx, transition)
	if err == nil {
		d.Auditor.NotReverted(ctx, d.job.current(), i)
	}
	return err
}
