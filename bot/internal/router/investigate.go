package router

import (
	"context"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/alert"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// Investigate is the callback ID of the message shortcut.
const Investigate = "investigate"

// investigate diagnoses what a message is about. Its text is untrusted: it only ever chooses among what the caller may see, and is
// never quoted.
func investigate(ctx context.Context, c *call) error {
	spec, _ := command.Lookup(command.Why)
	r := resolver{sites: c.sites, request: c.line.Request, spec: spec}
	unknown := r.awaitCatalogs(ctx)
	subjects := alert.Subjects(c.event.Text, func(name string) (found []actions.Target) {
		for _, at := range c.sites.admitted {
			found = append(found, resolver{spec: spec, named: actions.Target{Name: name}}.listed(at)...)
		}
		return visible(ctx, c.sites, found, itself)
	})
	switch {
	case len(subjects) == 0:
		c.out.reply(ctx, c.scene().NothingNamed(spec, slices.Compact(slices.Sorted(slices.Values(append(unknown, unlistable(c.sites)...))))))
		return nil
	case len(subjects) > 1:
		return r.choose(ctx, fmt.Sprintf("This message could be about %d things.", len(subjects)), "Which one do you mean?", subjects)
	case len(unknown) > 0:
		return r.choose(ctx, view.Unavailable(unknown), "This message may be about something there. Do you mean this one?", subjects)
	}
	c.site, c.line.Request = c.sites.named(subjects[0].Cluster), c.line.Request.At(subjects[0])
	read, _ := c.line.Request.(command.Read)
	return serveRead(ctx, c, read)
}
