package slack_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const timeout = time.Minute

// A rig is a stand-in with a stopped clock, and a bare client for it that will
// break any rule it is told to. The test fails unless exactly the rules in
// broken were broken.
type rig struct {
	*slack.Server
	t       *testing.T
	ctx     context.Context
	alice   slack.Seat
	elapsed atomic.Int64
	broken  []slack.Rule
	frames  chan frame
	readers sync.WaitGroup
}

func newRig(t *testing.T, opts slack.Options) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	r := &rig{t: t, ctx: ctx, frames: make(chan frame, 1000)}
	opts.AckTimeout = cmp.Or(opts.AckTimeout, timeout)
	opts.Now = func() time.Time { return time.Unix(1790000000, r.elapsed.Load()) }
	r.Server = must(slack.Start(opts))
	r.alice = r.As(slack.Alice, slack.Ops)
	t.Cleanup(func() {
		cancel()
		r.Close()
		r.readers.Wait()
		var rules []slack.Rule
		for _, v := range r.Violations() {
			rules = append(rules, v.Rule)
		}
		if !gocmp.Equal(rules, r.broken) {
			t.Errorf("violations are %v, want %v", r.Violations(), r.broken)
		}
	})
	return r
}

// connected returns a rig with one connection.
func connected(t *testing.T, opts slack.Options) *rig {
	t.Helper()
	r := newRig(t, opts)
	r.connect()
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) fails(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Errorf("error is %v, want %q", err, want)
	}
}

func (r *rig) breaks(rules ...slack.Rule) { r.broken = append(r.broken, rules...) }

func (r *rig) advance(d time.Duration) { r.elapsed.Add(int64(d)) }

// A doc is decoded JSON of no fixed shape.
type doc map[string]any

// at follows a dotted path, in which "0" is an array's first item.
func (d doc) at(path string) string {
	var value any = map[string]any(d)
	for step := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			value = parent[0]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

type answer struct {
	doc
	status int
	header http.Header
}

func (r *rig) post(url, token, body string) answer {
	req := must(http.NewRequestWithContext(r.ctx, http.MethodPost, url, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		panic(err)
	}
	defer func() { _ = resp.Body.Close() }()
	a := answer{status: resp.StatusCode, header: resp.Header}
	r.ok(json.NewDecoder(resp.Body).Decode(&a.doc))
	return a
}

// call calls a method with the properties of a JSON object.
func (r *rig) call(method, format string, args ...any) answer {
	return r.post(r.APIURL()+method, slack.BotToken, "{"+fmt.Sprintf(format, args...)+"}")
}

func (r *rig) wantError(a answer, code string) {
	r.t.Helper()
	if a.at("error") != code || a.at("ok") != fmt.Sprint(code == "") {
		r.t.Errorf("answer is %v, want error %q", a.doc, code)
	}
}

// show posts blocks in #ops.
func (r *rig) show(blocks string) slack.Message {
	r.t.Helper()
	a := r.call("chat.postMessage", `"channel":%q,"text":"notification","blocks":[%s]`, slack.Ops, blocks)
	r.wantError(a, "")
	return r.Latest(slack.Message{Channel: slack.Ops, TS: a.at("ts")})
}

type frame struct {
	doc
	socket *websocket.Conn
}

func (r *rig) socketURL() string {
	return r.post(r.APIURL()+"apps.connections.open", slack.AppToken, "").at("url")
}

func (r *rig) dial(url string) (*websocket.Conn, error) {
	socket, resp, err := websocket.DefaultDialer.DialContext(r.ctx, url, http.Header{"Origin": {"https://api.slack.com"}})
	if resp != nil {
		_ = resp.Body.Close()
	}
	return socket, err
}

// connect opens a connection and returns its first frame.
func (r *rig) connect() frame {
	socket := must(r.dial(r.socketURL()))
	r.readers.Go(func() {
		defer func() { _ = socket.Close() }()
		for {
			f := frame{socket: socket}
			if socket.ReadJSON(&f.doc) != nil {
				return
			}
			r.frames <- f
		}
	})
	return r.next()
}

func (r *rig) next() frame {
	select {
	case f := <-r.frames:
		return f
	case <-r.ctx.Done():
		panic("no frame arrived")
	}
}

func (r *rig) ack(f frame, payload string) {
	text := fmt.Sprintf(`{"envelope_id":%q,"payload":%s}`, f.at("envelope_id"), cmp.Or(payload, "null"))
	r.ok(f.socket.WriteMessage(websocket.TextMessage, []byte(text)))
}

// deliver runs a person's action, and acks the envelope that it causes.
func (r *rig) deliver(payload string, action func() error) (frame, error) {
	done := make(chan error, 1)
	go func() { done <- action() }()
	f := r.next()
	r.ack(f, payload)
	return f, <-done
}

func errOf[T any](_ T, err error) error { return err }

func (r *rig) sendCommand() error { return errOf(r.alice.Command(r.ctx, "/scale web 5")) }

func (r *rig) command(ack string) frame { return must(r.deliver(ack, r.sendCommand)) }

func (r *rig) click(on slack.Surface, label string, options ...slack.Option) frame {
	return must(r.deliver("", func() error { return errOf(r.alice.Click(r.ctx, on, label, options...)) }))
}

func (r *rig) mention(text string, options ...slack.Option) (said slack.Said, f frame) {
	f = must(r.deliver("", func() (err error) {
		said, err = r.alice.Mention(r.ctx, text, options...)
		return err
	}))
	return said, f
}

func (r *rig) submit(ack string, options ...slack.Option) (result slack.Submission, f frame, err error) {
	f, err = r.deliver(ack, func() (err error) {
		result, err = r.alice.Submit(r.ctx, options...)
		return err
	})
	return result, f, err
}

// open opens a modal for Alice.
func (r *rig) open(view string) slack.Modal {
	r.t.Helper()
	r.wantError(r.call("views.open", `"trigger_id":%q,"view":%s`, r.command("").at("payload.trigger_id"), view), "")
	return r.modal()
}

// modal is Alice's top modal, or the zero value.
func (r *rig) modal() slack.Modal {
	m, _ := r.alice.Modal()
	return m
}

func plain(text string) string { return fmt.Sprintf(`{"type":"plain_text","text":%q}`, text) }

func section(text string) string { return `{"type":"section","text":` + plain(text) + `}` }

func button(label, value string) string {
	return fmt.Sprintf(`{"type":"actions","elements":[{"type":"button","action_id":"go","text":%s,"value":%q,"style":"primary"}]}`,
		plain(label), value)
}

func input(id, label, element string) string {
	return fmt.Sprintf(`{"type":"input","block_id":%q,"label":%s,"element":{"action_id":"v",%s}}`, id, plain(label), element)
}

func option(label string) string { return fmt.Sprintf(`{"text":%s,"value":%q}`, plain(label), label) }

func view(title string, blocks ...string) string {
	return fmt.Sprintf(`{"type":"modal","title":%s,"submit":%s,"close":%s,"blocks":[%s]}`,
		plain(title), plain("Save"), plain("Back"), strings.Join(blocks, ","))
}
