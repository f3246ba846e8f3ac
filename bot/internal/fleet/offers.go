package fleet

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// cachedLabels returns nil for a workload that the catalog lacks.
func (c *Cluster) cachedLabels(target actions.Target) labels.Labels {
	for _, entry := range c.Catalog.Find(catalog.Query{Namespace: target.Namespace, Kinds: []actions.Kind{target.Kind}, Text: target.Name}) {
		if entry.Labels != "" {
			return entry.Labels
		}
	}
	return nil
}

// Offers reports whether anybody could use the right on the target, or with no target on anything. It does no I/O.
func (c *Cluster) Offers(right actions.Right, target actions.Target) bool {
	if (right == rights.Promote || right == actions.RightAbort) && c.Catalog.Absent(actions.IntegrationRollouts) {
		return false
	}
	// Reading needs no integration: a Rollout that is off is still known by its pods.
	byPods := rights.OnlyReads(right) && target.Kind.Can(actions.KeepsPods)
	return c.Gate.SwitchedOff(right) == nil && (byPods || c.Kube.Supports(right, target))
}
