package cards

import (
	"cmp"
	"context"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
)

// ShowSchedule makes a schedule's card true. An error is worth another try.
func (p *Painter) ShowSchedule(ctx context.Context, s schedule.Schedule) error {
	if s.Card.Message == "" {
		return nil
	}
	at := chat.Place{Channel: s.Card.Channel, Thread: s.Card.Thread, Agreed: s.Card.Shared}
	_, err := p.Slack.Edit(ctx, at, s.Card.Message, chat.Verdict, func() chat.Public {
		return public(card.Schedule(p.Scene(), s), card.WithheldSchedule(p.Scene(), s))
	})
	return p.unlessRefused(s, err)
}

// RemindOfEnd tells a schedule's creator, in its thread, that it is about to run out.
func (p *Painter) RemindOfEnd(ctx context.Context, s schedule.Schedule) error {
	under := chat.Place{Channel: s.Card.Channel, Thread: cmp.Or(s.Card.Thread, s.Card.Message), Agreed: s.Card.Shared}
	_, err := p.Slack.PostAside(ctx, under, public(card.ScheduleReminder(p.Scene(), s), card.WithheldScheduleReminder(p.Scene(), s)))
	return p.unlessRefused(s, err)
}

func (p *Painter) unlessRefused(s schedule.Schedule, err error) error {
	if chat.IsPermanent(err) {
		p.Log.Error("Slack refuses a schedule's card", "schedule", s.ID, "error", err)
		return nil
	}
	return err
}
