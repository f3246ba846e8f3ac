package chat

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"
)

// chat.update is a tier 3 method, and all live cards of all replicas share it.
const (
	editsPerMinute = 50
	editBurst      = 10
)

// Edit rewrites a posted message once, within the shared budget. It blocks until
// its turn and only then calls render, so what is sent is the newest state.
// Urgent edits, the final states, go before all others; otherwise the order is
// that of arrival. Transient errors are retried, with a fresh render, until ctx
// ends. A permanent refusal is returned.
//
// A request that has left is awaited even if ctx ends, so that it cannot land on
// top of the caller's next edit.
func (c *Client) Edit(ctx context.Context, channel, ts string, urgent bool, render func() Message) error {
	keepRichText := false
	for retry := c.newBackoff(); ; {
		if err := c.edits.wait(ctx, urgent); err != nil {
			return c.describe(methodUpdate, err)
		}
		m := render()
		if keepRichText {
			m = m.withRichText()
		}
		err := c.attempt(context.WithoutCancel(ctx), request{
			method: methodUpdate,
			send: func(ctx context.Context, api session) error {
				_, edited, _, err := api.UpdateMessageContext(ctx, channel, ts, m.options("")...)
				return required(edited, err)
			},
		})
		switch {
		case err == nil:
			return nil
		case err.Code == "block_mismatch" && !keepRichText:
			keepRichText = true
		case err.Permanent:
			return err
		case retry.Wait(ctx) != nil:
			err.cause = ctx.Err()
			return err
		}
	}
}

// withRichText adds a blank rich text block. Slack may refuse an edit that drops a message's last one.
func (m Message) withRichText() Message {
	blank := slack.NewRichTextSection(slack.NewRichTextSectionTextElement("\u00a0", nil))
	m.Blocks = append(slices.Clone(m.Blocks), slack.NewRichTextBlock("blank", blank))
	return m
}

// editQueue hands out turns. It needs no goroutine: a timer runs while anyone waits.
type editQueue struct {
	budget func() (rate.Limit, int)
	paused func() time.Duration

	mu      sync.Mutex
	limiter *rate.Limiter
	waiting []*turn // urgent ones first
	timer   *time.Timer
}

type turn struct {
	urgent  bool
	granted chan struct{}
}

func (q *editQueue) wait(ctx context.Context, urgent bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	mine := &turn{urgent: urgent, granted: make(chan struct{})}
	q.mu.Lock()
	place := len(q.waiting)
	for urgent && place > 0 && !q.waiting[place-1].urgent {
		place--
	}
	q.waiting = slices.Insert(q.waiting, place, mine)
	q.mu.Unlock()
	q.grant()

	select {
	case <-mine.granted:
		return nil
	case <-ctx.Done():
		q.mu.Lock()
		defer q.mu.Unlock()
		q.waiting = slices.DeleteFunc(q.waiting, func(t *turn) bool { return t == mine })
		return ctx.Err()
	}
}

// grant lets through as many as the budget allows, and sets the timer for the rest.
func (q *editQueue) grant() {
	limit, burst := q.budget()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.limiter == nil {
		q.limiter = rate.NewLimiter(limit, burst)
	}
	q.limiter.SetLimit(limit)
	q.limiter.SetBurst(burst)
	if q.timer != nil {
		q.timer.Stop()
	}
	for len(q.waiting) > 0 {
		if pause := q.paused(); pause > 0 || !q.limiter.Allow() {
			refill := time.Duration((1 - q.limiter.Tokens()) / float64(limit) * float64(time.Second))
			q.timer = time.AfterFunc(max(pause, refill, time.Millisecond), q.grant)
			return
		}
		close(q.waiting[0].granted)
		q.waiting = q.waiting[1:]
	}
}
