package chat

import (
	"context"
	"time"

	"github.com/slack-go/slack"
)

// triggerLife is how long Slack honours a trigger_id.
const triggerLife = 3 * time.Second

// ackedView is a view that left in an ack, and the hash of the one that it replaces.
type ackedView struct {
	view     slack.ModalViewRequest
	replaces string
}

// OpenModal shows a modal and returns its id. A trigger works once, for three
// seconds, so call this before anything slow. It is never retried.
func (c *Client) OpenModal(ctx context.Context, trigger string, view slack.ModalViewRequest) (id string, err error) {
	const method = "views.open"
	if c.pauses.remaining(method) >= triggerLife {
		return "", &Error{Method: method, Code: codeRateLimited}
	}
	err = c.call(ctx, 1, request{
		method: method,
		send: func(ctx context.Context, api session) error {
			reply, err := api.OpenViewContext(ctx, trigger, view)
			if err != nil {
				return err
			}
			id = reply.ID
			return required(id, nil)
		},
	})
	return id, err
}

// UpdateModal replaces an open modal, after any [Answer.Update] to it. A closed one gives the Code "not_found".
func (c *Client) UpdateModal(ctx context.Context, id string, view slack.ModalViewRequest) error {
	if acked, ok := c.ackedViews.Peek(id); ok {
		c.awaitAckedView(ctx, id, acked)
		c.ackedViews.Remove(id)
	}
	_, err := c.updateView(ctx, id, "", view)
	return err
}

// awaitAckedView returns once Slack has applied an ack's view, or should long have. Slack promises no order between
// an ack and a call, so a late "Loading…" could cover the form for good. The probe is the same view under the last
// known hash, which Slack refuses once the ack has changed it.
func (c *Client) awaitAckedView(ctx context.Context, id string, acked ackedView) {
	ctx, cancel := context.WithTimeout(ctx, ackWindow)
	defer cancel()
	var err error
	for hash, retry := acked.replaces, c.newBackoff(); hash != "" && err == nil; {
		if hash, err = c.updateView(ctx, id, hash, acked.view); err == nil {
			err = retry.Wait(ctx)
		}
	}
}

// updateView returns the view's new hash. Given a hash, it fails unless the view still has that one.
func (c *Client) updateView(ctx context.Context, id, hash string, view slack.ModalViewRequest) (newHash string, err error) {
	err = c.call(ctx, replyTries, request{
		method: "views.update",
		send: func(ctx context.Context, api session) error {
			reply, err := api.UpdateViewContext(ctx, view, "", hash, id)
			if err != nil {
				return err
			}
			newHash = reply.Hash
			return required(reply.ID, nil)
		},
	})
	return newHash, err
}
