package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slack-go/slack"
)

func mention(eventID, fields string) string {
	return envelope("events_api", fmt.Sprintf(`{"event_id":%q,"event":{"type":"app_mention","channel":"C1","ts":"1.1",%s}}`, eventID, fields))
}

func interactive(kind, fields string) string {
	return envelope("interactive", fmt.Sprintf(`{"type":%q,"user":{"id":"U1"},%s}`, kind, fields))
}

func TestWhatIsNotForTheBotIsStillAcknowledged(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	var handled atomic.Int32
	start(t, p.client, func(context.Context, Event) Answer {
		handled.Add(1)
		return Answer{}
	})
	s := receive(t, p.sockets)
	s.send("not JSON")
	const plain = `"user":"U1","text":"<@UBOT> list"`
	for _, frame := range []string{
		mention("Ev1", plain), // the only one that counts
		mention("Ev1", plain),
		mention("Ev2", plain+`,"edited":{"user":"U1"}`),
		mention("Ev3", plain+`,"bot_id":"B1"`),
		mention("Ev4", `"text":"<@UBOT> list"`),
		mention("Ev5", `"user":"U1","text":"<@UBOT2> list"`),
		envelope("events_api", `{"event":{"type":"new_event","user":{"id":"U1"}}}`),
		envelope("slash_commands", `[1]`),
		envelope("new_kind", `{}`),
		interactive("view_closed", `"view":{}`),
		interactive("block_actions", `"actions":[]`),
		`{"type":7,"envelope_id":"e"}`,
	} {
		if got := s.ask(frame); got != emptyAck {
			t.Errorf("ack of %s = %s", frame, got)
		}
	}
	if handled.Load() != 1 {
		t.Errorf("handled %d events, want 1", handled.Load())
	}
	eventually(t, "every ack is counted", func() bool { return p.metric("deckhand_acks_total") == 12 })
}

func TestAcknowledgements(t *testing.T) {
	t.Parallel()
	form := incoming{Event: Event{Kind: Submit}, firstInput: "count"}
	of := func(kind Kind) incoming { return incoming{Event: Event{Kind: kind}} }
	for _, tc := range []struct {
		name   string
		in     incoming
		answer Answer
		want   string
	}{
		{"silent command", of(Command), Answer{}, emptyAck},
		{"reply", of(Command), Answer{Text: "hi"}, `"payload":{"text":"hi","response_type":"ephemeral"}`},
		{"click", of(Click), Answer{Text: "hi"}, emptyAck},
		{"close", form, Answer{}, emptyAck},
		{"field error", form, Answer{FieldErrors: []FieldError{{"b", "no"}}}, `"payload":{"response_action":"errors","errors":{"b":"no"}}`},
		{"update", form, Answer{Update: noticeModal("wait")}, `"payload":{"response_action":"update","view":{"type":"modal"`},
		{"text on a form", form, Answer{Text: "busy"}, `"errors":{"count":"busy"}`},
		{"text on a modal with no input", of(Submit), Answer{Text: "busy"}, `"text":"busy"`},
		{"field error too long", form, Answer{FieldErrors: []FieldError{{"b", strings.Repeat("<", 4000)}}}, "too long to show"},
		{"no options", of(Suggest), Answer{}, `"payload":{"options":[]}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			data, _, _ := acknowledgement("e", tc.in, tc.answer)
			expectContains(t, string(data), tc.want)
		})
	}
}

func TestOptionsAreTrimmedToFit(t *testing.T) {
	t.Parallel()
	for length := 1; length <= 75; length++ {
		text := strings.Repeat("&", length)
		option := slack.NewOptionBlockObject(text, slack.NewTextBlockObject(slack.PlainTextType, text, false, false), nil)
		options := slices.Repeat([]*slack.OptionBlockObject{option}, 150)
		kept := len(fittingOptions("e", options))
		_, fits := ack{"e", ackPayload{Options: options[:kept]}}.encode()
		_, roomForMore := ack{"e", ackPayload{Options: options[:kept+2]}}.encode()
		if !fits || kept > maxOptions || (kept < maxOptions && roomForMore) {
			t.Errorf("with texts of %d: kept %d, fits = %v, room for more = %v", length, kept, fits, roomForMore)
		}
	}
}

func TestAnswersTooLargeForAnAckFollowIt(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	large := strings.Repeat("x", maxAckBytes)
	start(t, p.client, func(_ context.Context, e Event) Answer {
		if e.Kind == Submit {
			return Answer{Update: noticeModal(large)}
		}
		return Answer{Text: large}
	})
	s := receive(t, p.sockets)
	expectContains(t, s.ask(p.command("U1", "")), emptyAck)
	expectContains(t, s.ask(interactive("view_submission", `"view":{"id":"V1"}`)), "Loading…")
	for _, method := range []string{"hook", "views.update"} {
		eventually(t, method+" is called", func() bool { return len(p.called(method)) == 1 })
		expectContains(t, p.called(method)[0].body, large)
	}
}

func TestAPanicCostsOneRequest(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{MaxInFlight: 3})
	start(t, p.client, func(_ context.Context, e Event) Answer {
		switch e.Text {
		case "now":
			panic(e.ResponseURL)
		case "later":
			return Answer{Then: func(context.Context) { panic("boom") }}
		}
		return Answer{Text: e.Text}
	})
	s := receive(t, p.sockets)
	expectContains(t, s.ask(p.command("U1", "now")), textPanicked)
	expectContains(t, s.ask(p.command("U1", "later")), emptyAck)
	eventually(t, "the person is told", func() bool { return len(p.called("hook")) == 1 })
	expectContains(t, s.ask(p.command("U1", "fine")), `"text":"fine"`)
	if got := p.metric("deckhand_panics_total"); got != 2 {
		t.Errorf("counted %v panics, want 2", got)
	}
}

func TestOnePersonCannotFloodTheBot(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{PerPersonPerMinute: 1})
	start(t, p.client, func(context.Context, Event) Answer {
		return Answer{Text: "served", Options: []*slack.OptionBlockObject{{Value: "served"}}}
	})
	s := receive(t, p.sockets)
	expectContains(t, s.ask(p.command("U1", "")), "served")
	expectContains(t, s.ask(p.command("U1", "")), textTooFast)
	expectContains(t, s.ask(interactive("view_submission", `"view":{"blocks":[{"type":"section"},{"type":"input","block_id":"n"}]}`)),
		`"n":"`+textTooFast)
	expectContains(t, s.ask(interactive("block_suggestion", `"value":"w"`)), "served")
	expectContains(t, s.ask(p.command("U2", "")), "served")

	for method, frame := range map[string]string{
		"hook":               interactive("block_actions", fmt.Sprintf(`"actions":[{}],"response_url":%q`, p.responseURL())),
		"views.update":       interactive("block_actions", `"actions":[{}],"view":{"id":"V1"}`),
		"chat.postEphemeral": mention("Ev1", `"user":"U1","text":"<@UBOT> list"`),
	} {
		expectContains(t, s.ask(frame), emptyAck)
		eventually(t, method+" is called", func() bool { return len(p.called(method)) == 1 })
		expectContains(t, p.called(method)[0].body, "minute")
	}
}

func TestWorkInFlightIsBounded(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{MaxInFlight: 2, PerPersonPerMinute: 1e6})
	release := make(chan struct{})
	start(t, p.client, func(context.Context, Event) Answer {
		return Answer{Then: func(context.Context) { <-release }}
	})
	s := receive(t, p.sockets)
	for _, want := range []string{emptyAck, emptyAck, textBusy} {
		expectContains(t, s.ask(p.command("U1", "")), want)
	}
	close(release)
	eventually(t, "there is room again", func() bool { return s.ask(p.command("U1", "")) == emptyAck })
}
