package slack_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

func TestPostingRules(t *testing.T) {
	t.Parallel()
	long := func(last int) string {
		return `"blocks":[` + strings.Repeat(section(strings.Repeat("x", 3000))+",", 3) + section(strings.Repeat("x", last)) + "]"
	}
	for name, tc := range map[string]struct {
		channel, body, code string
		rule                slack.Rule
	}{
		"public without the bot":  {slack.Public, `"text":"hi"`, "not_in_channel", ""},
		"private without the bot": {slack.Private, `"text":"hi"`, "channel_not_found", ""},
		"a DM":                    {slack.DM, `"text":"hi"`, "channel_not_found", ""},
		"10,000 characters":       {slack.Ops, long(1000), "", ""},
		"10,001 characters":       {slack.Ops, long(1001), "msg_blocks_too_long", slack.RuleMessageSize},
		"long text":               {slack.Ops, `"text":"` + strings.Repeat("x", 4001) + `"`, "msg_too_long", slack.RuleMessageSize},
		"nothing":                 {slack.Ops, `"blocks":[]`, "no_text", slack.RuleRequest},
		"bad metadata":            {slack.Ops, `"text":"hi","metadata":7`, "invalid_metadata_format", slack.RuleRequest},
		"bad block":               {slack.Ops, `"blocks":[` + section("") + `]`, "invalid_blocks", slack.RuleBlockKit},
		"not verbatim":            {slack.Ops, `"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"hi"}}]`, "", slack.RuleVerbatim},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, slack.Options{})
			r.wantError(r.call("chat.postMessage", `"channel":%q,%s`, tc.channel, tc.body), tc.code)
			equal(t, len(r.Messages(tc.channel)) == 1, tc.code == "")
			if tc.rule != "" {
				r.breaks(tc.rule)
			}
		})
	}
}

func TestVersionsAndPings(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{})
	ts := r.call("chat.postMessage", `"channel":%q,"text":"<!subteam^%s> @here","blocks":[%s]`,
		slack.Ops, slack.OnCall, section("one")).at("ts")
	r.wantError(r.call("chat.update", `"channel":%q,"ts":%q,"text":"two <!channel>"`, slack.Ops, ts), "")
	m := r.alice.Messages()[0]
	equal(t, m.Pings, blockkit.Mentions{Groups: []string{slack.OnCall}})
	equal(t, m.Mentions, blockkit.Mentions{Broadcasts: []string{"channel"}})
	r.wantError(r.call("chat.delete", `"channel":%q,"ts":%q`, slack.Ops, ts), "")
	r.wantError(r.call("chat.update", `"channel":%q,"ts":%q,"text":"three"`, slack.Ops, ts), "message_not_found")
	equal(t, fmt.Sprint(r.Versions(m)), "[one two @channel two @channel]")
	equal(t, r.Latest(m).Deleted, true)
	equal(t, r.alice.Screen(), "")

	r.call("chat.postMessage", `"channel":%q,"text":"@here","link_names":true`, slack.Ops)
	equal(t, r.alice.Messages()[0].Pings.Broadcasts, []string{"here"})
}

func TestEphemeralMessages(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{Channels: []slack.Channel{{ID: "C1", Name: "small", HasBot: true, Members: []string{slack.Bob}}}})
	whisper := func(channel, thread string) answer {
		return r.call("chat.postEphemeral", `"channel":%q,"user":%q,"thread_ts":%q,"blocks":[%s]`,
			channel, slack.Alice, thread, button("Go", "1"))
	}
	r.wantError(whisper("C1", ""), "user_not_in_channel")
	ts := whisper(slack.Ops, "").at("message_ts")
	bob := r.As(slack.Bob, slack.Ops)
	equal(t, bob.Screen(), "")
	r.fails(errOf(bob.Click(r.ctx, r.alice.Messages()[0], "Go")), "only to someone else")
	for _, method := range []string{"chat.update", "chat.delete"} {
		r.wantError(r.call(method, `"channel":%q,"ts":%q,"text":"hi"`, slack.Ops, ts), "message_not_found")
		r.breaks(slack.RuleVisibility)
	}

	parent := r.show(section("parent"))
	whisper(slack.Ops, parent.TS)
	equal(t, len(r.alice.Thread(parent.TS)), 0)
	r.breaks(slack.RuleVisibility)
	must(bob.Say(r.ctx, "a reply", slack.InThread(parent.TS)))
	whisper(slack.Ops, parent.TS)
	equal(t, fmt.Sprint(r.alice.Thread(parent.TS)), "[a reply [Go]]")
}

func TestResponseURLLimits(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	worn, old := r.command("").at("payload.response_url"), r.command("").at("payload.response_url")
	for range 5 {
		r.wantError(r.post(worn, "", `{"text":"hi","replace_original":true}`), "")
	}
	equal(t, len(r.alice.Messages()), 5) // A command's URL never replaces.
	r.wantError(r.post(worn, "", `{"text":"hi"}`), "used_url")
	r.advance(30 * time.Minute)
	r.wantError(r.post(old, "", `{"text":"hi"}`), "")
	r.advance(time.Second)
	r.wantError(r.post(old, "", `{"text":"hi"}`), "expired_url")
	r.breaks(slack.RuleResponseURL, slack.RuleResponseURL)
}

func TestAnsweringAClick(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		body, screen string
		broken       []slack.Rule
	}{
		"privately":      {`"replace_original":false`, "== deckhand\n[Go]\n== deckhand (only visible to you)\nhi\n", nil},
		"in the channel": {`"replace_original":false,"response_type":"in_channel"`, "== deckhand\n[Go]\n== deckhand\nhi\n", nil},
		"replace":        {`"replace_original":true`, "== deckhand\nhi\n", nil},
		"delete":         {`"delete_original":true`, "", nil},
		"no flag":        {`"blocks":null`, "== deckhand\nhi\n", []slack.Rule{slack.RuleResponseURL}},
		"new visibility": {`"replace_original":true,"response_type":"ephemeral"`, "== deckhand\nhi\n", []slack.Rule{slack.RuleVisibility}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := connected(t, slack.Options{})
			url := r.click(r.show(button("Go", "1")), "Go").at("payload.response_url")
			r.wantError(r.post(url, "", `{"text":"hi",`+tc.body+`}`), "")
			equal(t, r.alice.Screen(), tc.screen)
			r.breaks(tc.broken...)
		})
	}
}
