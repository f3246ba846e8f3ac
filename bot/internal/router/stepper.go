package router

import (
	"context"
	"sync"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// stepInView serves a tap on a stepper in a private view, which is inert while the write is in flight and then shows the new count.
func stepInView(ctx context.Context, c *call, write command.Write) error {
	viewer, from := *c, *write.From
	if from.Target.Cluster == "" && command.IsListing(from) && c.router.Fleet.Several() {
		known, _ := knownClusters(c) // the tap's own cluster is one
		viewer.site = nil
		viewer.sites, _ = enter(ctx, c.person, known) // a view that cannot be drawn stays as it is
	} else if from.Target.Cluster != "" {
		from.Target.Cluster = c.site.Name
	}
	draw := func(stepping view.Stepping) {
		if !c.out.canRedraw() {
			return
		}
		if message, err := answer(ctx, &viewer, reading{Read: from, stepping: stepping}); err == nil {
			c.out.redraw(ctx, message)
		}
	}
	var inert sync.WaitGroup
	inert.Go(func() {
		defer c.contain()
		draw(view.Stepping{Change: write.Change})
	})
	record, err := submit(ctx, c, intake.Stepper{Change: write.Change, Message: c.event.Message}, write.Terms)
	inert.Wait()
	if len(record.Steps) > 0 && record.State() == change.Applied {
		draw(view.Stepping{Change: write.Change, Done: true})
	} else {
		draw(view.Stepping{})
	}
	return err
}
