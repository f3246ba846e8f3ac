package fleet

import (
	"context"
	"log/slog"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/scheduler"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
)

// addScheduler gives a cluster that has its intake a shelf of schedules, and what keeps them.
func (c *Cluster) addScheduler(shared Shared, cards scheduler.Cards, log *slog.Logger) {
	c.Schedules = shelf.New(c.client.CoreV1().ConfigMaps(c.StateNamespace), scheduler.Format(c.Name), log)
	c.Intake.Schedules = c.Schedules
	c.scheduler = &scheduler.Scheduler{
		Shelf: c.Schedules, Intake: c.Intake, People: shared.People, Cards: cards, InChannel: shared.InChannel,
		Ready: func() bool { return c.Reachable() && c.Filled() }, IsFirst: c.Peers.IsFirst,
		Clock: shared.Clock, Log: log, OnPanic: shared.OnPanic,
	}
}

// Residents looks at an operator's kind if the catalog has seen one in the namespace.
func (c intakeCluster) Residents(ctx context.Context, namespace, selector string) ([]actions.Target, []actions.Kind, error) {
	var custom []actions.Kind
	for _, entry := range c.catalog.List(catalog.Query{Namespace: namespace}) {
		if kind := entry.Target.Kind; kind.Custom() && !slices.Contains(custom, kind) {
			custom = append(custom, kind)
		}
	}
	return inspect.Residents(ctx, c.client, namespace, selector, custom)
}
