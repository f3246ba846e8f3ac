package chat

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

// channel is what Slack says of a channel.
type channel struct {
	hasBot bool
	// internal is set only if Slack says that no other company reads it, or has been invited to.
	internal bool
	name     string
}

// InChannel reports whether the bot is in a channel. It may still be kept from posting there: see [IsRestricted].
func (c *Client) InChannel(ctx context.Context, id string) (bool, error) {
	found, err := c.channel(ctx, id)
	return found.hasBot, err
}

// nameMaxAge is short because a policy may go by a channel's name, which anyone can change.
const nameMaxAge = 5 * time.Second

// InternalName returns a channel's name, or "" if another company reads it or has been invited to.
func (c *Client) InternalName(ctx context.Context, id string) (string, error) {
	found, err := c.channelWithin(ctx, id, min(nameMaxAge, c.timing.cache))
	if err != nil || !found.internal {
		return "", err
	}
	return found.name, nil
}

// ForgetChannel makes the next question about a channel go to Slack.
func (c *Client) ForgetChannel(id string) { c.channels.forget(id) }

// channel remembers for a minute only the channels that the bot is in, so an invitation works at once.
func (c *Client) channel(ctx context.Context, id string) (channel, error) {
	return c.channelWithin(ctx, id, c.timing.cache)
}

func (c *Client) channelWithin(ctx context.Context, id string, maxAge time.Duration) (channel, error) {
	found, err := c.channels.get(ctx, id, maxAge, func(ctx context.Context) (channel, error) { return c.lookUpChannel(ctx, id) })
	if err == nil && !found.hasBot {
		c.ForgetChannel(id)
	}
	return found, err
}

func (c *Client) lookUpChannel(ctx context.Context, id string) (channel, error) {
	if strings.HasPrefix(id, "D") {
		return channel{}, nil // a direct message, which the bot has no scope to look up
	}
	var info *slack.Channel
	err := c.call(ctx, lookupTries, request{
		method: "conversations.info",
		send: func(ctx context.Context, api session) (err error) {
			if info, err = api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id}); err != nil {
				return err
			}
			return required(info.ID, nil)
		},
	})
	switch {
	case hasCode(err, "channel_not_found"): // a private channel is invisible from outside
	case hasCode(err, "missing_scope") && c.readsAllChannels(ctx): // a group DM's id can start with C
	case err != nil:
		return channel{}, err
	default:
		return channel{hasBot: info.IsMember && !info.IsArchived, internal: !info.IsExtShared && !info.IsPendingExtShared, name: info.Name}, nil
	}
	return channel{}, nil
}

func (c *Client) readsAllChannels(ctx context.Context) bool {
	self, err := c.self(ctx)
	return err == nil && slices.Contains(self.Scopes, "channels:read") && slices.Contains(self.Scopes, "groups:read")
}
