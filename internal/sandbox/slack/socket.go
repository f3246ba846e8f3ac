package slack

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxConnections = 10
	writeTimeout   = 10 * time.Second
)

type connection struct {
	id      int
	socket  *websocket.Conn
	writing sync.Mutex
	silent  atomic.Bool
	gone    chan struct{}
	// unwritten counts the envelopes that are addressed to it and not yet sent.
	unwritten sync.WaitGroup
	// leaving is set, under the server's lock, once the link has been told to
	// close or has closed. The app then owes no ack on it.
	leaving bool
	// answered is the last roll call that it answered, under the same lock.
	answered int
}

func (c *connection) write(frame []byte) {
	if c.silent.Load() {
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	if c.socket.WriteMessage(websocket.TextMessage, frame) != nil {
		_ = c.socket.Close()
	}
}

// address reserves a frame's place ahead of the close frame, under the server's lock.
func (c *connection) address(frame []byte) (write func()) {
	c.unwritten.Add(1)
	return func() {
		defer c.unwritten.Done()
		c.write(frame)
	}
}

// control sends a ping or a pong. A failure shows up in the reader.
func (c *connection) control(kind int, data string) {
	if !c.silent.Load() {
		_ = c.socket.WriteControl(kind, []byte(data), time.Now().Add(writeTimeout))
	}
}

type controlFrame struct {
	Type           string         `json:"type"`
	Reason         string         `json:"reason,omitempty"`
	NumConnections int            `json:"num_connections,omitempty"`
	DebugInfo      debugInfo      `json:"debug_info"`
	ConnectionInfo connectionInfo `json:"connection_info,omitzero"`
}

type debugInfo struct {
	Host           string `json:"host"`
	BuildNumber    int    `json:"build_number,omitempty"`
	ConnectionTime int    `json:"approximate_connection_time,omitempty"`
}

type connectionInfo struct {
	AppID string `json:"app_id"`
}

func helloFrame(connections int) []byte {
	return encode(controlFrame{
		Type:           "hello",
		NumConnections: connections,
		DebugInfo:      debugInfo{Host: "stand-in", BuildNumber: 1, ConnectionTime: 18060},
		ConnectionInfo: connectionInfo{AppID: AppID},
	})
}

func disconnectFrame(reason DisconnectReason) []byte {
	return encode(controlFrame{Type: "disconnect", Reason: string(reason), DebugInfo: debugInfo{Host: "stand-in"}})
}

func (s *Server) openConnection(request) (reply, *refusal) {
	ticket := rand.Text()
	s.tickets[ticket] = true
	answer := reply{URL: "ws://" + s.addr + "/link/?ticket=" + ticket + "&app_id=" + AppID}
	if s.faults.socketModeOff {
		answer.Metadata = &replyMetadata{Messages: []string{"[WARN] Socket Mode is not turned on."}}
	}
	return answer, nil
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !s.redeem(r.URL.Query().Get("ticket")) {
		http.Error(w, "this URL has been used; call apps.connections.open for another", http.StatusUnauthorized)
		return
	}
	// The ticket is the credential, and clients send Slack's own origin.
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	c := &connection{socket: socket, gone: make(chan struct{})}
	socket.SetPingHandler(func(data string) error {
		c.control(websocket.PongMessage, data)
		return nil
	})
	socket.SetPongHandler(func(data string) error {
		if rollCall, err := strconv.Atoi(data); err == nil {
			defer s.edit()()
			c.answered = max(c.answered, rollCall)
		}
		return nil
	})
	answerClose := socket.CloseHandler()
	socket.SetCloseHandler(func(code int, text string) error {
		if c.silent.Load() {
			return nil
		}
		done := s.edit()
		s.forget(c)
		done()
		c.unwritten.Wait()
		return answerClose(code, text)
	})
	if !s.admit(c) {
		c.write(disconnectFrame("too_many_websockets"))
		_ = socket.Close()
	}
}

func (s *Server) redeem(ticket string) bool {
	defer s.edit()()
	valid := s.tickets[ticket]
	delete(s.tickets, ticket)
	if !valid {
		s.violate(RuleConnection, "a socket URL was used twice, or made up")
	}
	return valid
}

// admit greets a connection under the lock, so that no envelope overtakes hello.
func (s *Server) admit(c *connection) bool {
	defer s.edit()()
	if s.isClosed() {
		return false
	}
	if len(s.connections) == maxConnections {
		s.violate(RuleConnection, "more than %d connections", maxConnections)
		return false
	}
	s.lastConn++
	c.id = s.lastConn
	s.connections = append(s.connections, c)
	c.write(helloFrame(len(s.connections)))
	s.workers.Go(func() { s.listen(c) })
	s.workers.Go(func() { c.ping(s.opts.PingInterval) })
	return true
}

func (s *Server) listen(c *connection) {
	for {
		_, frame, err := c.socket.ReadMessage()
		if err != nil {
			break
		}
		if !c.silent.Load() {
			s.receiveAck(frame)
		}
	}
	_ = c.socket.Close()
	close(c.gone)
	defer s.edit()()
	if !c.silent.Load() {
		s.forget(c)
	}
}

func (s *Server) forget(c *connection) {
	c.leaving = true
	s.connections = slices.DeleteFunc(s.connections, func(open *connection) bool { return open == c })
}

func (c *connection) ping(interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.control(websocket.PingMessage, "Ping from stand-in")
		case <-c.gone:
			return
		}
	}
}

// Connections lists the connections that take envelopes, oldest first. They
// are numbered from 1, and no number is used twice.
func (s *Server) Connections() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []int
	for _, c := range s.connections {
		if !c.leaving {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// WaitConnected waits until the app has at least n connections.
func (s *Server) WaitConnected(ctx context.Context, n int) error {
	return s.Wait(ctx, func() bool { return len(s.Connections()) >= n })
}

// RollCall waits until each connection has answered a ping or ended. After it, no envelope goes
// to a process that was killed before it.
func (s *Server) RollCall(ctx context.Context) error {
	_, err := s.Absent(ctx)
	return err
}

// Absent is a [Server.RollCall] that names the connections which had not answered when ctx ended.
func (s *Server) Absent(ctx context.Context) (absent []int, err error) {
	done := s.edit()
	rollCall, asked := s.next(), slices.Clone(s.connections)
	done()
	for _, c := range asked {
		c.control(websocket.PingMessage, strconv.Itoa(rollCall))
	}
	err = s.Wait(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		absent = nil
		for _, c := range asked {
			if c.answered < rollCall && !c.leaving {
				absent = append(absent, c.id)
			}
		}
		return len(absent) == 0
	})
	return absent, err
}
