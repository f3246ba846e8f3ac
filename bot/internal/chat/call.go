package chat

import (
	"cmp"
	"context"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/internal/backoff"
)

const (
	methodPost   = "chat.postMessage"
	methodUpdate = "chat.update"
	methodOpen   = "apps.connections.open"

	// replyTries is how often a reply is attempted before its error is returned.
	replyTries = 5
	// maxBackoff caps the delay between attempts, and between connections.
	maxBackoff = 5 * time.Second
)

// request is one call to Slack, and the rules for repeating it.
type request struct {
	method string
	// limit names the rate limit that it counts against. The default is method.
	limit string
	// creates marks a call that would show twice if it were repeated after its
	// reply was lost.
	creates bool
	secrets []string
	send    func(context.Context, session) error
}

// session is the Web API under the token of one attempt.
type session struct {
	*slack.Client
	token string
}

func (r request) limitName() string { return cmp.Or(r.limit, r.method) }

// attempt sends r once, or twice if its token has been replaced meanwhile. A refused token ends Run, unless
// a new one may yet arrive; until then the error is not permanent.
func (c *Client) attempt(ctx context.Context, r request) *Error {
	credential := c.botToken
	switch r.method {
	case methodRespond:
		return c.send(ctx, r, "")
	case methodOpen:
		credential = c.appToken
	}
	for {
		sent := credential.current()
		err := c.send(ctx, r, sent)
		if err == nil {
			credential.noteAccepted()
		}
		if err == nil || !err.tokenIsDead() {
			return err
		}
		switch replaced, awaited := credential.noteRefused(sent); {
		case replaced:
			continue
		case awaited:
			err.Permanent, err.detail = false, "waiting for a new token in its file"
		case credential == c.botToken:
			select {
			case c.badToken <- botTokenError(err):
			default:
			}
		}
		return err
	}
}

// send makes one HTTP request, counts it, and records any Retry-After.
func (c *Client) send(ctx context.Context, r request, token string) *Error {
	cause := r.send(ctx, session{slack.New(token, slack.OptionAPIURL(c.cfg.APIURL), slack.OptionHTTPClient(c.http)), token})
	if cause == nil {
		c.metrics.calls.WithLabelValues(r.method, "ok").Inc()
		return nil
	}
	err, result := c.describe(r.method, cause, r.secrets...), "error"
	switch {
	case err.retryAfter > 0:
		result = "rate_limited"
		c.pauses.extend(r.limitName(), err.retryAfter)
	case err.Permanent:
		result = "refused"
	}
	c.metrics.calls.WithLabelValues(r.method, result).Inc()
	return err
}

// call sends r up to tries times, and never while Slack has asked for a pause.
func (c *Client) call(ctx context.Context, tries int, r request) error {
	retry := c.newBackoff()
	for try := 1; ; try++ {
		if err := c.awaitPause(ctx, r); err != nil {
			return err
		}
		err := c.attempt(ctx, r)
		if err == nil {
			return nil
		}
		if try == tries || err.Permanent || (r.creates && err.maybeLanded) || retry.Wait(ctx) != nil {
			return err
		}
	}
}

// awaitPause waits out a Retry-After, or fails at once if ctx would end first.
func (c *Client) awaitPause(ctx context.Context, r request) error {
	for {
		wait := c.pauses.remaining(r.limitName())
		if wait <= 0 {
			return nil
		}
		deadline, limited := ctx.Deadline()
		if (limited && time.Until(deadline) < wait) || !sleep(ctx, wait) {
			return &Error{Method: r.method, Code: codeRateLimited, cause: ctx.Err()}
		}
	}
}

func (c *Client) newBackoff() *backoff.Backoff { return backoff.New(c.timing.retry, maxBackoff) }

// sleep waits for d, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// required turns a reply that lacks its result into an error.
func required(result string, err error) error {
	if err == nil && result == "" {
		return errEmptyReply
	}
	return err
}
