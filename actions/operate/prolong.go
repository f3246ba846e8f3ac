package operate

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/silencing"
)

// Prolong moves the end of a silence that has been applied. It can be repeated. Any other change ends by its inverse, so for that there is
// nothing to write.
func (c *Cluster) Prolong(ctx context.Context, plan actions.Plan, until time.Time) error {
	silence, ok := plan.Change.Action.(actions.Silence)
	if !ok {
		return nil
	}
	if err := c.client.CheckCluster(plan.Change.Target); err != nil {
		return err
	}
	return silencing.Handler{Client: c.client}.Prolong(ctx, silence, plan, until)
}
