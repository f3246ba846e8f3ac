package cards

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
)

// PlaceOf returns where a record's card is.
func PlaceOf(record change.Record) chat.Place {
	return chat.Place{Channel: record.Card.Channel, Thread: record.Card.Thread, Agreed: record.Card.Shared()}
}

// Draw returns a record's card as the channel may see it.
func Draw(scene view.Scene, record change.Record) chat.Public {
	return public(card.Draw(scene, record), card.Withheld(scene, record))
}

func public(full, withheld view.Message) chat.Public {
	return chat.Public{Full: chat.Message(full), Withheld: chat.Message(withheld)}
}

// phase is as much of a record as the first words of its card depend on.
type phase struct {
	state    change.State
	progress actions.State
	timer    change.TimerState
}

// confide shows the asker a card that the channel may not see, each time that it comes to rest in another phase.
func (c *cardWriter) confide(ctx context.Context, record change.Record) {
	now := phase{record.State(), record.Main().Progress.State, record.Timer().State}
	if now == c.confided || record.InMotion() || now.state == change.Cleared {
		return
	}
	c.confided = now
	// The card's own button shows the same, so this is not owed.
	c.whisper(ctx, record, record.Card.Thread, card.Private(c.Scene(), record))
}

func (c *cardWriter) whisper(ctx context.Context, record change.Record, thread string, message view.Message) {
	if err := c.Slack.Whisper(ctx, record.Card.Channel, thread, record.Notified().ID, chat.Message(message)); err != nil {
		c.Log.Warn("cannot reach the asker", "record", record.ID, "error", err)
	}
}
