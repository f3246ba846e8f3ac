package chat

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"
)

const (
	// Slack allows about one message a second in a channel, and short bursts.
	postsPerMinute = 60
	postBurst      = 8
)

// Message is something to show. With Blocks, Text is the notification.
type Message struct {
	Text   string
	Blocks []slack.Block
}

func (m Message) options(thread string) []slack.MsgOption {
	options := []slack.MsgOption{
		slack.MsgOptionText(m.Text, false),
		slack.MsgOptionParse(false),
		slack.MsgOptionDisableLinkUnfurl(),
		slack.MsgOptionDisableMediaUnfurl(),
	}
	if len(m.Blocks) > 0 {
		options = append(options, slack.MsgOptionBlocks(m.Blocks...))
	}
	if thread != "" {
		options = append(options, slack.MsgOptionTS(thread))
	}
	return options
}

func (c *Client) postInTurn(ctx context.Context, channel, thread string, m Message) (ts string, err error) {
	if err := c.pace(channel).Wait(ctx); err != nil {
		return "", c.describe(methodPost, err)
	}
	return c.post(ctx, channel, thread, m)
}

func (c *Client) postInSpareTurn(ctx context.Context, channel, thread string, m Message) (ts string, err error) {
	for !c.takeSpareTurn(channel) {
		if !sleep(ctx, time.Duration(float64(time.Second)/float64(c.pace(channel).Limit()))) {
			return "", c.describe(methodPost, ctx.Err())
		}
	}
	return c.post(ctx, channel, thread, m)
}

func (c *Client) takeSpareTurn(channel string) bool {
	c.sparing.Lock()
	defer c.sparing.Unlock()
	pace := c.pace(channel)
	return pace.Tokens() > float64(pace.Burst())/2 && pace.Allow()
}

// PostDelay returns how long a Post to the channel would now wait for its turn.
func (c *Client) PostDelay(channel string) time.Duration {
	pace := c.pace(channel)
	queue := time.Duration((1 - pace.Tokens()) / float64(pace.Limit()) * float64(time.Second))
	return max(queue, c.pauses.remaining(methodPost+" "+channel))
}

func (c *Client) pace(channel string) *rate.Limiter {
	pace := c.postPaces.of(channel)
	limit, burst := c.share(postsPerMinute, postBurst, c.replicas())
	pace.SetLimit(limit)
	pace.SetBurst(burst)
	return pace
}

func (c *Client) post(ctx context.Context, channel, thread string, m Message) (ts string, err error) {
	err = c.call(ctx, replyTries, request{
		method:  methodPost,
		limit:   methodPost + " " + channel,
		creates: true,
		send: func(ctx context.Context, api session) (err error) {
			_, ts, err = api.PostMessageContext(ctx, channel, m.options(thread)...)
			return required(ts, err)
		},
	})
	if thread != "" && hasCode(err, "restricted_action_thread_locked", "restricted_action_non_threadable_channel") {
		return c.post(ctx, channel, "", m)
	}
	if IsPermanent(err) {
		c.channels.forget(channel) // the bot may have been removed from it
	}
	return ts, err
}

// Whisper shows m to one person in a channel that the bot is in. Slack shows it
// in a thread only if the thread already has replies.
func (c *Client) Whisper(ctx context.Context, channel, thread, user string, m Message) error {
	return c.call(ctx, replyTries, request{
		method: "chat.postEphemeral",
		send: func(ctx context.Context, api session) error {
			return required(api.PostEphemeralContext(ctx, channel, user, m.options(thread)...))
		},
	})
}

// Permalink returns the address of a message, without calling Slack. It is
// empty for a message that was never posted, and before Slack first answers.
func (c *Client) Permalink(channel, ts, thread string) string {
	self := c.identity.Load()
	if self == nil || channel == "" || ts == "" {
		return ""
	}
	link, err := url.JoinPath(self.URL, "archives", channel, "p"+strings.ReplaceAll(ts, ".", ""))
	if err != nil {
		return ""
	}
	if thread != "" && thread != ts {
		link += "?" + url.Values{"thread_ts": {thread}, "cid": {channel}}.Encode()
	}
	return link
}
