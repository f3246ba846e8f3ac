package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/slack-go/slack"
)

var errNotInChannel = errors.New("the bot is not in the channel")

// InChannel reports whether the bot is in a channel. It may still be kept from posting there: see [IsRestricted].
// Only a yes is kept, for a minute, so an invitation works at once.
func (c *Client) InChannel(ctx context.Context, channel string) (bool, error) {
	_, err := c.channels.get(ctx, channel, c.timing.cache, func(ctx context.Context) (struct{}, error) {
		_, err := c.ownChannel(ctx, channel)
		return struct{}{}, err
	})
	if errors.Is(err, errNotInChannel) {
		return false, nil
	}
	return err == nil, err
}

// IsShared reports whether another company reads one of the bot's channels, or has been invited to. It always asks Slack.
func (c *Client) IsShared(ctx context.Context, channel string) (bool, error) {
	info, err := c.ownChannel(ctx, channel)
	return err == nil && (info.IsExtShared || info.IsPendingExtShared), err
}

// ownChannel looks up a channel that the bot is in. For any other it returns errNotInChannel.
func (c *Client) ownChannel(ctx context.Context, channel string) (info *slack.Channel, err error) {
	if strings.HasPrefix(channel, "D") {
		return nil, errNotInChannel // a direct message, which the bot has no scope to look up
	}
	err = c.call(ctx, lookupTries, request{
		method: "conversations.info",
		send: func(ctx context.Context, api session) (err error) {
			if info, err = api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel}); err != nil {
				return err
			}
			return required(info.ID, nil)
		},
	})
	switch {
	case hasCode(err, "channel_not_found"): // a private channel is invisible from outside
	case hasCode(err, "missing_scope") && c.readsAllChannels(ctx): // a group DM's id can start with C
	case err != nil:
		return nil, err
	case info.IsMember && !info.IsArchived:
		return info, nil
	}
	return nil, errNotInChannel
}

func (c *Client) readsAllChannels(ctx context.Context) bool {
	self, err := c.self(ctx)
	return err == nil && slices.Contains(self.Scopes, "channels:read") && slices.Contains(self.Scopes, "groups:read")
}
