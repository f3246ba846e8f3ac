package access

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Watch asks that the caller's channel hear of a workload or, with no name, of a namespace. It is asked when a watch is made, ended or
// muted, and again for each workload whenever there is something to post. A card is a diagnosis, so it takes what "why" takes.
type Watch struct{ Target actions.Target }

func (w Watch) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	if err := checkRight(who, rights.Watch, w.Target); err != nil {
		return Decision{}, err
	}
	return Read{Verb: command.Why, Target: w.Target}.authorize(ctx, g, who)
}
