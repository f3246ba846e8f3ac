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
	textBusy    = "Deckhand has too many requests in hand, so it did not start this one. Try again in a moment."
	textTooFast = "You have sent more requests this minute than Deckhand takes from one person, so it did not start this one. " +
		"Try again in a few seconds."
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
	envelope := delivery{envelopeID: f.EnvelopeID, socket: from, read: time.Now()}
	from.oweAck()
	var err error
	envelope.incoming, err = decode(f, d.botUserID)
	if err != nil {
		d.client.log.Warn("ignoring an unreadable envelope", "type", f.Type, "error", err)
	}
	switch {
	case envelope.Kind == "" || d.repeated(envelope.eventID):
		d.acknowledge(envelope, Answer{})
	case envelope.Kind != Suggest && !d.perPerson.of(envelope.User).Allow():
		d.refuse(ctx, envelope, "too many requests from one person", textTooFast)
	case !d.inFlight.TryAcquire(1):
		d.refuse(ctx, envelope, "too many requests in flight", textBusy)
	default:
		d.work.Go(func() {
			defer d.inFlight.Release(1)
			d.handle(ctx, envelope)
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

func (d *dispatcher) handle(ctx context.Context, envelope delivery) {
	var answer Answer
	if d.panics(envelope, func() { answer = d.handler(ctx, envelope.Event) }) {
		answer = Answer{Text: textPanicked}
	}
	d.tell(ctx, envelope, d.acknowledge(envelope, answer))
	// In a burst, work that started now would take the processors from the acks behind it.
	envelope.socket.awaitIdle(0, acksFirst)
	if answer.Then != nil && d.panics(envelope, func() { answer.Then(ctx) }) {
		d.tell(ctx, envelope, Answer{Text: textPanicked})
	}
}

func (d *dispatcher) refuse(ctx context.Context, envelope delivery, cause, text string) {
	d.client.log.Warn("refused a request", "cause", cause, "kind", envelope.Kind, "user", envelope.User, "channel", envelope.Channel)
	rest := d.acknowledge(envelope, Answer{Text: text})
	if rest.Text != "" && d.refusals.TryAcquire(1) {
		d.work.Go(func() {
			defer d.refusals.Release(1)
			d.tell(ctx, envelope, rest)
		})
	}
}

// acknowledge sends the ack, and returns what the person has yet to be shown.
func (d *dispatcher) acknowledge(envelope delivery, answer Answer) (rest Answer) {
	defer envelope.socket.finishAck()
	data, view, rest := acknowledgement(envelope.envelopeID, envelope.incoming, answer)
	if err := d.send(envelope.socket, data); err != nil {
		d.client.log.Warn("could not acknowledge an envelope", "kind", envelope.Kind, "user", envelope.User, "error", err)
		return Answer{Text: answer.Text, Update: answer.Update}
	}
	if view != nil {
		d.client.ackedViews.Add(envelope.View, ackedView{view: *view, replaces: envelope.viewHash})
	}
	d.client.metrics.acks.Inc()
	d.client.metrics.ackSeconds.Observe(time.Since(envelope.read).Seconds())
	return rest
}

// tell shows the person what an ack did not, by whichever way the event offers.
func (d *dispatcher) tell(ctx context.Context, envelope delivery, rest Answer) {
	var err error
	switch {
	case rest.Update != nil:
		err = d.client.UpdateModal(ctx, envelope.View, *rest.Update)
	case rest.Text == "" || envelope.Kind == Suggest:
	case envelope.ResponseURL != "":
		err = d.client.Respond(ctx, envelope.ResponseURL, Message{Text: rest.Text}, false)
	case envelope.View != "":
		err = d.client.UpdateModal(ctx, envelope.View, *noticeModal(rest.Text))
	default:
		err = d.client.Whisper(ctx, envelope.Channel, envelope.Thread, envelope.User, Message{Text: rest.Text})
	}
	if err != nil {
		d.client.log.Warn("could not reply", "kind", envelope.Kind, "user", envelope.User, "channel", envelope.Channel, "error", err)
	}
}

// panics runs f, and reports whether it panicked.
func (d *dispatcher) panics(envelope delivery, f func()) (panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked = true
			d.client.ReportPanic(d.client.redact(fmt.Sprint(cause), envelope.ResponseURL),
				"kind", envelope.Kind, "user", envelope.User, "channel", envelope.Channel)
		}
	}()
	f()
	return false
}

// ReportPanic counts and logs a panic, with the given attributes and without the tokens. Call it
// from the function that recovered, so that the stack is the panic's.
func (c *Client) ReportPanic(cause any, attributes ...any) {
	c.metrics.panics.Inc()
	c.log.With(attributes...).Error("a request panicked", "panic", c.redact(fmt.Sprint(cause)), "stack", string(debug.Stack()))
}
