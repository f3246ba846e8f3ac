package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// readNamespace serves a read of a whole namespace: the one that was named, or the only one that could be meant. Otherwise it asks.
func readNamespace(ctx context.Context, c *call, read command.Read) error {
	var could []actions.Target
	for _, at := range c.sites.admitted {
		namespaces := at.who.Namespaces()
		if only, ok := onlyNamespace(at, read.Target.Namespace); ok {
			namespaces = []string{only}
		}
		for _, namespace := range slices.Sorted(slices.Values(namespaces)) {
			if at.who.Sees(namespace) {
				could = append(could, actions.Target{Cluster: at.Name, Namespace: namespace})
			}
		}
	}
	question := problem.New("That could be in several namespaces.", "Which one do you mean?")
	switch {
	case len(c.sites.silent) > 0:
		question = problem.New(view.Unavailable(c.sites.silent), "Name the cluster, or try again in a moment.")
	case len(could) == 0:
		return access.ErrHidden
	case len(could) == 1:
		read.Target = could[0]
		c.site, c.line.Request = c.sites.named(read.Target.Cluster), read
		return serveRead(ctx, c, read)
	}
	for _, target := range could {
		question.Choices = append(question.Choices, read.At(target))
	}
	return question
}
