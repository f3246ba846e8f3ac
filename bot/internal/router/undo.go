package router

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// recreated returns, by record, the ways back of timed changes whose object was deleted and created again with their values.
func recreated(ctx context.Context, s sites) map[string][]actions.Plan {
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	ways := map[string][]actions.Plan{}
	for _, at := range s.admitted {
		for _, lost := range change.LostTimers(at.Journal.Matching(nil)) {
			inverse := lost.Inverse()
			was := inverse.Target
			query := catalog.Query{Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Namespace: was.Namespace, Text: was.Name}
			query.Kinds = []actions.Kind{was.Kind}
			for _, entry := range at.Catalog.Find(query) {
				if inverse.Target = entry.Target; entry.Target.UID == was.UID {
					continue
				}
				// An inverse is refused unless it finds the values that its change set.
				if plan, err := at.Actions.Plan(ctx, inverse); err == nil && plan.Settled == "" {
					ways[lost.Record.ID] = append(ways[lost.Record.ID], plan)
				}
			}
		}
	}
	return ways
}
