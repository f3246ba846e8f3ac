package router

import (
	"context"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/cards"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// reveal shows a withheld card to someone who may see its record, or approve it.
func reveal(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if !c.site.who.SeesRecord(record) {
		if _, err := c.authorize(ctx, access.Answer{Record: record}); err != nil || len(record.Approval.Approvers) == 0 {
			return access.ErrHidden
		}
	}
	c.out.reply(ctx, c.router.Fleet.Scene(c.site.Cluster).PrivateCard(record))
	return nil
}

// shareCard is someone's yes to showing a change, and all its later news, in a channel that another company reads.
func shareCard(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if !c.site.who.SeesRecord(record) {
		return access.ErrHidden
	}
	err := amend(ctx, c, record, audit.Request, "shared", func(r *change.Record) error {
		err := r.Share(c.person.Signature())
		record = r.Clone()
		return err
	})
	// The owner of a record redraws its card only until it is over.
	if err != nil || !record.Over() || record.Card.Successor != "" {
		return err
	}
	render := func() chat.Public { return cards.Draw(c.router.Fleet.Scene(c.site.Cluster), record) }
	if _, err := c.router.Slack.Edit(ctx, cards.PlaceOf(record), record.Card.Message, chat.Verdict, render); err != nil {
		return &problem.Problem{Cause: "Slack did not take the card.", Next: "Try again in a moment.", Fault: err}
	}
	return nil
}
