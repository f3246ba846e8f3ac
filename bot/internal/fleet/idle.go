package fleet

import (
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// FindsIdle reports whether the catalog has the step's target paused or at zero, as the step left it.
func (c *Cluster) FindsIdle(step change.Step) bool {
	target, left := step.Target(), step.Idleness()
	for _, entry := range c.Catalog.Find(catalog.Query{Namespace: target.Namespace, Text: target.Name}) {
		if entry.Target.UID == target.UID {
			return left == change.LeftPaused && entry.Paused || left == change.LeftAtZero && entry.Replicas == 0
		}
	}
	return false
}

// mayBeIdle is [Cluster.FindsIdle], but also true while the catalog cannot tell.
func (c *Cluster) mayBeIdle(step change.Step) bool {
	unknown := c.Catalog.Unavailable(func(namespace string) bool { return namespace == step.Target().Namespace || namespace == "*" })
	return !c.Catalog.Ready() || len(unknown) > 0 || c.FindsIdle(step)
}
