package router

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/cards"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

var errNotAsSeen = errors.New("the answer is not the one that the person saw")

// share answers a read in the channel. Where another company reads along, it asks first.
func share(ctx context.Context, c *call, read command.Read) error {
	to := chat.Place{Channel: c.out.place.Channel, Thread: c.out.place.Thread, Agreed: read.Warned}
	c.router.Slack.ForgetChannel(to.Channel) // Sharing is rare enough to ask Slack each time.
	switch withheld, err := c.router.Slack.Withholds(ctx, to); {
	case err != nil:
		return problem.Slack(err)
	case withheld:
		c.out.reply(ctx, report.ShareWarning(c.scene(), read))
		return nil
	}
	message, err := answer(ctx, c, reading{Read: read, sharedBy: c.person.Signature().Name})
	if errors.Is(err, errNotAsSeen) {
		return askAgain(ctx, c, read)
	}
	if err != nil {
		return err
	}
	// A listing has no cluster of its own, and nothing to audit.
	if c.site != nil {
		if _, err := c.authorize(ctx, access.Read{Verb: read.Verb, Target: read.Target, Shared: true}); err != nil {
			return err
		}
	}
	posted, err := c.router.Slack.Post(ctx, to, chat.Public{Full: chat.Message(message)})
	if err == nil && read.Verb == command.Why {
		noteThread(ctx, c, cmp.Or(to.Thread, posted), read)
	}
	switch {
	case chat.IsRestricted(err):
		read.Share, read.Seen = false, command.Seen{}
		restricted := problem.New("This channel does not let me post, so I shared nothing.", "Its manager can allow that.")
		restricted.Buttons = []problem.Button{{Label: "Show only me", Request: read}}
		return restricted
	case err != nil:
		return problem.Slack(err)
	case c.out.canRedraw():
		c.out.redraw(ctx, c.scene().ShortMessage("Shared with the channel."))
	}
	return nil
}

// checkSeen keeps an answer from the channel unless it quotes what the person saw. A diagnosis can be asked for in public, unseen.
func (r reading) checkSeen(now command.Seen) error {
	if r.sharedBy == "" || r.Seen.Digest == now.Digest && now.Digest != "" || r.Verb == command.Why && r.Seen.Digest == "" {
		return nil
	}
	return errNotAsSeen
}

// askAgain shows the person the answer as it is now, with its own Share button.
func askAgain(ctx context.Context, c *call, read command.Read) error {
	read.Share, read.Warned, read.Seen = false, false, command.Seen{}
	if read.Search != nil {
		read.Search = new(*read.Search)
		read.Search.Until, read.Page = time.Time{}, 0
	}
	fresh, err := answer(ctx, c, reading{Read: read})
	if err == nil {
		c.out.redraw(ctx, report.NotAsSeen(fresh))
	}
	return err
}

// reveal shows a withheld card to someone who may see its record, or approve it.
func reveal(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if !c.site.who.SeesRecord(record) {
		if _, err := c.authorize(ctx, access.Answer{Record: record}); err != nil || len(record.Approval.Approvers) == 0 {
			return access.ErrHidden
		}
	}
	if scene, here := c.router.Fleet.Scene(c.site.Cluster), c.out.place.Channel; record.Approval.AsksIn(here) {
		c.out.reply(ctx, card.Request(scene, record, here))
	} else {
		c.out.reply(ctx, card.Private(scene, record))
	}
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
	// A record's replica redraws its card only until it is over.
	if err != nil || !record.Over() || record.Card.Successor != "" {
		return err
	}
	render := func() chat.Public { return cards.Draw(c.router.Fleet.Scene(c.site.Cluster), record) }
	if _, err := c.router.Slack.Edit(ctx, cards.PlaceOf(record), record.Card.Message, chat.Verdict, render); err != nil {
		return &problem.Problem{Cause: "Slack did not take the card.", Next: "Try again in a moment.", Fault: err}
	}
	return nil
}
