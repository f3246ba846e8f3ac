package router

import (
	"cmp"
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// searchLogs reads the logs again for each page, as no replica keeps them.
func searchLogs(ctx context.Context, c *call, r reading) (view.Message, error) {
	found, err := c.site.Actions.Logs(ctx, r.Target, actions.LogQuery{
		AllPods: true, Selector: r.Selector, Container: r.Container, Previous: r.Previous, AllContainers: r.Search.AllContainers,
		Grep: r.Search.Grep, Since: r.Search.Since, Until: r.Search.Until, Tail: r.Search.Tail,
	})
	return c.scene().LogMatches(r.Read, found, r.sharedBy), cmp.Or(err, r.checkSeen(view.PageSeen(r.Read, found)))
}

func showTop(ctx context.Context, c *call, r reading) (view.Message, error) {
	if r.SpansNamespace() {
		pods, err := c.site.Actions.PodsIn(ctx, r.Target, r.Selector)
		return c.scene().Top(r.Read, pods), err
	}
	pods, err := c.site.Actions.Pods(ctx, r.Target)
	return c.scene().Top(r.Read, pods), err
}
