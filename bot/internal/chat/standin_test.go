package chat

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/slack-go/slack"

	standin "github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// workspace starts the strict stand-in, and fails the test on any rule broken.
func workspace(t *testing.T, multiplier float64) (context.Context, *standin.Server, Config) {
	t.Helper()
	return workspaceWith(t, standin.Options{RateMultiplier: multiplier})
}

func workspaceWith(t *testing.T, opts standin.Options) (context.Context, *standin.Server, Config) {
	t.Helper()
	opts.AckTimeout = testTimeout
	s, err := standin.Start(opts)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testTimeout)
	t.Cleanup(func() {
		cancel()
		for _, violation := range s.Violations() {
			t.Error(violation)
		}
		s.Close()
	})
	return ctx, s, Config{AppToken: standin.AppToken, BotToken: standin.BotToken, APIURL: s.APIURL(), RateMultiplier: opts.RateMultiplier}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plain(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

func card(text string) Message {
	return Message{Text: text, Blocks: []slack.Block{
		slack.NewSectionBlock(plain(text), nil, nil),
		slack.NewActionBlock("buttons", slack.NewButtonBlockElement("go", "v1", plain("Go"))),
	}}
}

// recording copies every event to a channel.
func recording(events chan<- Event, answer Handler) Handler {
	return func(ctx context.Context, e Event) Answer {
		events <- e
		return answer(ctx, e)
	}
}

func TestMessagesThroughTheStandIn(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 10)
	c, events, alice := New(cfg), make(chan Event, 10), s.As(standin.Alice, standin.Ops)
	start(t, c, recording(events, func(context.Context, Event) Answer { return Answer{} }))
	must(t, s.WaitConnected(ctx, 1))
	see := func(text string) standin.Message {
		t.Helper()
		m, err := alice.WaitMessage(ctx, text)
		must(t, err)
		return m
	}
	click := func(text string) Event {
		t.Helper()
		_, err := alice.Click(ctx, see(text), "Go")
		must(t, err)
		return receive(t, events)
	}

	said, err := alice.Mention(ctx, "scale web 5")
	must(t, err)
	_, err = alice.Redeliver(ctx, said)
	must(t, err)
	_, err = alice.Edit(ctx, said, "scale web 6")
	must(t, err)
	if e := receive(t, events); e.Text != "scale web 5" || e.Message != said.TS || len(events) > 0 {
		t.Fatalf("got %+v and %d more, want the first mention alone", e, len(events))
	}

	ts, err := c.postInTurn(ctx, standin.Ops, said.TS, card("scaling"))
	must(t, err)
	must(t, c.edit(ctx, standin.Ops, ts, Verdict, func() Message { return card("ready") }))
	e := click("ready")
	if e.Thread != said.TS || e.Message != ts || e.Value != "v1" || e.Ephemeral {
		t.Errorf("click = %+v", e)
	}
	must(t, c.Respond(ctx, e.ResponseURL, card("private"), false))
	must(t, c.Respond(ctx, click("private").ResponseURL, card("replaced"), true))
	if _, there := alice.Find("private"); there || !see("replaced").Ephemeral() || see("ready").Version != 2 {
		t.Errorf("want the private message replaced, and the card edited once:\n%s", alice.Screen())
	}
	must(t, c.Whisper(ctx, standin.Ops, said.TS, standin.Alice, Message{Text: "psst"}))
	if see("psst").OnlyFor != standin.Alice {
		t.Error("a whisper is public")
	}
	if _, err := c.postInTurn(ctx, standin.Private, "", card("x")); !IsPermanent(err) {
		t.Errorf("posting where the bot is not: %v", err)
	}
}

func TestAFormThroughTheStandIn(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 10)
	c, events, alice := New(cfg), make(chan Event, 10), s.As(standin.Alice, standin.Ops)
	start(t, c, recording(events, func(_ context.Context, e Event) Answer {
		switch {
		case e.Kind == Suggest && e.Text == "w":
			return Answer{Options: []*slack.OptionBlockObject{slack.NewOptionBlockObject("shop/web", plain("web"), nil)}}
		case e.Kind == Submit && e.Field("count") == "0":
			return Answer{FieldErrors: []FieldError{{"count", "Too few."}}}
		case e.Kind == Submit:
			return Answer{Text: e.Metadata + " " + e.Field("name") + " " + e.Field("count")}
		}
		return Answer{}
	}))
	must(t, s.WaitConnected(ctx, 1))

	_, err := alice.Command(ctx, "/scale")
	must(t, err)
	id, err := c.OpenModal(ctx, receive(t, events).Trigger, *noticeModal("Loading…"))
	must(t, err)
	menu := slack.NewOptionsSelectBlockElement(slack.OptTypeExternal, plain("Search"), "pick")
	menu.MinQueryLength = new(0)
	must(t, c.UpdateModal(ctx, id, slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain("Scale"), Submit: plain("Scale"), PrivateMetadata: "meta",
		Blocks: slack.Blocks{BlockSet: []slack.Block{
			slack.NewInputBlock("name", plain("Workload"), nil, menu),
			slack.NewInputBlock("count", plain("Replicas"), nil, slack.NewNumberInputBlockElement(nil, "n", false)),
		}},
	}))
	form, err := alice.WaitModal(ctx, "Replicas")
	must(t, err)
	if options, _, err := alice.TypeAhead(ctx, form, "Workload", "zzz"); len(options) > 0 || err != nil {
		t.Errorf("type-ahead with no match = %v, %v", options, err)
	}
	_, err = alice.Choose(ctx, form, "Workload", "w", "web")
	must(t, err)
	for _, step := range []struct{ count, want string }{{"0", "Too few."}, {"5", "meta shop/web 5"}} {
		must(t, alice.Fill(ctx, "Replicas", step.count))
		_, err = alice.Submit(ctx)
		must(t, err)
		_, err = alice.WaitModal(ctx, step.want)
		must(t, err)
	}
}

func TestLookupsThroughTheStandIn(t *testing.T) {
	t.Parallel()
	ctx, _, cfg := workspace(t, 1)
	c := New(cfg)
	if self, err := c.Identify(ctx); self.UserID != standin.BotUser || !slices.Equal(self.Scopes, standin.DefaultScopes()) {
		t.Errorf("Identify = %+v, %v", self, err)
	}
	for id, want := range map[string]bool{standin.Alice: true, standin.Guest: false, standin.Outsider: false} {
		if person, err := c.Person(ctx, id); person.Member != want || err != nil {
			t.Errorf("Person(%s) = %+v, %v", id, person, err)
		}
	}
	if members, err := c.GroupMembers(ctx, standin.OnCall); !slices.Equal(members, []string{standin.Alice, standin.Bob}) {
		t.Errorf("GroupMembers = %v, %v", members, err)
	}
	for id, want := range map[string]bool{
		standin.Ops: true, standin.Public: false, standin.Private: false, standin.DM: false, standin.GroupDM: false,
	} {
		if in, err := c.InChannel(ctx, id); in != want || err != nil {
			t.Errorf("InChannel(%s) = %v, %v", id, in, err)
		}
	}

	cfg.AppToken, cfg.BotToken = cfg.BotToken, cfg.AppToken
	swapped := New(cfg)
	expectContains(t, fmt.Sprint(swapped.Run(ctx, echo)), "SLACK_BOT_TOKEN")
	expectContains(t, fmt.Sprint(swapped.CheckAppToken(ctx)), "SLACK_APP_TOKEN")
}

func TestTwoReplicasLoseNoCommandToRefreshes(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 1e6)
	cfg.Replicas = func() int { return 2 }
	start(t, New(cfg), echo)
	start(t, New(cfg), echo)
	must(t, s.WaitConnected(ctx, 2))

	refreshed, finish := context.WithCancel(ctx)
	var people sync.WaitGroup
	defer people.Wait()
	defer finish()
	for _, id := range []string{standin.Alice, standin.Bob, standin.Carol} {
		people.Go(func() {
			for sent := 0; sent < 20 || refreshed.Err() == nil; sent++ {
				if _, err := s.As(id, standin.Ops).Command(ctx, "/kube"); err != nil {
					t.Errorf("command %d: %v", sent, err)
					return
				}
			}
		})
	}
	for range 4 {
		s.Disconnect(s.Connections()[0], standin.RefreshRequested)
		must(t, s.WaitConnected(ctx, 2))
	}
}

func TestRevokedTokensEndRun(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 1)
	run := start(t, New(cfg), echo)
	must(t, s.WaitConnected(ctx, 1))
	s.RevokeToken()
	expectContains(t, fmt.Sprint(receive(t, run.done)), "token_revoked", "SLACK_APP_TOKEN")
}
