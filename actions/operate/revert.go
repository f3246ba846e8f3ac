package operate

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// PlanRevert is Plan for the inverse of a timed change that was written at the given time. It leaves out the fields whose timed value a
// deploy has declared since. If that is all of them, the plan's Authorship names the tool, and it must not be applied.
func (c *Cluster) PlanRevert(ctx context.Context, inverse actions.Change, written time.Time) (actions.Plan, error) {
	ctx = kube.ForRevert(ctx)
	plan, err := c.Plan(ctx, inverse)
	if err != nil || len(ownership.FieldsWritten(plan)) == 0 {
		return plan, err
	}
	object, err := c.client.GetObject(ctx, plan.Change.Target)
	if err != nil {
		return actions.Plan{}, kube.Explain(err, plan.Change.Target)
	}
	fields := plan.Change.Fields()
	declared, tool := kube.DeclaredSince(object, plan.Change.Target.Kind, fields, func(field actions.Field) actions.Values {
		return field.From
	}, written)
	rest := inverse.Without(declared)
	switch {
	case len(declared) == 0:
	case len(declared) == len(fields) || rest == nil:
		plan.Authorship.DeployedBy = tool
	default:
		plan, err = c.Plan(ctx, *rest)
		plan.Skipped = "The values that " + tool + " has deployed since stay as they are."
	}
	return plan, err
}
