// Package slack is a stand-in for Slack that is stricter than Slack. It speaks
// Socket Mode and the Web API to an app, lets tests act as people, and records
// every rule that the app breaks.
//
//	s, err := slack.Start(slack.Options{RateMultiplier: 100})
//	defer s.Close()
//	// Start the app with s.APIURL(), slack.AppToken and slack.BotToken.
//	err = s.WaitConnected(ctx, 1)
//
//	alice := s.As(slack.Alice, slack.Ops)
//	_, err = alice.Command(ctx, "/scale web 0")
//	question, err := alice.WaitMessage(ctx, "[Confirm]")
//	_, err = alice.Click(ctx, question, "Confirm")
//
//	for _, v := range s.Violations() { t.Error(v) }
//
// Everything is safe for concurrent use. Messages and modals are snapshots:
// they never change, and must not be changed.
package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// The credentials and identity of the app.
const (
	AppToken = "xapp-stand-in"
	BotToken = "xoxb-stand-in"
	TeamID   = "T07EXAMPLE1"
	OrgID    = "E07EXAMPLE1"
	AppID    = "A07KUBEBOT1"
	BotID    = "B07KUBEBOT1"
	BotUser  = "U07BOTUSER1"
	BotName  = "deckhand"

	teamDomain = "example-co"
)

// Options adjusts a stand-in. The zero value follows Slack's own rules.
type Options struct {
	// Listen is a loopback address; by default, a free port.
	Listen string
	// Advertise is the host and port in the stand-in's URLs, for an app that
	// reaches Listen through a forward. By default it is Listen.
	Advertise string
	// RateMultiplier raises every rate limit, for tests that are not about them.
	RateMultiplier float64
	// Scopes are the bot token's; by default, DefaultScopes.
	Scopes []string
	// Commands are the app's slash commands, with the slash; by default, any.
	Commands []string
	// People and Channels join the default workspace.
	People   []Person
	Channels []Channel

	// OrgWide installs the app for a whole Enterprise Grid organisation.
	OrgWide bool

	// AckTimeout is how long an envelope waits and a trigger lives; by default, 3 s.
	AckTimeout time.Duration
	// EventRetries are the pauses before each retry of an event that got no
	// ack. Nil means at once, 1 min and 5 min; empty means no retries.
	EventRetries []time.Duration
	// PingInterval is 10 s by default.
	PingInterval time.Duration
	// Now is the clock for timestamps, triggers, response URLs and rates.
	Now func() time.Time
	// Prefilled is what a submission holds for an untouched field that arrived in an update of the view.
	Prefilled Prefilled
}

// Prefilled names one of the ways in which Slack has been seen to submit a pre-filled field.
type Prefilled int

// The field holds its value, is null, or is left out.
const (
	PrefilledValue Prefilled = iota
	PrefilledNull
	PrefilledAbsent
)

// DefaultScopes returns the scopes that Deckhand asks for.
func DefaultScopes() []string {
	return []string{
		"commands", "chat:write", "users:read", "users:read.email",
		"usergroups:read", "app_mentions:read", "channels:read", "groups:read",
	}
}

func (o Options) withDefaults() Options {
	o.Listen = cmp.Or(o.Listen, "127.0.0.1:0")
	o.RateMultiplier = cmp.Or(o.RateMultiplier, 1)
	o.AckTimeout = cmp.Or(o.AckTimeout, 3*time.Second)
	o.PingInterval = cmp.Or(o.PingInterval, 10*time.Second)
	if o.Scopes == nil {
		o.Scopes = DefaultScopes()
	}
	if o.EventRetries == nil {
		o.EventRetries = []time.Duration{0, time.Minute, 5 * time.Minute}
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// Server is one workspace with one app installed.
type Server struct {
	opts    Options
	addr    string
	mux     *http.ServeMux
	http    *http.Server
	closed  chan struct{}
	workers sync.WaitGroup

	// mu guards all that follows. Unexported methods expect it to be held,
	// unless they take it themselves.
	mu      sync.Mutex
	changed chan struct{}
	serial  int
	lastTS  int64

	people   []Person
	channels []*channel
	groups   []Group
	names    blockkit.Names

	tickets      map[string]bool
	connections  []*connection
	lastConn     int
	envelopes    map[string]*envelope
	triggers     map[string]*trigger
	responseURLs map[string]*responseURL
	modals       map[place][]Modal
	limiters     map[string]*rate.Limiter

	faults     faults
	calls      map[string]int
	violations []Violation
}

// Start serves a stand-in until Close.
func Start(opts Options) (*Server, error) {
	opts = opts.withDefaults()
	addr, err := net.ResolveTCPAddr("tcp", opts.Listen)
	if err != nil || !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("the Slack stand-in has no login, so it needs a loopback address such as 127.0.0.1:8080, not %q", opts.Listen)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("starting the Slack stand-in: %w", err)
	}
	s := &Server{
		opts:         opts,
		addr:         cmp.Or(opts.Advertise, listener.Addr().String()),
		mux:          http.NewServeMux(),
		closed:       make(chan struct{}),
		changed:      make(chan struct{}),
		names:        blockkit.Names{BotUser: BotName},
		tickets:      map[string]bool{},
		envelopes:    map[string]*envelope{},
		triggers:     map[string]*trigger{},
		responseURLs: map[string]*responseURL{},
		modals:       map[place][]Modal{},
		limiters:     map[string]*rate.Limiter{},
		calls:        map[string]int{},
	}
	s.faults.appToken, s.faults.botToken = AppToken, BotToken
	s.populate()
	s.mux.HandleFunc("/api/{method}", s.serveAPI)
	s.mux.HandleFunc("GET /link/", s.serveSocket)
	s.mux.HandleFunc("POST /commands/{team}/{id}/{secret}", s.serveResponseURL)
	s.mux.HandleFunc("POST /actions/{team}/{id}/{secret}", s.serveResponseURL)
	s.http = &http.Server{Handler: s.mux, ReadHeaderTimeout: time.Minute}
	s.workers.Go(func() { _ = s.http.Serve(listener) }) // It ends with Close.
	return s, nil
}

// Close drops every connection and waits for the stand-in's goroutines.
func (s *Server) Close() {
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	s.mu.Unlock()
	_ = s.http.Close()
	s.Cut(AllConnections)
	s.workers.Wait()
}

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

// URL is the stand-in's address, without a trailing slash.
func (s *Server) URL() string { return "http://" + s.addr }

// APIURL is the value for SLACK_API_URL.
func (s *Server) APIURL() string { return s.URL() + "/api/" }

// Mount serves h on every path that Slack's protocol leaves free. Call it once.
func (s *Server) Mount(h http.Handler) { s.mux.Handle("/", h) }

// Changed returns a channel that is closed at the next change of any kind.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Wait returns once done does, asking again after every change. done may call
// the stand-in's reading methods.
func (s *Server) Wait(ctx context.Context, done func() bool) error {
	for {
		changed := s.Changed()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.closed:
			return net.ErrClosed
		}
	}
}

// edit takes the lock. The function it returns wakes the waiters and unlocks.
func (s *Server) edit() (done func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

func (s *Server) next() int {
	s.serial++
	return s.serial
}

func (s *Server) timestamp() string {
	s.lastTS = max(s.lastTS+1, s.opts.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

func (s *Server) hasScope(scope string) bool { return slices.Contains(s.opts.Scopes, scope) }

// encode marshals the stand-in's own types, which cannot fail to.
func encode(v any) json.RawMessage {
	raw, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return raw
}
