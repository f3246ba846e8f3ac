package cards

import (
	"context"
	"reflect"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
)

// askApprovers posts the request in each channel of the approvers while it waits for them, and from then on keeps it true.
func (c *cardWriter) askApprovers(ctx context.Context) error {
	for i, channel := range c.record().Approval.Channels {
		if channel.Message == "" && !channel.Refused && c.record().State() == change.Approving {
			if err := c.postRequest(ctx, channel.ID); err != nil {
				return err
			}
		}
		if channel = c.record().Approval.Channels[i]; channel.Message != "" {
			if err := c.updateRequest(ctx, channel); err != nil {
				return err
			}
		}
	}
	return nil
}

// postRequest posts a line that stays true, as [cardWriter.open] does.
func (c *cardWriter) postRequest(ctx context.Context, channel string) error {
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	record, scene := c.record(), c.Scene()
	message, err := c.Slack.Post(ctx, chat.Place{Channel: channel},
		public(card.RequestOpening(scene, record), card.WithheldRequest(scene, record, channel)))
	if failure := c.unlessPermanent(err); failure != nil {
		return failure
	}
	posted := change.ApprovalChannel{ID: channel, Message: message, Refused: err != nil}
	return c.job.Save(ctx, func(r *change.Record) error { return r.PlaceRequest(posted) })
}

func (c *cardWriter) updateRequest(ctx context.Context, channel change.ApprovalChannel) error {
	var drawn chat.Public
	draw := func() chat.Public {
		record, scene := c.record(), c.Scene()
		drawn = public(card.Request(scene, record, channel.ID), card.WithheldRequest(scene, record, channel.ID))
		return drawn
	}
	if reflect.DeepEqual(draw(), c.requests[channel.ID]) {
		return nil
	}
	_, err := c.Slack.Edit(ctx, chat.Place{Channel: channel.ID}, channel.Message, chat.Verdict, draw)
	if err = c.unlessPermanent(err); err == nil {
		c.requests[channel.ID] = drawn
	}
	return err
}
