package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slack-go/slack"

	standin "github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestAnEditOutlastsWhatPasses(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	c := New(cfg)
	c.timing.retry = time.Millisecond
	diff := slack.NewRichTextBlock("diff", slack.NewRichTextSection(slack.NewRichTextSectionTextElement("- max: 4", nil)))
	ts, err := c.postInTurn(ctx, standin.Ops, "", Message{Text: "asking", Blocks: []slack.Block{diff}})
	must(t, err)
	for _, code := range []string{"update_failed", "external_channel_migrating", "org_login_required"} {
		s.FailNext(methodUpdate, 1, standin.Fault{Error: code})
	}
	must(t, c.edit(ctx, standin.Ops, ts, Verdict, func() Message { return card("done") }))
	if got := s.Messages(standin.Ops)[0].String(); !strings.HasPrefix(got, "done") || strings.Contains(got, "max") {
		t.Errorf("the card reads %q", got)
	}
	s.FailNext(methodUpdate, 1, standin.Fault{Error: "edit_window_closed"})
	if err := c.edit(ctx, standin.Ops, ts, Verdict, showing("late")); !IsPermanent(err) {
		t.Errorf("a closed edit window gave %v", err)
	}
}

func TestSocketModeOffIsNoConnection(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	s.SetSocketMode(false)
	c := New(cfg)
	expectContains(t, fmt.Sprint(c.CheckAppToken(ctx)), "Socket Mode turned off")
	start(t, c, echo)
	must(t, s.Wait(ctx, func() bool { return s.Calls()[methodOpen] > 2 }))
	if c.Connected() {
		t.Error("connected to a socket that is sent nothing")
	}
	s.SetSocketMode(true)
	must(t, s.WaitConnected(ctx, 1))
}

func TestGridHasSiblingsAndSecondIDs(t *testing.T) {
	t.Parallel()
	people := []standin.Person{
		{ID: "U07DANA", GlobalID: "W07DANA", Name: "dana"}, {ID: "U07SIBLING", Name: "sibling", TeamID: standin.SiblingTeamID},
	}
	for _, orgWide := range []bool{false, true} {
		ctx, _, cfg := workspaceWith(t, standin.Options{People: people, OrgWide: orgWide})
		c := New(cfg)
		if sibling, err := c.Person(ctx, "U07SIBLING"); sibling.Member != orgWide || err != nil {
			t.Errorf("for the whole organisation: %v; got %+v, %v", orgWide, sibling, err)
		}
		for _, id := range []string{"U07DANA", "W07DANA"} {
			if dana, err := c.Person(ctx, id); dana.GlobalID != "W07DANA" || !dana.Member {
				t.Errorf("Person(%s) = %+v, %v", id, dana, err)
			}
		}
		if members, err := c.GroupMembers(ctx, standin.OnCall); !slices.Contains(members, standin.Alice) {
			t.Errorf("GroupMembers = %v, %v", members, err)
		}
	}
}

func TestAFormIsNotCoveredByALateAck(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	c, alice, filled := New(cfg), s.As(standin.Alice, standin.Ops), make(chan error, 2)
	form := *noticeModal("First")
	form.Submit = plain("Next")
	start(t, c, func(_ context.Context, e Event) Answer {
		if e.Kind == Submit {
			fill := func(ctx context.Context) { filled <- c.UpdateModal(ctx, e.View, *noticeModal("Second")) }
			return Answer{Update: noticeModal("Loading…"), Then: fill}
		}
		return Answer{Then: func(ctx context.Context) {
			_, err := c.OpenModal(ctx, e.Trigger, form)
			filled <- err
		}}
	})
	must(t, s.WaitConnected(ctx, 1))
	_, err := alice.Command(ctx, "/kube")
	must(t, err)
	must(t, receive(t, filled))
	_, err = alice.Submit(ctx)
	must(t, err)
	must(t, receive(t, filled))
	modal, _ := alice.Modal()
	expectContains(t, modal.String(), "Second")
}

func TestChannelsThatRestrict(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	c := New(cfg)
	said, err := s.As(standin.Alice, standin.Ops).Say(ctx, "resolved")
	must(t, err)
	s.LockThread(said.Message)
	if _, err := c.postInTurn(ctx, standin.Ops, said.TS, card("put back")); err != nil || s.Messages(standin.Ops)[1].ThreadTS != "" {
		t.Errorf("news for a locked thread did not reach the channel: %v", err)
	}
	for _, channel := range []standin.Channel{{ID: "C1", HasBot: true, ReadOnly: true}, {ID: "C2", HasBot: true, ThreadOnly: true}} {
		s.SetChannel(channel)
		if _, err := c.postInTurn(ctx, channel.ID, "", card("x")); !IsRestricted(err) || !IsPermanent(err) {
			t.Errorf("posting to %+v: %v", channel, err)
		}
	}
}

func TestAShortcutBringsEveryTextOfItsMessage(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	events := make(chan Event, 1)
	start(t, New(cfg), recording(events, func(context.Context, Event) Answer { return Answer{} }))
	must(t, s.WaitConnected(ctx, 1))
	alert, err := s.PostAsApp(standin.Ops, []byte(`{"username":"alerts",
		"blocks":[{"type":"header","block_id":"text","text":{"type":"plain_text","text":"one"}},{"type":"unheard_of","title":"two"}],
		"attachments":[{"color":"danger","text":"three","fields":[{"title":"four","value":"five"}],
			"blocks":[{"type":"context","elements":[{"type":"mrkdwn","text":"six"}]}]}]}`))
	must(t, err)
	_, err = s.As(standin.Alice, standin.Ops).Shortcut(ctx, alert, standin.Investigate)
	must(t, err)
	e := receive(t, events)
	if e.Kind != Shortcut || e.ActionID != standin.Investigate || e.Message != alert.TS || e.Channel != standin.Ops ||
		e.Text != "one\ntwo\nthree\nfour\nsix\nfour: five" {
		t.Errorf("got %+v", e)
	}
}

func TestRotatedTokensArePickedUp(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	var suffix atomic.Pointer[string]
	suffix.Store(new(""))
	cfg.ReadAppToken = func() (string, error) { return standin.AppToken + *suffix.Load(), nil }
	cfg.ReadBotToken = func() (string, error) { return standin.BotToken + *suffix.Load(), nil }
	c := New(cfg)
	c.timing.retry = time.Millisecond
	start(t, c, echo)
	must(t, s.WaitConnected(ctx, 1))
	eventually(t, "connected", c.Connected)

	// The files follow Slack by a while.
	s.RotateTokens(standin.AppToken+"-2", standin.BotToken+"-2")
	if _, err := c.postInTurn(ctx, standin.Ops, "", card("early")); err == nil || IsPermanent(err) {
		t.Errorf("between the two tokens: %v, want an error that passes", err)
	}
	suffix.Store(new("-2"))
	_, err := c.postInTurn(ctx, standin.Ops, "", card("rotated"))
	must(t, err)
	must(t, s.WaitConnected(ctx, 1))
	if got := c.redact(standin.BotToken + " " + standin.AppToken + "-2"); got != "[redacted] [redacted]" {
		t.Errorf("tokens are logged as %q", got)
	}
}

func TestATokenThatIsNotReplacedEndsRun(t *testing.T) {
	t.Parallel()
	ctx, s, cfg := workspace(t, 100)
	cfg.ReadAppToken = func() (string, error) { return standin.AppToken, nil }
	c := New(cfg)
	c.timing.retry, c.timing.rotation = time.Millisecond, 20*time.Millisecond
	run := start(t, c, echo)
	must(t, s.WaitConnected(ctx, 1))
	s.RevokeToken()
	expectContains(t, fmt.Sprint(receive(t, run.done)), "token_revoked", "SLACK_APP_TOKEN")
}
