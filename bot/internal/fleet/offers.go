package fleet

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Offers reports whether anybody could use the right on the target, or with no target on anything. It does no I/O.
func (c *Cluster) Offers(right actions.Right, target actions.Target) bool {
	if right == rights.Promote && c.Catalog.Absent(actions.IntegrationRollouts) {
		return false
	}
	// Reading needs no integration: a Rollout that is off is still known by its pods.
	byPods := rights.OnlyReads(right) && target.Kind.Can(actions.KeepsPods)
	return c.Gate.SwitchedOff(right) == nil && (byPods || c.Kube.Supports(right, target))
}
