package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// ackWindow is how long Slack waits for an ack.
	ackWindow = 3 * time.Second
	// writeBuffer keeps the largest ack in one frame; Slack may drop fragments.
	writeBuffer = 32 << 10
	// maxFrameBytes is far above the largest payload, a view of 250 KB.
	maxFrameBytes = 4 << 20
)

// socket is one Socket Mode connection. slack-go's client closes its connection
// before it opens the next, and so drops commands at every routine refresh.
type socket struct {
	conn   *websocket.Conn
	timing timing
	// connections is how many Slack counted, this one included, in its hello.
	connections int
	// spare is set on the socket that keepSpare looks after.
	spare bool
	// aging fires some time before Slack means to end the connection, if it said when.
	aging <-chan time.Time
	// leaving carries Slack's notice that it is about to close the connection.
	leaving chan string
	// done is closed when nothing more will be read.
	done chan struct{}

	writing sync.Mutex

	mu       sync.Mutex
	owed     int       // acks
	lastRead time.Time // of an envelope
}

// dial opens a connection and waits for Slack's hello.
func (c *Client) dial(ctx context.Context) (*socket, error) {
	address, err := c.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	_, ticket, _ := strings.Cut(address, "?")
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: requestTimeout, WriteBufferSize: writeBuffer}
	conn, resp, err := dialer.DialContext(ctx, address, nil)
	if resp != nil {
		_ = resp.Body.Close()
	}
	if err != nil {
		return nil, c.describe("socket", err, address, ticket)
	}
	conn.SetReadLimit(maxFrameBytes)
	s := &socket{conn: conn, timing: c.timing, leaving: make(chan string, 1), done: make(chan struct{})}
	conn.SetPongHandler(func(string) error { return s.heard() })
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error { return errors.Join(s.heard(), pong(data)) })

	// A hello that is on its way may have envelopes behind it, so allow it a
	// moment even when ctx ends.
	hangUp := time.AfterFunc(c.timing.silence, func() { _ = conn.Close() })
	defer hangUp.Stop()
	defer context.AfterFunc(ctx, func() { hangUp.Reset(time.Second) })()
	hello, err := s.next()
	if err == nil && hello.Type != "hello" {
		err = fmt.Errorf("expected hello, got %q %s", hello.Type, hello.Reason)
	}
	if err != nil {
		_ = conn.Close()
		return nil, c.describe("socket", err, address, ticket)
	}
	s.connections = hello.Connections
	if life := hello.Debug.Seconds * float64(time.Second); life > 0 {
		// The jitter keeps replicas that started together from renewing together.
		s.aging = time.After(time.Duration(life * (0.8 + 0.1*rand.Float64())))
	}
	return s, nil
}

// heard postpones the moment at which silence ends the connection.
func (s *socket) heard() error {
	return s.conn.SetReadDeadline(time.Now().Add(s.timing.silence))
}

func (s *socket) next() (frame, error) {
	if err := s.heard(); err != nil {
		return frame{}, err
	}
	_, data, err := s.conn.ReadMessage()
	if err != nil {
		return frame{}, err
	}
	// A field of an unexpected type is skipped and the others are still filled
	// in, so that such an envelope gets its ack.
	var f frame
	_ = json.Unmarshal(data, &f)
	return f, nil
}

// read passes envelopes to deliver until the connection ends, and returns why it did.
func (s *socket) read(deliver func(frame)) error {
	defer close(s.done)
	defer func() { _ = s.conn.Close() }()
	for {
		f, err := s.next()
		switch {
		case err != nil:
			return err
		case f.EnvelopeID != "":
			deliver(f)
		case f.Type == "disconnect":
			select {
			case s.leaving <- f.Reason:
			default:
			}
		}
	}
}

// keepAlive pings, so that a healthy connection is never silent for long.
func (s *socket) keepAlive() {
	for !s.endsWithin(s.timing.ping) {
		// A ping that fails brings no pong, and the reader times out.
		_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(ackWindow))
	}
}

func (s *socket) write(data []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := errors.Join(s.conn.SetWriteDeadline(time.Now().Add(ackWindow)), s.conn.WriteMessage(websocket.TextMessage, data))
	if err != nil && !errors.Is(err, websocket.ErrCloseSent) {
		_ = s.conn.Close() // no later write would succeed, so have it replaced
	}
	return err
}

func (s *socket) oweAck() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owed++
	s.lastRead = time.Now()
}

func (s *socket) finishAck() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owed--
}

// close ends the connection without losing an envelope. Slack has no way to ask
// for no more, and no ack can follow a close frame, so it waits for a lull in
// which no ack is owed. Then it reads on until Slack closes its side.
func (s *socket) close() {
	const lull = 50 * time.Millisecond
	if !s.awaitIdle(lull, time.Second) {
		s.awaitIdle(0, ackWindow) // steady traffic leaves only shorter gaps
	}
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = s.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second))
	if !s.endsWithin(2 * time.Second) {
		_ = s.conn.Close()
	}
}

// awaitIdle reports whether the socket fell idle for a lull, or ended, in time.
func (s *socket) awaitIdle(lull, timeout time.Duration) bool {
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		if s.idleFor(lull) || s.endsWithin(5*time.Millisecond) {
			return true
		}
	}
	return false
}

func (s *socket) idleFor(d time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owed == 0 && time.Since(s.lastRead) >= d
}

func (s *socket) endsWithin(d time.Duration) bool {
	select {
	case <-s.done:
		return true
	case <-time.After(d):
		return false
	}
}
