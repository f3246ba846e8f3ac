package fleet

import (
	"context"
	"log/slog"
	"sync"

	"github.com/deckhand-bot/deckhand/bot/internal/lookout"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// addLookout gives a cluster that has its gate and its journal the shelves of its watches, and what carries those out.
func (c *Cluster) addLookout(fleet *Fleet, shared Shared, log *slog.Logger) {
	configMaps := c.client.CoreV1().ConfigMaps(c.StateNamespace)
	c.Lookout = &lookout.Lookout{
		Replica: shared.Replica, Namespaces: c.Namespaces,
		Watches: shelf.New(configMaps, lookout.WatchFormat, log), Boards: shelf.New(configMaps, lookout.BoardFormat, log),
		Kube: c.Kube, Catalog: c.Catalog, Why: c.Why, Journal: c.Journal, Threads: c.Threads, People: shared.People, Gate: c.Gate,
		Ready: func() bool { return c.Reachable() && c.Filled() }, IsFirst: c.Peers.IsFirst, Outage: c.Outage,
		Slack: shared.Slack, Scene: func() view.Scene { return fleet.Scene(c) }, Clock: shared.Clock, Log: log, OnPanic: shared.OnPanic,
	}
}

// runLookout returns once ctx has ended and the lookout has finished what it was posting.
func (c *Cluster) runLookout(ctx context.Context) {
	var group sync.WaitGroup
	group.Go(func() { c.Lookout.Watches.Run(ctx, c.limiter) })
	group.Go(func() { c.Lookout.Boards.Run(ctx, c.limiter) })
	c.Lookout.Run(ctx)
	group.Wait()
}
