package chat

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
)

const (
	textBusy     = "Deckhand has too many requests in hand, so it did not start this one. Try again in a moment."
	textTooFast  = "You have sent more requests this minute than Deckhand takes from one person, so it did not start this one. Try again in a few seconds."
	textPanicked = "Deckhand hit a bug while handling this. Check the present state before you try again. The details are in its log."
	textTooLong  = "Deckhand did not accept this form, and the reason is too long to show. Close it and start again."

	// maxRefusals bounds the calls spent on saying no, so that a flood of
	// requests does not become a flood of replies.
	maxRefusals = 64
	// acksFirst is the longest that work waits for other envelopes' acks.
	acksFirst = 50 * time.Millisecond
)

// dispatcher takes each envelope through its handler, its ack and its work.
type dispatcher struct {
	client    *Client
	handler   Handler
	botUserID string
	// send writes an ack, on the socket that brought the envelope if it can.
	send func(from *socket, ack []byte) error

	seen      *lru.Cache[string, struct{}] // event ids
	perPerson *limiters
	inFlight  *semaphore.Weighted
	refusals  *semaphore.Weighted
	work      sync.WaitGroup
}

func (c *Client) newDispatcher(handler Handler, botUserID string, send func(*socket, []byte) error) *dispatcher {
	return &dispatcher{
		client: c, handler: handler, botUserID: botUserID, send: send,
		seen:      newLRU[struct{}](),
		perPerson: newLimiters(float64(c.cfg.PerPersonPerMinute), c.cfg.PerPersonPerMinute),
		inFlight:  semaphore.NewWeighted(int64(c.cfg.MaxInFlight)),
		refusals:  semaphore.NewWeighted(maxRefusals),
	}
}

// delivery is an envelope that awaits its ack.
type delivery struct {
	incoming
	envelopeID string
	socket     *socket
	read       time.Time
}

// dispatch runs on the socket's reader, so it waits for nothing but the write of
// a refusal. That also slows the reader down in a flood.
func (d *dispatcher) dispatch(ctx context.Context, from *socket, f frame) {
	job := delivery{envelopeID: f.EnvelopeID, socket: from, read: time.Now()}
	from.oweAck()
	var err error
	if job.incoming, err = decode(f, d.botUserID); err != nil {
		d.client.log.Warn("ignoring an unreadable envelope", "type", f.Type, "error", err)
	}
	switch {
	case job.Kind == "" || d.repeated(job.eventID):
		d.acknowledge(job, Answer{})
	case job.Kind != Suggest && !d.perPerson.of(job.User).Allow():
		d.refuse(ctx, job, "too many requests from one person", textTooFast)
	case !d.inFlight.TryAcquire(1):
		d.refuse(ctx, job, "too many requests in flight", textBusy)
	default:
		d.work.Go(func() {
			defer d.inFlight.Release(1)
			d.handle(ctx, job)
		})
	}
}

func (d *dispatcher) repeated(eventID string) bool {
	if eventID == "" {
		return false
	}
	seen, _ := d.seen.ContainsOrAdd(eventID, struct{}{})
	return seen
}

func (d *dispatcher) handle(ctx context.Context, job delivery) {
	var answer Answer
	if !d.survive(job, func() { answer = d.handler(ctx, job.Event) }) {
		answer = Answer{Text: textPanicked}
	}
	d.tell(ctx, job, d.acknowledge(job, answer))
	// In a burst, work that started now would take the processors from the acks behind it.
	job.socket.awaitIdle(0, acksFirst)
	if answer.Then != nil && !d.survive(job, func() { answer.Then(ctx) }) {
		d.tell(ctx, job, Answer{Text: textPanicked})
	}
}

func (d *dispatcher) refuse(ctx context.Context, job delivery, cause, text string) {
	d.client.log.Warn("refused a request", "cause", cause, "kind", job.Kind, "user", job.User, "channel", job.Channel)
	rest := d.acknowledge(job, Answer{Text: text})
	if rest.Text != "" && d.refusals.TryAcquire(1) {
		d.work.Go(func() {
			defer d.refusals.Release(1)
			d.tell(ctx, job, rest)
		})
	}
}

// acknowledge sends the ack, and returns what the person has yet to be shown.
func (d *dispatcher) acknowledge(job delivery, answer Answer) (rest Answer) {
	defer job.socket.settleAck()
	data, rest := acknowledgement(job.envelopeID, job.incoming, answer)
	if err := d.send(job.socket, data); err != nil {
		d.client.log.Warn("could not acknowledge an envelope", "kind", job.Kind, "user", job.User, "error", err)
		return Answer{Text: answer.Text, Update: answer.Update}
	}
	d.client.metrics.acks.Inc()
	d.client.metrics.ackSeconds.Observe(time.Since(job.read).Seconds())
	return rest
}

// tell shows the person what an ack did not, by whichever way the event offers.
func (d *dispatcher) tell(ctx context.Context, job delivery, rest Answer) {
	var err error
	switch {
	case rest.Update != nil:
		err = d.client.UpdateModal(ctx, job.View, *rest.Update)
	case rest.Text == "" || job.Kind == Suggest:
	case job.ResponseURL != "":
		err = d.client.Respond(ctx, job.ResponseURL, Message{Text: rest.Text}, false)
	case job.View != "":
		err = d.client.UpdateModal(ctx, job.View, *noticeModal(rest.Text))
	default:
		err = d.client.Whisper(ctx, job.Channel, job.Thread, job.User, Message{Text: rest.Text})
	}
	if err != nil {
		d.client.log.Warn("could not reply", "kind", job.Kind, "user", job.User, "channel", job.Channel, "error", err)
	}
}

// survive runs f, and reports whether it returned without a panic.
func (d *dispatcher) survive(job delivery, f func()) (returned bool) {
	defer func() {
		if cause := recover(); cause != nil {
			d.client.ReportPanic(d.client.redact(fmt.Sprint(cause), job.ResponseURL), "kind", job.Kind, "user", job.User, "channel", job.Channel)
		}
	}()
	f()
	return true
}

// ReportPanic counts and logs a panic, with the given attributes and without the tokens. Call it
// from the function that recovered, so that the stack is the panic's.
func (c *Client) ReportPanic(cause any, attributes ...any) {
	c.metrics.panics.Inc()
	c.log.With(attributes...).Error("a request panicked", "panic", c.redact(fmt.Sprint(cause)), "stack", string(debug.Stack()))
}
