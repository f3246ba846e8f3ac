package chat

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

const refresh = `{"type":"disconnect","reason":"refresh_requested"}`

func TestRefreshOpensTheNewSocketBeforeClosingTheOld(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	start(t, p.client, echo)
	old := receive(t, p.sockets)
	old.send(refresh)
	fresh := receive(t, p.sockets)
	expectContains(t, fresh.ask(p.command("U1", "new")), `"text":"new"`)
	expectContains(t, old.ask(p.command("U1", "old")), `"text":"old"`)
	eventually(t, "the reconnect is counted", func() bool { return p.metric("deckhand_slack_reconnects_total") == 1 })
	if !p.client.Connected() || p.metric("deckhand_slack_connected") != 1 {
		t.Error("not connected after a refresh")
	}
}

func TestASocketIsRenewedBeforeSlackEndsIt(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.client.timing.linger = time.Millisecond
	p.lifetime.Store(1)
	start(t, p.client, echo)
	old := receive(t, p.sockets)
	p.lifetime.Store(3600)
	old.beforeClose.Store(new(p.command("U1", "crossed the close frame")))
	expectContains(t, receive(t, receive(t, p.sockets).acks), "crossed the close frame")
}

func TestAnAckOutlivesItsSocket(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	began, release := make(chan struct{}), make(chan struct{})
	start(t, p.client, func(context.Context, Event) Answer {
		close(began)
		<-release
		return Answer{}
	})
	old := receive(t, p.sockets)
	old.send(p.command("U1", ""))
	receive(t, began)
	_ = old.conn.Close()
	fresh := receive(t, p.sockets)
	eventually(t, "the new socket is in use", func() bool { return p.metric("deckhand_slack_reconnects_total") == 1 })
	close(release)
	expectContains(t, receive(t, fresh.acks), emptyAck)
}

func TestOnlyASilentSocketIsReplaced(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.client.timing.ping, p.client.timing.silence = 20*time.Millisecond, 2*time.Second
	p.deaf.Store(true)
	start(t, p.client, echo)
	receive(t, p.sockets)
	p.deaf.Store(false)
	healthy := receive(t, p.sockets)
	select {
	case err := <-healthy.closed:
		t.Errorf("an idle socket that answers pings was closed: %v", err)
	case <-time.After(p.client.timing.silence * 3 / 2):
	}
}

func TestEndlessDisconnectsDoNotSpin(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.client.timing.retry = 40 * time.Millisecond
	start(t, p.client, echo)
	first := receive(t, p.sockets)
	first.send(refresh)
	for range 5 {
		receive(t, p.sockets).send(refresh)
	}
	calls := p.called(methodOpen)
	if took, least := calls[5].at.Sub(calls[0].at), (20+40+80+160)*time.Millisecond; took < least {
		t.Errorf("six connections took %v, want at least %v", took, least)
	}
	if err := receive(t, first.closed); !websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		t.Errorf("the oldest socket ended with %v, want an orderly close", err)
	}
}

func TestRunWaitsForSlackToComeUp(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.script("auth.test", hangUp, status(503, ""), reply(`{"ok":false}`), reply(`{"ok":true,"user_id":"UBOT"}`))
	p.script(methodOpen, status(502, ""), reply(`{"ok":true,"url":"ws://%zz/link?ticket=`+secret+`"}`), status(403, ""), p.socketAddress())
	start(t, p.client, echo)
	expectContains(t, receive(t, p.sockets).ask(p.command("U1", "hi")), `"text":"hi"`)
}

func TestRunEndsOnAWrongSetting(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		method string
		reply  http.HandlerFunc
		says   string
	}{
		{"auth.test", refusal("invalid_auth"), "SLACK_BOT_TOKEN"},
		{"auth.test", status(404, ""), "SLACK_API_URL"},
		{methodOpen, refusal("token_revoked"), "SLACK_APP_TOKEN"},
		{methodOpen, refusal("not_allowed_token_type"), "SLACK_APP_TOKEN"},
		{methodOpen, refusal("missing_scope"), "connections:write"},
	} {
		p := newPeer(t, Config{})
		p.script(tc.method, tc.reply)
		expectContains(t, fmt.Sprint(receive(t, start(t, p.client, echo).done)), tc.says)
	}
}

func TestRunEndsWhenTheBotTokenIsRevoked(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	run := start(t, p.client, echo)
	eventually(t, "connected", p.client.Connected)
	p.script("chat.postMessage", refusal("token_revoked"))
	if _, err := p.client.postInTurn(t.Context(), "C1", "", Message{Text: "hi"}); !IsPermanent(err) {
		t.Errorf("Post: %v, want a permanent error", err)
	}
	expectContains(t, fmt.Sprint(receive(t, run.done)), "token_revoked", "SLACK_BOT_TOKEN")
}

func TestASurplusOfConnectionsMustLast(t *testing.T) {
	t.Parallel()
	const warning = "more connections than there are replicas"
	for name, second := range map[string]int32{"rolling upgrade": 3, "another process": 4} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPeer(t, Config{Replicas: func() int { return 2 }})
			p.client.timing.recount = time.Millisecond
			p.connections.Store(3)
			p.script(methodOpen, p.socketAddress(), func(w http.ResponseWriter, r *http.Request) {
				p.connections.Store(second) // includes the socket that is being replaced
				p.socketAddress()(w, r)
			})
			run := start(t, p.client, echo)
			eventually(t, "Slack has counted again", func() bool { return p.metric("deckhand_slack_reconnects_total") == 1 })
			run.stop()
			if err := receive(t, run.done); err != nil {
				t.Fatal(err)
			}
			if warned := strings.Contains(p.log.String(), warning); warned != (second == 4) {
				t.Errorf("warned = %v:\n%s", warned, &p.log)
			}
		})
	}
}

func TestShutdownFinishesWhatItHasRead(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	began, stopped, release := make(chan struct{}, 2), make(chan struct{}), make(chan struct{})
	finished := make(chan error, 2)
	run := start(t, p.client, func(_ context.Context, e Event) Answer {
		began <- struct{}{}
		<-stopped
		return Answer{Text: e.Text, Then: func(ctx context.Context) {
			<-release
			finished <- ctx.Err()
		}}
	})
	s := receive(t, p.sockets)
	s.beforeClose.Store(new(p.command("U1", "crossed the close frame")))
	s.send(p.command("U1", "early"))
	receive(t, began)
	run.stop()
	close(stopped)

	expectContains(t, receive(t, s.acks), `"text":"early"`)
	eventually(t, "the late command is answered", func() bool { return len(p.called("hook")) == 1 })
	expectContains(t, p.called("hook")[0].body, "crossed the close frame")
	eventually(t, "disconnected", func() bool { return !p.client.Connected() })
	if len(run.done) > 0 {
		t.Error("Run returned with work in flight")
	}
	close(release)
	for range 2 {
		if err := receive(t, finished); err != nil {
			t.Errorf("work was cancelled with Run: %v", err)
		}
	}
}

func TestWorkIsCancelledAfterTheGracePeriod(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.client.timing.grace = time.Millisecond
	run := start(t, p.client, func(context.Context, Event) Answer {
		return Answer{Then: func(ctx context.Context) { <-ctx.Done() }}
	})
	receive(t, p.sockets).ask(p.command("U1", ""))
	run.stop()
	if err := receive(t, run.done); err != nil {
		t.Error(err)
	}
}
