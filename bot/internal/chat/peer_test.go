package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testTimeout = 30 * time.Second
	// secret is part of every token, ticket and response URL in these tests.
	secret = "s3cret"
)

// peer is a Slack that does only what a test scripts, frame by frame. It covers
// the misbehaviour that the sandbox's stand-in, which keeps the rules, cannot show.
type peer struct {
	t        *testing.T
	server   *httptest.Server
	client   *Client
	log      logBuffer
	registry *prometheus.Registry

	sockets     chan *peerSocket
	connections atomic.Int32 // the count in each hello
	lifetime    atomic.Int32 // the seconds that each hello promises
	deaf        atomic.Bool  // new sockets answer no ping

	mu      sync.Mutex
	scripts map[string][]http.HandlerFunc
	calls   map[string][]call
}

type call struct {
	at   time.Time
	body string
}

func newPeer(t *testing.T, cfg Config) *peer {
	t.Helper()
	p := &peer{
		t: t, registry: prometheus.NewRegistry(), sockets: make(chan *peerSocket, 100),
		scripts: map[string][]http.HandlerFunc{}, calls: map[string][]call{},
	}
	p.connections.Store(1)
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", p.serveCall)
	mux.HandleFunc("/hook/{method}/"+secret, p.serveCall)
	mux.HandleFunc("/link", p.serveSocket)
	p.server = httptest.NewServer(mux)
	p.script("auth.test", reply(
		`{"ok":true,"url":"https://acme.slack.com/","team":"Acme","team_id":"T1","enterprise_id":"E1","user_id":"UBOT"}`))
	p.script(methodOpen, p.socketAddress())

	cfg.AppToken, cfg.BotToken, cfg.APIURL = "xapp-"+secret, "xoxb-"+secret, p.server.URL+"/api"
	cfg.Log, cfg.Metrics = slog.New(slog.NewTextHandler(&p.log, &slog.HandlerOptions{Level: slog.LevelDebug})), p.registry
	p.client = New(cfg)
	p.client.timing.retry = 5 * time.Millisecond
	t.Cleanup(func() {
		p.server.Close()
		if strings.Contains(p.log.String(), secret) {
			t.Errorf("a secret reached the log:\n%s", &p.log)
		}
	})
	return p
}

func (p *peer) socketAddress() http.HandlerFunc {
	return reply(fmt.Sprintf(`{"ok":true,"url":"ws://%s/link?ticket=%s"}`, p.server.Listener.Addr(), secret))
}

// responseURL returns an address whose calls are scripted under the name "hook".
func (p *peer) responseURL() string { return p.server.URL + "/hook/hook/" + secret }

// script sets a method's next replies. The last one repeats.
func (p *peer) script(method string, replies ...http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scripts[method] = replies
}

func (p *peer) called(method string) []call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls[method]
}

func (p *peer) expectCalls(method string, want int) []call {
	p.t.Helper()
	calls := p.called(method)
	if len(calls) != want {
		p.t.Fatalf("%s was called %d times, want %d", method, len(calls), want)
	}
	return calls
}

func (p *peer) serveCall(w http.ResponseWriter, r *http.Request) {
	method := r.PathValue("method")
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	p.calls[method] = append(p.calls[method], call{time.Now(), string(body)})
	next := reply(`{"ok":true,"ts":"1.1","message_ts":"1.1","view":{"id":"V1"}}`)
	if replies := p.scripts[method]; len(replies) > 0 {
		next, p.scripts[method] = replies[0], replies[min(1, len(replies)-1):]
	}
	p.mu.Unlock()
	next(w, r)
}

func reply(body string) http.HandlerFunc { return status(http.StatusOK, body) }

func refusal(code string) http.HandlerFunc { return reply(`{"ok":false,"error":"` + code + `"}`) }

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

type peerSocket struct {
	t      *testing.T
	conn   *websocket.Conn
	acks   chan string
	closed chan error
	// beforeClose, if set, is sent after the bot's close frame has arrived.
	beforeClose atomic.Pointer[string]
}

func (p *peer) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	s := &peerSocket{t: p.t, conn: conn, acks: make(chan string, 1000), closed: make(chan error, 1)}
	if p.deaf.Load() {
		conn.SetPingHandler(func(string) error { return nil })
	}
	answerClose := conn.CloseHandler()
	conn.SetCloseHandler(func(code int, text string) error {
		if last := s.beforeClose.Load(); last != nil {
			s.send(*last)
		}
		return answerClose(code, text)
	})
	_ = conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil,
		`{"type":"hello","num_connections":%d,"debug_info":{"approximate_connection_time":%d}}`,
		p.connections.Load(), p.lifetime.Load()))
	p.sockets <- s
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			s.closed <- err
			return
		}
		s.acks <- string(data)
	}
}

func (s *peerSocket) send(frame string) {
	if err := s.conn.WriteMessage(websocket.TextMessage, []byte(frame)); err != nil {
		s.t.Errorf("sending %s: %v", frame, err)
	}
}

// ask sends an envelope and returns its ack.
func (s *peerSocket) ask(frame string) string {
	s.t.Helper()
	s.send(frame)
	return receive(s.t, s.acks)
}

func envelope(kind, payload string) string {
	return fmt.Sprintf(`{"envelope_id":"e","type":%q,"payload":%s}`, kind, payload)
}

const emptyAck = `{"envelope_id":"e"}`

func (p *peer) command(user, text string) string {
	return envelope("slash_commands", fmt.Sprintf(`{"command":"/kube","user_id":%q,"text":%q,"response_url":%q}`, user, text, p.responseURL()))
}

// running is a call to Run.
type running struct {
	stop context.CancelFunc
	done chan error
}

func start(t *testing.T, c *Client, handler Handler) running {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	r := running{stop: cancel, done: make(chan error, 1)}
	go func() {
		r.done <- c.Run(ctx, handler)
		close(r.done)
	}()
	t.Cleanup(func() {
		if err := receive(t, r.done); err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	return r
}

func echo(_ context.Context, e Event) Answer { return Answer{Text: e.Text} }

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(testTimeout):
		t.Fatal("nothing arrived in time")
		panic("unreachable")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func expectContains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %s\nwant it to hold %s", got, want)
		}
	}
}

// metric returns a counter's or gauge's value, summed over its labels.
func (p *peer) metric(name string) (sum float64) {
	p.t.Helper()
	families, err := p.registry.Gather()
	if err != nil {
		p.t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == name {
				sum += m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	return sum
}

func parseFrame(t *testing.T, data []byte) frame {
	t.Helper()
	var f frame
	if err := json.Unmarshal(data, &f); err != nil {
		t.Fatal(err)
	}
	return f
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
