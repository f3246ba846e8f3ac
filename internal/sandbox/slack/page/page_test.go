package page_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/browser"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/page"
)

func start(t *testing.T) *slack.Server {
	t.Helper()
	s, err := slack.Start(slack.Options{RateMultiplier: 100, AckTimeout: time.Minute, Commands: []string{"/kube"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		for _, violation := range s.Violations() {
			t.Error(violation)
		}
	})
	page.Mount(s, page.Options{
		Suggestions: []string{"/kube web", "/kube list", "/kube help", "@deckhand scale web 5"},
		Scenarios: []page.Scenario{
			{Title: "Ship a bad release", Run: func(context.Context) error { return nil }, Next: "/kube undo"},
			{Title: "Fill the nodes", Run: func(context.Context) error { return errors.New("no room") }},
		},
	})
	return s
}

// Run with -artifacts to keep the screenshots.
func TestInBrowser(t *testing.T) {
	t.Parallel()
	for _, width := range []int{browser.Phone, browser.Desktop} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			s := start(t)
			b := browser.Open(t, s.URL(), width)
			b.WaitText("A stand-in for Slack")
			b.WaitText("The bot is not connected")
			startApp(t, s)
			b.WaitGone("The bot is not connected")

			look := func(name string) {
				t.Helper()
				b.Screenshot(filepath.Join(t.ArtifactDir(), name+".png"))
				if b.Overflows() {
					t.Errorf("the %s scrolls sideways", name)
				}
			}
			readCard(t, b)
			look("card")
			useControls(b)
			useModal(b, look)
			useThread(b, look)
			switchAround(b)
			look("channel")
		})
	}
}

func readCard(t *testing.T, b *browser.Browser) {
	t.Helper()
	b.Type("/kube " + markup)
	b.WaitText("You said " + markup)
	b.WaitText("Only visible to you")
	b.Tap("/kube web")
	b.WaitText("@alice scaled web to 3, just now")
	b.WaitText("Reverts 2026-09-21 at 11:13 PM") // 14:13 UTC.
	if n := b.Count(".message img, .message b"); n != 0 {
		t.Errorf("text became %d elements", n)
	}
	if n := b.Count(".message a"); n != 1 {
		t.Errorf("the card has %d links, want only the https one", n)
	}
}

func useControls(b *browser.Browser) {
	b.Tap("Scale up")
	b.WaitText("alice sent up 4")
	b.Tap("Delete")
	b.Tap("Yes, delete")
	b.WaitText("alice sent delete web")
	b.Tap("Find a workload")
	b.Fill("Search", "db")
	b.Tap("staging/db")
	b.WaitText("alice sent workload staging/db")
}

func useModal(b *browser.Browser, look func(string)) {
	b.Tap("Set…")
	b.WaitFocus("Replicas")
	b.PressEnter()
	b.WaitText("It is already at 3.")
	look("modal")
	b.Keys("5")
	b.WaitGone("It is already at 3.")
	b.PressEnter()
	b.WaitText("Submitted 5 [] [] with 0 extras")
	b.WaitGone("Scale Deployment")

	b.Tap("Set…")
	b.Fill("Replicas", "")
	b.Tap("Scale")
	b.WaitText("Please complete this required field.")
	b.Fill("Replicas", "12")
	b.Tap("Workload")
	b.Fill("Search", "api")
	b.WaitText("shop/api")
	look("type-ahead")
	b.Tap("shop/api")
	b.Tap("Speed")
	b.Tap("Fast")
	b.Tap("Tell the team")
	b.Tap("Scale")
	b.WaitText("Submitted 12 [shop/api] [Fast] with 1 extras")
	b.WaitGone("Scale Deployment")

	b.Tap("Set…")
	b.Tap("Cancel")
	b.WaitGone("Scale Deployment")
}

func useThread(b *browser.Browser, look func(string)) {
	b.Tap("More options")
	b.Tap("Logs")
	b.Tap("1 reply")
	b.WaitText("Here are the Logs")
	b.Reply("@deckhand thanks")
	b.WaitText("@deckhand thanks")
	look("thread")
	b.Reply("/kube web")
	b.WaitText("/kube is not supported in threads")
	b.Tap("Close thread")
	b.WaitText("2 replies")
}

func switchAround(b *browser.Browser) {
	b.SwitchTo("bob")
	b.WaitGone("Only visible to you")
	b.Tap("Scale up")
	b.WaitText("bob sent up 4")

	b.OpenChannel("private")
	b.WaitGone("shop/web")
	b.WaitText("Add the bot")
	b.Type("/invite @deckhand")
	b.WaitGone("Add the bot")
	b.Tap("Fill the nodes")
	b.WaitText("Fill the nodes: no room")
	b.Tap("Ship a bad release")
	b.Tap("/kube undo")
	b.WaitText("You said undo")
	b.Type("/nope")
	b.WaitText("/nope is not a valid command")
}

func TestOnlyThePageItselfMayAct(t *testing.T) {
	t.Parallel()
	const hello = `{"kind":"say","user":"` + slack.Alice + `","channel":"` + slack.Ops + `","text":"hello"}`
	for name, tc := range map[string]struct {
		host, header, value, body string
		status, messages          int
		answer                    string
	}{
		"same origin":    {header: "Sec-Fetch-Site", value: "same-origin", body: hello, status: 200, messages: 1},
		"localhost":      {host: "localhost:8080", body: hello, status: 200, messages: 1},
		"another origin": {header: "Origin", value: "https://other.example", body: hello, status: 403},
		"another site":   {header: "Sec-Fetch-Site", value: "cross-site", body: hello, status: 403},
		"foreign host":   {host: "other.example", body: hello, status: 403, answer: "localhost"},
		"not JSON":       {body: "hello", status: 400, answer: "JSON"},
		"unknown action": {body: `{"kind":"dance"}`, status: 200, answer: "no action"},
		"unknown person": {body: `{"kind":"say","text":"hello"}`, status: 200, answer: "no person"},
		"lost message":   {body: `{"kind":"click","ts":"1.2","version":1}`, status: 200, answer: "is gone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+"/page/act", strings.NewReader(tc.body))
			if err != nil {
				t.Fatal(err)
			}
			req.Host = tc.host
			if tc.header != "" {
				req.Header.Set(tc.header, tc.value)
			}
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = resp.Body.Close() }()
			answer, err := io.ReadAll(resp.Body)
			if err != nil || resp.StatusCode != tc.status || !strings.Contains(string(answer), tc.answer) {
				t.Errorf("got %d %s (%v), want %d with %q", resp.StatusCode, answer, err, tc.status, tc.answer)
			}
			if n := len(s.Messages(slack.Ops)); n != tc.messages {
				t.Errorf("%d messages were posted, want %d", n, tc.messages)
			}
		})
	}
}
