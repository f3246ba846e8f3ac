package chat

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestPostRetriesOnlyWhatIsSafe(t *testing.T) {
	t.Parallel()
	posted := reply(`{"ok":true,"ts":"1.1"}`)
	for _, tc := range []struct {
		name             string
		replies          []http.HandlerFunc
		calls            int
		fails, permanent bool
	}{
		{"passing faults", []http.HandlerFunc{status(500, ""), refusal("service_unavailable"), posted}, 3, false, false},
		{"lasting fault", []http.HandlerFunc{status(503, "")}, replyTries, true, false},
		{"refusal", []http.HandlerFunc{refusal("not_in_channel")}, 1, true, true},
		{"lost reply", []http.HandlerFunc{hangUp, posted}, 1, true, false},
		{"may have landed", []http.HandlerFunc{refusal("fatal_error"), posted}, 1, true, false},
		{"failure with no reason", []http.HandlerFunc{reply(`{"ok":false}`)}, 1, true, false},
		{"token echoed", []http.HandlerFunc{refusal("bad xoxb-" + secret)}, 1, true, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			p := newPeer(t, Config{})
			p.script("chat.postMessage", tc.replies...)
			ts, err := p.client.postInTurn(t.Context(), "C1", "0.5", Message{Text: "hi"})
			if (err != nil) != tc.fails || (ts == "") != tc.fails || IsPermanent(err) != tc.permanent || strings.Contains(fmt.Sprint(err), secret) {
				t.Errorf("Post = %q, %v (permanent: %v)", ts, err, IsPermanent(err))
			}
			calls := p.expectCalls("chat.postMessage", tc.calls)
			expectContains(t, calls[0].body, "parse=none", "unfurl_links=false", "unfurl_media=false", "thread_ts=0.5")
			if got := p.metric("deckhand_slack_calls_total"); got != float64(tc.calls) {
				t.Errorf("counted %v calls, want %d", got, tc.calls)
			}
		})
	}
}

func TestPostObeysRetryAfter(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.script("chat.postMessage", status(429, ""), reply(`{"ok":true,"ts":"1.1"}`))
	if _, err := p.client.postInTurn(t.Context(), "C1", "", Message{Text: "hi"}); err != nil {
		t.Fatal(err)
	}
	if calls := p.expectCalls("chat.postMessage", 2); calls[1].at.Sub(calls[0].at) < time.Second {
		t.Errorf("retried after %v, want a second", calls[1].at.Sub(calls[0].at))
	}
}

func TestRespond(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.script("hook", status(500, ""), reply("ok"), reply(`{"ok":true}`))
	for _, err := range []error{
		p.client.Respond(t.Context(), p.responseURL(), Message{Text: "a"}, false),
		p.client.Respond(t.Context(), p.responseURL(), Message{Text: "b"}, true),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	calls := p.expectCalls("hook", 3)
	expectContains(t, calls[1].body, `{"text":"a","response_type":"ephemeral","replace_original":false}`)
	expectContains(t, calls[2].body, `{"text":"b","replace_original":true}`)
}

func TestRespondReportsFaultsWithoutTheURL(t *testing.T) {
	t.Parallel()
	for says, answer := range map[string]http.HandlerFunc{
		"used_url":    refusal("used_url"),
		"expired_url": status(404, "expired_url"),
		"HTTP 400":    status(400, "no route to /hook/hook/"+secret),
		"EOF":         hangUp,
		"HTTP 307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/api/elsewhere", http.StatusTemporaryRedirect)
		},
	} {
		p := newPeer(t, Config{})
		p.script("hook", answer)
		err := p.client.Respond(t.Context(), p.responseURL(), Message{Text: "a"}, false)
		if text := fmt.Sprint(err); !strings.Contains(text, says) || strings.Contains(text, secret) {
			t.Errorf("got %v, want %s and no URL", err, says)
		}
		p.expectCalls("elsewhere", 0)
	}
}

func TestRespondRefusesAnotherHost(t *testing.T) {
	t.Parallel()
	p, other := newPeer(t, Config{}), newPeer(t, Config{})
	err := p.client.Respond(t.Context(), other.responseURL(), Message{Text: "a"}, false)
	if !IsPermanent(err) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want a permanent error without the URL", err)
	}
	other.expectCalls("hook", 0)
}

func TestTrustedURL(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]bool{
		"https://hooks.slack.com/commands/1":     true,
		"https://HOOKS.slack.com:443/1":          true,
		"https://hooks.slack-gov.com/1":          true,
		"http://stand-in.test:8080/hook":         true,
		"http://stand-in.test:8081/hook":         false,
		"http://hooks.slack.com/1":               false,
		"https://hooks.slack.com:8443/1":         false,
		"https://notslack.com/1":                 false,
		"https://hooks.slack.com.example.test/1": false,
		"https://hooks.slack.com@example.test/1": false,
		"https://example.test/.slack.com":        false,
		"https://[::1%25.slack.com]/1":           false,
		"":                                       false,
	} {
		if _, got := trustedURL(address, "http://stand-in.test:8080/api/"); got != want {
			t.Errorf("trustedURL(%q) = %v, want %v", address, got, want)
		}
	}
}

func TestOpenModalIsNeverRetried(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.script("views.open", status(500, ""))
	if id, err := p.client.OpenModal(t.Context(), "trigger", *noticeModal("hi")); err == nil {
		t.Errorf("opened %q, want an error", id)
	}
	p.expectCalls("views.open", 1)
}

func TestPermalink(t *testing.T) {
	t.Parallel()
	c := newPeer(t, Config{}).client
	if got := c.Permalink("C1", "17.0002", ""); got != "" {
		t.Errorf("before Slack has answered: %q", got)
	}
	if _, err := c.Identify(t.Context()); err != nil {
		t.Fatal(err)
	}
	for thread, want := range map[string]string{
		"":        "https://acme.slack.com/archives/C1/p170002",
		"17.0001": "https://acme.slack.com/archives/C1/p170002?cid=C1&thread_ts=17.0001",
	} {
		if got := c.Permalink("C1", "17.0002", thread); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
