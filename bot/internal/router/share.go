package router

import (
	"context"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// share answers a read in the channel. Where another company reads along, it asks first.
func share(ctx context.Context, c *call, read command.Read) error {
	if !read.Warned {
		shared, err := c.router.Slack.IsShared(ctx, c.out.place.Channel)
		if err != nil {
			return problem.Slack(err)
		}
		if shared {
			c.out.reply(ctx, c.scene().ShareWarning(read))
			return nil
		}
	}
	message, err := answer(ctx, c, reading{Read: read, sharedBy: c.person.Signature().Name})
	if err != nil {
		return err
	}
	_, err = c.router.Slack.Post(ctx, c.out.place.Channel, c.out.place.Thread, chat.Message(message))
	switch {
	case chat.IsRestricted(err):
		read.Share = false
		restricted := problem.New("This channel does not let me post, so I shared nothing.", "Its manager can allow that.")
		restricted.Buttons = []problem.Button{{Label: "Show only me", Request: read}}
		return restricted
	case err != nil:
		return problem.Slack(err)
	case c.out.canRedraw():
		c.out.redraw(ctx, c.scene().Say("Shared with the channel."))
	}
	return nil
}
