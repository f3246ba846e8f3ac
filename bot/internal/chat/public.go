package chat

import (
	"context"
	"slices"
)

// Whatever a channel can read passes this file, which has the one rule: where another company may read along, nothing about a
// cluster is posted until someone has agreed.

// Place is where a public message goes.
type Place struct {
	Channel, Thread string
	// Agreed is set once a person has said that this may be shown there, whoever reads it.
	Agreed bool
}

// Public is a message for a whole channel. Withheld takes the place of Full where that may not be shown, and says nothing about a
// cluster. Without it, nothing is sent there.
type Public struct{ Full, Withheld Message }

// Version returns the message that is sent.
func (p Public) Version(withheld bool) Message {
	if withheld {
		return p.Withheld
	}
	return p.Full
}

// Withholds reports whether a place gets the withheld version of a message. It does if Slack will not say who reads the channel. If
// Slack cannot say for now, that is an error, and nothing is sent.
func (c *Client) Withholds(ctx context.Context, to Place) (bool, error) {
	if to.Agreed || slices.Contains(c.cfg.SharedChannels, to.Channel) {
		return false, nil
	}
	found, err := c.channel(ctx, to.Channel)
	if IsPermanent(err) {
		return true, nil
	}
	return !found.internal, err
}

// Post sends a message to a channel, or to a thread in it, and returns its ts. It waits for the channel's pace and retries transient
// errors, except when the message may already be there. If the thread takes no replies, the message goes to the channel.
func (c *Client) Post(ctx context.Context, to Place, message Public) (ts string, err error) {
	m, err := c.versionFor(ctx, to, message)
	if err != nil {
		return "", err
	}
	return c.postInTurn(ctx, to.Channel, to.Thread, m)
}

// PostAside is Post for news that nobody is waiting for. It takes only what the channel's pace has to spare, so that it never delays
// a Post.
func (c *Client) PostAside(ctx context.Context, to Place, message Public) (ts string, err error) {
	m, err := c.versionFor(ctx, to, message)
	if err != nil {
		return "", err
	}
	return c.postInSpareTurn(ctx, to.Channel, to.Thread, m)
}

// Edit rewrites a posted message once, within the shared budget, and returns what it sent. It blocks until its turn and only then
// calls render, so what is sent is the newest state. Transient errors are retried, with a fresh render, until ctx ends. A permanent
// refusal is returned.
//
// A request that has left is awaited even if ctx ends, so that it cannot land on top of the caller's next edit.
func (c *Client) Edit(ctx context.Context, at Place, ts string, priority Priority, render func() Public) (sent Message, err error) {
	withheld, err := c.Withholds(ctx, at)
	if err == nil {
		err = c.edit(ctx, at.Channel, ts, priority, func() Message {
			sent = render().Version(withheld)
			return sent
		})
	}
	return sent, err
}

func (c *Client) versionFor(ctx context.Context, to Place, message Public) (Message, error) {
	withheld, err := c.Withholds(ctx, to)
	m := message.Version(withheld)
	if err == nil && withheld && m.Text == "" {
		err = &Error{Method: methodPost, Permanent: true, detail: "another company may read the channel"}
	}
	return m, err
}
