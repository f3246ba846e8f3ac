package access

import (
	"context"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// TakeOver asks to get a change's news in place of its asker. That is for someone who could end it from its card, so their grants in the
// card's channel count as well as their sight here.
type TakeOver struct{ Record change.Record }

func (t TakeOver) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	if !who.SeesRecord(t.Record) {
		return Decision{}, ErrHidden
	}
	if channel := t.Record.Card.Channel; channel != who.Channel {
		person, err := g.config.People.Identify(ctx, who.User, channel)
		if err != nil {
			return Decision{}, err
		}
		if who, err = g.Admit(ctx, person); err != nil {
			return Decision{}, err
		}
	}
	return Halt(t).authorize(ctx, g, who)
}
