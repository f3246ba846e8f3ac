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

// Priority orders the edits that wait. Those of one priority go in the order of their arrival.
type Priority int

// The priorities, from the lowest.
const (
	// Progress is an edit that a later one will replace.
	Progress Priority = iota
	// Verdict is an edit that says how something has ended, or what it waits for.
	Verdict
	// First is the edit that turns a new post into a card. It is a person's first reply, so it may overdraw the budget by one
	// burst, which the other edits then make up for.
	First
)

func (c *Client) edit(ctx context.Context, channel, ts string, priority Priority, render func() Message) error {
	keepRichText := false
	for retry := c.newBackoff(); ; {
		if err := c.edits.wait(ctx, priority); err != nil {
			return c.describe(methodUpdate, err)
		}
		m := render()
		if err := ctx.Err(); err != nil {
			return c.describe(methodUpdate, err) // The message may have become another replica's while it was drawn.
		}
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
	waiting []*turn // the highest priority first
	timer   *time.Timer
}

type turn struct {
	priority Priority
	granted  chan struct{}
}

func (q *editQueue) wait(ctx context.Context, priority Priority) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	mine := &turn{priority: priority, granted: make(chan struct{})}
	q.mu.Lock()
	place := len(q.waiting)
	for place > 0 && q.waiting[place-1].priority < priority {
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
		needed := 1.0
		if q.waiting[0].priority == First {
			needed -= float64(burst)
		}
		if pause, lack := q.paused(), needed-q.limiter.Tokens(); pause > 0 || lack > 0 {
			refill := time.Duration(lack / float64(limit) * float64(time.Second))
			q.timer = time.AfterFunc(max(pause, refill, time.Millisecond), q.grant)
			return
		}
		q.limiter.Reserve()
		close(q.waiting[0].granted)
		q.waiting = q.waiting[1:]
	}
}
