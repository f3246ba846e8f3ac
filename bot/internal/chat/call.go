package chat

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

const (
	methodPost   = "chat.postMessage"
	methodUpdate = "chat.update"
	methodOpen   = "apps.connections.open"

	// replyTries is how often a reply is attempted before its fault is returned.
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
	send    func(context.Context) error
}

func (r request) limitName() string { return cmp.Or(r.limit, r.method) }

// attempt sends r once, and records what Slack said of its limits and the token.
func (c *Client) attempt(ctx context.Context, r request) *Error {
	err := r.send(ctx)
	if err == nil {
		c.metrics.calls.WithLabelValues(r.method, "ok").Inc()
		return nil
	}
	fault := c.describe(r.method, err, r.secrets...)
	result := "error"
	switch {
	case fault.retryAfter > 0:
		result = "rate_limited"
		c.pauses.extend(r.limitName(), fault.retryAfter)
	case fault.Permanent:
		result = "refused"
	}
	c.metrics.calls.WithLabelValues(r.method, result).Inc()

	if fault.tokenIsDead() && r.method != methodOpen && r.method != methodRespond {
		select {
		case c.badToken <- botTokenError(fault):
		default:
		}
	}
	return fault
}

// call sends r up to tries times, and never while Slack has asked for a pause.
func (c *Client) call(ctx context.Context, tries int, r request) error {
	for try := 1; ; try++ {
		if err := c.awaitPause(ctx, r); err != nil {
			return err
		}
		fault := c.attempt(ctx, r)
		if fault == nil {
			return nil
		}
		if try == tries || fault.Permanent || (r.creates && fault.maybeLanded) {
			return fault
		}
		if !sleep(ctx, backoff(c.timing.retry, try)) {
			return fault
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

// backoff is the delay after the given number of failures in a row. The jitter
// keeps replicas from retrying in step.
func backoff(first time.Duration, failures int) time.Duration {
	if failures == 0 {
		return 0
	}
	ceiling := min(first<<min(failures-1, 16), maxBackoff)
	return ceiling/2 + rand.N(ceiling/2+1)
}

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
