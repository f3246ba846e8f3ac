package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"time"
)

// Slack silently drops a frame of this many bytes or more.
const ackSizeLimit = 20480

const viewAckLag = 100 * time.Millisecond

// What a person would see as an error from Slack.
var (
	ErrNotConnected = errors.New("dispatch_failed: the app is not connected")
	ErrNoAck        = errors.New("operation_timeout: the app did not answer in time")
	ErrBadAck       = errors.New("the app's answer was not valid")
)

// Delivery is the fate of one envelope.
type Delivery struct {
	// Connection is the one that the envelope went to.
	Connection int
	Sent       time.Time
	// Latency runs from sending to the ack.
	Latency time.Duration
	// Payload is the ack's, or nil.
	Payload json.RawMessage
}

type envelopeFrame struct {
	ID             string          `json:"envelope_id"`
	Payload        json.RawMessage `json:"payload"`
	Type           string          `json:"type"`
	AcceptsPayload bool            `json:"accepts_response_payload"`
	*retry
}

// retry is the part of an envelope that only events have.
type retry struct {
	Attempt int    `json:"retry_attempt"`
	Reason  string `json:"retry_reason"`
}

// A parcel is something to tell the app.
type parcel struct {
	kind    string
	about   string
	payload json.RawMessage
	trigger string
	retry   *retry
	// onAck applies the ack's payload, under the lock, and reports whether it
	// was valid. Without it the ack may have no payload.
	onAck func(payload json.RawMessage) bool
}

// An envelope is one attempt to deliver a parcel.
type envelope struct {
	parcel
	Delivery
	to      *connection
	dropped bool
	timer   *time.Timer
	err     error
	settled chan struct{}
}

// send builds a parcel under the lock, delivers it and waits for the ack.
// A parcel with no kind means that there is nothing to tell the app.
func (s *Server) send(ctx context.Context, build func() (parcel, error)) (Delivery, error) {
	done := s.edit()
	p, err := build()
	if err != nil || p.kind == "" {
		done()
		return Delivery{}, err
	}
	e, write := s.dispatch(p)
	done()
	write()
	select {
	case <-e.settled:
		return e.Delivery, e.err
	case <-ctx.Done():
		return Delivery{}, context.Cause(ctx)
	case <-s.closed:
		return Delivery{}, net.ErrClosed
	}
}

// dispatch addresses a parcel. The caller runs write after unlocking.
func (s *Server) dispatch(p parcel) (e *envelope, write func()) {
	to := s.pick(nil)
	if take(&s.faults.direct) {
		to = nil
		if chosen := s.matching(s.faults.directTo); len(chosen) > 0 {
			to = chosen[0]
		}
	}
	e = &envelope{parcel: p, to: to, settled: make(chan struct{})}
	if to == nil {
		s.settle(e, ErrNotConnected)
		return e, func() {}
	}
	frame := s.register(e)
	e.dropped = take(&s.faults.drop)
	if e.dropped {
		return e, func() {}
	}
	if !take(&s.faults.duplicate) {
		return e, to.address(frame)
	}
	if t := s.triggers[p.trigger]; t != nil {
		t.duplicated = true
	}
	twin := &envelope{parcel: p, to: to, settled: make(chan struct{})}
	if other := s.pick(to); other != nil {
		twin.to = other
	}
	if p.onAck != nil {
		twin.onAck = func(json.RawMessage) bool { return true }
	}
	writeFirst, writeTwin := to.address(frame), twin.to.address(s.register(twin))
	return e, func() {
		writeFirst()
		writeTwin()
	}
}

// pick chooses any one connection, as Slack promises no affinity.
func (s *Server) pick(except *connection) *connection {
	open := slices.DeleteFunc(slices.Clone(s.connections), func(c *connection) bool { return c.leaving || c == except })
	if len(open) == 0 || s.faults.socketModeOff {
		return nil
	}
	return open[rand.IntN(len(open))]
}

// register starts an envelope's clock and returns its frame.
func (s *Server) register(e *envelope) []byte {
	id := fmt.Sprintf("5f0c1a2e-7b3d-4c59-9a10-%012d", s.next())
	s.envelopes[id] = e
	e.Connection, e.Sent = e.to.id, time.Now()
	if t := s.triggers[e.trigger]; t != nil {
		t.sentOn = append(t.sentOn, e.Connection)
	}
	e.timer = time.AfterFunc(s.opts.AckTimeout, func() {
		defer s.edit()()
		if s.envelopes[id] == nil {
			return
		}
		s.envelopes[id] = nil
		if !e.dropped && !e.to.leaving && !e.to.silent.Load() {
			s.violate(RuleAckDeadline, "no ack within %s for %s", s.opts.AckTimeout, e.about)
			s.noteWait(time.Since(e.Sent), e.Connection)
		}
		s.settle(e, ErrNoAck)
	})
	return encode(envelopeFrame{ID: id, Payload: e.payload, Type: e.kind, AcceptsPayload: e.onAck != nil, retry: e.retry})
}

// receiveAck applies an ack. One that updates a view takes effect a moment late, so that a views.update which
// follows it at once overtakes it: Slack promises no order between the two.
func (s *Server) receiveAck(frame []byte) {
	arrived := time.Now()
	var ack struct {
		Payload struct {
			Action string `json:"response_action"`
		} `json:"payload"`
	}
	if json.Unmarshal(frame, &ack) != nil || ack.Payload.Action != "update" {
		s.applyAck(frame, arrived)
		return
	}
	s.workers.Go(func() {
		time.Sleep(viewAckLag)
		s.applyAck(frame, arrived)
	})
}

func (s *Server) applyAck(frame []byte, arrived time.Time) {
	var ack struct {
		ID      string          `json:"envelope_id"`
		Payload json.RawMessage `json:"payload"`
	}
	err := json.Unmarshal(frame, &ack)
	defer s.edit()()
	e, issued := s.envelopes[ack.ID]
	switch {
	case len(frame) >= ackSizeLimit:
		s.violate(RuleAckSize, "an ack of %d bytes was dropped; it must be under %d", len(frame), ackSizeLimit)
		return
	case err != nil || !issued:
		s.violate(RuleAckContent, "a frame acknowledges no known envelope: %.100s", frame)
		return
	case e == nil:
		return // Late or repeated; the deadline has already been judged.
	}
	s.envelopes[ack.ID] = nil
	e.timer.Stop()
	e.Latency = arrived.Sub(e.Sent)
	if text := string(ack.Payload); text != "null" && text != "{}" && text != `""` {
		e.Payload = ack.Payload
	}
	if e.onAck == nil && e.Payload != nil {
		s.violate(RuleAckContent, "the ack for %s may have no payload", e.about)
	}
	if e.onAck != nil && !e.onAck(e.Payload) {
		err = ErrBadAck
	}
	s.settle(e, err)
}

// settle ends an envelope, and schedules the retry of an event that failed.
func (s *Server) settle(e *envelope, err error) {
	e.err = err
	close(e.settled)
	if err == nil || e.retry == nil || e.retry.Attempt >= len(s.opts.EventRetries) || s.isClosed() {
		return
	}
	again := e.parcel
	again.retry = &retry{Attempt: e.retry.Attempt + 1, Reason: "timeout"}
	s.workers.Go(func() {
		select {
		case <-time.After(s.opts.EventRetries[e.retry.Attempt]):
			done := s.edit()
			_, write := s.dispatch(again)
			done()
			write()
		case <-s.closed:
		}
	})
}
