package engine

import (
	"context"
	"errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

var errWayBackMoved = &actions.Refusal{Reason: actions.Conflict, Cause: errStaleWayBack.Cause, Next: errStaleWayBack.Next}

// leaveOut ends a park's step that was not written, and lets the others go on.
//
// A count that has moved since the plan, as an autoscaler's does while people confirm, is no reason to leave a workload running: what
// they agreed to was zero. It is planned again, so that it returns to the count that it really had.
func leaveOut(ctx context.Context, d *driver, step change.Step, i int, cause error) error {
	if refusal, refused := errors.AsType[*actions.Refusal](cause); refused && refusal.Reason == actions.Conflict && !step.Hold {
		planning, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		plan, err := d.Cluster.Plan(planning, step.Plan.Change.Again())
		hasItsHolds := len(plan.Holds()) <= len(step.Plan.Holds())
		plan.Hold, plan.MoreHolds = step.Plan.Hold, step.Plan.MoreHolds
		moved := err == nil && !plan.Change.Fields().Equal(step.Plan.Change.Fields())
		if plan = plan.UnderHold(); moved && plan.Inverse != nil && hasItsHolds && !plan.Contested {
			return d.job.Save(ctx, func(r *change.Record) error { return r.PlanAgain(i, d.Clock.Now(), change.Brief(plan)) })
		}
	}
	if ctx.Err() != nil {
		return ctx.Err() // the cause is this job's own end, and a successor will find out more
	}
	return abandon(ctx, d, i, func(r *change.Record) error { return r.LeaveOut(i, d.Clock.Now(), failureOf(cause)) })
}
