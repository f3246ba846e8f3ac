package slack_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// brief is the deadline in tests in which no ack ever counts.
const brief = 20 * time.Millisecond

func TestTenConnectionsShareThePayloads(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{})
	for n := 1; n <= 10; n++ {
		equal(t, r.connect().at("num_connections"), fmt.Sprint(n))
	}
	equal(t, r.connect().at("reason"), "too_many_websockets")
	r.breaks(slack.RuleConnection)

	const commands = 100
	var people sync.WaitGroup
	for range commands {
		people.Go(func() {
			if d, err := r.alice.Command(r.ctx, "/scale"); err != nil || d.Latency <= 0 {
				t.Errorf("delivery is %+v, %v", d, err)
			}
		})
	}
	used := map[*websocket.Conn]bool{}
	for range commands {
		f := r.next()
		used[f.socket] = true
		r.ack(f, "")
	}
	people.Wait()
	if len(used) < 2 || len(r.frames) > 0 {
		t.Errorf("%d connections were used, and %d frames are spare", len(used), len(r.frames))
	}
}

func TestSocketURLWorksOnceAndIsPinged(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{PingInterval: time.Millisecond})
	url := r.socketURL()
	socket := must(r.dial(url))
	defer func() { _ = socket.Close() }()
	r.fails(errOf(r.dial(url)), "bad handshake")
	r.breaks(slack.RuleConnection)

	socket.SetPingHandler(func(string) error { return errors.New("pinged") })
	r.ok(socket.SetReadDeadline(time.Now().Add(timeout)))
	var hello doc
	r.ok(socket.ReadJSON(&hello))
	r.fails(socket.ReadJSON(&hello), "pinged")
}

func TestLateAckIsAViolationAndHasNoEffect(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{AckTimeout: brief})
	r.fails(r.sendCommand(), "operation_timeout")
	f := r.next()
	r.ack(f, `{"text":"too late"}`)
	r.ack(frame{doc: doc{"envelope_id": "made-up"}, socket: f.socket}, "")
	r.ok(r.Wait(r.ctx, func() bool { return len(r.Violations()) == 2 }))
	r.breaks(slack.RuleAckDeadline, slack.RuleAckContent)
	equal(t, r.alice.Screen(), "")
}

func TestAckMustBeUnder20KiB(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	done := make(chan error)
	go func() { done <- r.sendCommand() }()
	f := r.next()
	for _, size := range []int{20480, 20479} {
		ack := fmt.Sprintf(`{"envelope_id":%q,"payload":{"text":"%d"}}`, f.at("envelope_id"), size)
		r.ok(f.socket.WriteMessage(websocket.TextMessage, []byte(ack+strings.Repeat(" ", size-len(ack)))))
	}
	r.ok(<-done)
	equal(t, r.alice.Messages()[0].String(), "20479")
	r.breaks(slack.RuleAckSize)
}

func TestAckOfAClickHasNoPayload(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	m := r.show(button("Go", "1"))
	must(r.deliver(`{"text":"hi"}`, func() error { return errOf(r.alice.Click(r.ctx, m, "Go")) }))
	r.breaks(slack.RuleAckContent)
}

func TestOnlyEventsAreRetried(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{AckTimeout: brief, EventRetries: []time.Duration{0, time.Millisecond}})
	r.DropNext(2)
	r.fails(r.sendCommand(), "operation_timeout")
	r.fails(errOf(r.alice.Mention(r.ctx, "hi")), "operation_timeout")
	first, second := r.next(), r.next()
	equal(t, first.at("retry_attempt")+second.at("retry_attempt")+second.at("retry_reason"), "12timeout")
	equal(t, first.at("payload"), second.at("payload"))
	r.ok(r.Wait(r.ctx, func() bool { return len(r.Violations()) == 2 }))
	r.breaks(slack.RuleAckDeadline, slack.RuleAckDeadline) // The dropped two are not the app's fault.
}

func TestDirectAndDuplicate(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{})
	r.connect()
	second := r.connect().socket
	r.DirectNext(2, 20)
	for range 20 {
		if r.command("").socket != second {
			t.Fatal("a directed envelope went elsewhere")
		}
	}

	r.DuplicateNext(1)
	done := make(chan error)
	go func() { done <- r.sendCommand() }()
	a, b := r.next(), r.next()
	equal(t, a.at("payload"), b.at("payload"))
	if a.socket == b.socket {
		t.Error("both copies went to one connection")
	}
	for i, f := range []frame{a, b} {
		r.ack(f, "")
		r.wantError(r.call("views.open", `"trigger_id":%q,"view":%s`, f.at("payload.trigger_id"), view("Once")),
			[]string{"", "exchanged_trigger_id"}[i])
	}
	// The two share the response URL too, and to find it spent breaks no rule.
	for _, want := range []string{"", "", "", "", "", "used_url"} {
		r.wantError(r.post(a.at("payload.response_url"), "", `{"text":"hi"}`), want)
	}
	r.ok(<-done)
}

func TestConnectionFaults(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{AckTimeout: brief})
	r.Silence(1)
	r.fails(r.sendCommand(), "operation_timeout")
	r.Cut(1)
	r.fails(r.sendCommand(), "dispatch_failed")

	equal(t, r.connect().at("type"), "hello") // Nothing came through the silence.
	r.Disconnect(slack.AllConnections, slack.Warning)
	equal(t, r.next().at("reason"), "warning")
	r.fails(r.sendCommand(), "dispatch_failed")

	r.connect()
	equal(t, r.Connections(), []int{3})
	r.RevokeToken()
	equal(t, r.Connections(), nil)
	r.wantError(r.call("auth.test", ""), "token_revoked")
}

func TestBadListenAddressIsExplained(t *testing.T) {
	t.Parallel()
	if _, err := slack.Start(slack.Options{Listen: "127.0.0.1"}); err == nil || !strings.Contains(err.Error(), "loopback address such as") {
		t.Errorf("error is %v", err)
	}
}

func TestNoEnvelopeFallsBehindTheCloseFrame(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{AckTimeout: time.Millisecond})
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	for range 50 {
		r.advance(time.Minute) // to stay under the rate of new connections
		socket := must(r.dial(r.socketURL()))
		r.ok(socket.ReadJSON(new(doc)))
		var people sync.WaitGroup
		var addressed atomic.Int32
		for range 20 {
			people.Go(func() {
				if !errors.Is(r.sendCommand(), slack.ErrNotConnected) {
					addressed.Add(1)
				}
			})
		}
		r.ok(socket.WriteMessage(websocket.CloseMessage, goodbye))
		var arrived int32
		for socket.ReadJSON(new(doc)) == nil {
			arrived++
		}
		people.Wait()
		r.ok(socket.Close())
		equal(t, arrived, addressed.Load())
	}
	for range r.Violations() {
		r.breaks(slack.RuleAckDeadline) // This app acks nothing.
	}
}

func TestRollCallLeavesOnlyTheLiving(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	for range 20 {
		r.advance(time.Minute)
		r.ok(r.connect().socket.Close())
		r.ok(r.RollCall(r.ctx))
		equal(t, r.Connections(), []int{1})
	}
}
