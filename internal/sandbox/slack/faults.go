package slack

import (
	"maps"
	"slices"
	"time"
)

// ResponseURL stands for a post to a response URL wherever a method is named.
const ResponseURL = "response_url"

// AllConnections stands for every open connection.
const AllConnections = 0

// Call describes a request from the app.
type Call struct {
	Method string
	// Channel, TS, User and Text are the arguments of those names, if given.
	Channel, TS, User, Text string
}

// Fault is a way for a call to go wrong. The zero value lets it through.
type Fault struct {
	// Status is an HTTP status to answer with, such as 429 or 500.
	Status int
	// RetryAfter goes with a 429; by default, 1 s.
	RetryAfter time.Duration
	// Error is a code to answer with in a 200, such as "fatal_error".
	Error string
	// Hold stalls the call until the channel is closed.
	Hold <-chan struct{}
	// AfterEffect lets the call take effect first, so only its answer suffers.
	AfterEffect bool
}

type faults struct {
	hook            func(Call) Fault
	queued          map[string][]Fault
	unknownUsers    []string
	drop, duplicate int
	direct          int
	directTo        int
	revoked         bool
	socketModeOff   bool
	// appToken and botToken are the ones that work.
	appToken, botToken string
}

// take uses up one of a count, if any is left.
func take(count *int) bool {
	if *count <= 0 {
		return false
	}
	*count--
	return true
}

// SetHook has hook decide the fate of every call; nil removes it. The hook runs
// concurrently and outside the stand-in's lock, so it may block or call back.
func (s *Server) SetHook(hook func(Call) Fault) {
	defer s.edit()()
	s.faults.hook = hook
}

// FailNext applies a fault to the next n calls of a method, ahead of any hook.
func (s *Server) FailNext(method string, n int, fault Fault) {
	defer s.edit()()
	if s.faults.queued == nil {
		s.faults.queued = map[string][]Fault{}
	}
	s.faults.queued[method] = append(s.faults.queued[method], slices.Repeat([]Fault{fault}, n)...)
}

// FailUsersInfo makes users.info answer internal_error for exactly these people.
// With none, it works again.
func (s *Server) FailUsersInfo(users ...string) {
	defer s.edit()()
	s.faults.unknownUsers = slices.Clone(users)
}

// DropNext loses the next n envelopes on their way to the app.
func (s *Server) DropNext(n int) {
	defer s.edit()()
	s.faults.drop = n
}

// DuplicateNext delivers each of the next n payloads twice, the second time on
// another connection if there is one. Only the first ack takes effect.
func (s *Server) DuplicateNext(n int) {
	defer s.edit()()
	s.faults.duplicate = n
}

// DirectNext sends the next n envelopes to one connection.
func (s *Server) DirectNext(connection, n int) {
	defer s.edit()()
	s.faults.directTo, s.faults.direct = connection, n
}

// DisconnectReason is why Slack is about to close a connection.
type DisconnectReason string

// The reasons that Slack gives.
const (
	Warning          DisconnectReason = "warning"
	RefreshRequested DisconnectReason = "refresh_requested"
	LinkDisabled     DisconnectReason = "link_disabled"
)

// Disconnect tells the app that a connection is ending. It gets no more
// envelopes, and is closed 10 s later if the app has not closed it.
func (s *Server) Disconnect(connection int, reason DisconnectReason) {
	defer s.edit()()
	for _, c := range s.matching(connection) {
		c.leaving = true
		s.workers.Go(func() {
			c.write(disconnectFrame(reason))
			select {
			case <-time.After(10 * time.Second):
				_ = c.socket.Close()
			case <-c.gone:
			}
		})
	}
}

// Cut closes a connection with no warning.
func (s *Server) Cut(connection int) {
	defer s.edit()()
	for _, c := range s.matching(connection) {
		s.forget(c)
		_ = c.socket.Close()
	}
}

// Silence leaves a connection open but dead: no pings, and nothing gets through
// either way, not even the app's close. It is counted, and swallows its share of the envelopes, until it is Cut.
func (s *Server) Silence(connection int) {
	defer s.edit()()
	for _, c := range s.matching(connection) {
		c.silent.Store(true)
	}
}

// RevokeToken makes every call answer token_revoked, and cuts the connections.
func (s *Server) RevokeToken() {
	done := s.edit()
	s.faults.revoked = true
	done()
	s.Cut(AllConnections)
}

// RotateTokens makes these the only tokens that work, and cuts the connections.
func (s *Server) RotateTokens(app, bot string) {
	done := s.edit()
	s.faults.appToken, s.faults.botToken = app, bot
	done()
	s.Cut(AllConnections)
}

// SetSocketMode turns Socket Mode on or off. While it is off, an app can still connect, and is sent nothing.
func (s *Server) SetSocketMode(on bool) {
	defer s.edit()()
	s.faults.socketModeOff = !on
}

func (s *Server) matching(id int) []*connection {
	return slices.DeleteFunc(slices.Clone(s.connections), func(c *connection) bool { return id != AllConnections && c.id != id })
}

// Calls counts the app's requests by method, failed and held ones included.
func (s *Server) Calls() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.calls)
}

// faultFor counts a call and decides its fate. It takes the lock.
func (s *Server) faultFor(call Call) Fault {
	done := s.edit()
	s.calls[call.Method]++
	hook, queued := s.faults.hook, s.faults.queued[call.Method]
	if len(queued) > 0 {
		s.faults.queued[call.Method] = queued[1:]
	}
	done()
	switch {
	case len(queued) > 0:
		return queued[0]
	case hook != nil:
		return hook(call)
	}
	return Fault{}
}
