package operate

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/removal"
)

// PlanDrain plans a change whose action is a [actions.Drain] as ordinary steps, to be applied in order: an [actions.Cordon], an
// [actions.Evict] for each pod that can go, and the Drain itself. An eviction that a budget refuses has [actions.CodeBudget], and should be
// tried again. The outline says how many go, what stays and why. It writes nothing.
func (c *Cluster) PlanDrain(
	ctx context.Context, change actions.Change, reach actions.Reach,
) (outline actions.Plan, steps []actions.Plan, err error) {
	return removal.PlanDrain(ctx, c.client, c.Plan, change, reach)
}
