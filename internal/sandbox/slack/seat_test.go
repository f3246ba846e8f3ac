package slack_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestTypedTextArrivesAsSlackSendsIt(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	for typed, want := range map[string]string{
		"scale api.example.com 4":   "scale <http://api.example.com|api.example.com> 4",
		"ghcr.io/acme/web:1.2":      "<http://ghcr.io/acme/web:1.2|ghcr.io/acme/web:1.2>",
		"deployment.apps/web 2.5":   "deployment.apps/web 2.5",
		"https://example.com/?a&b":  "<https://example.com/?a&amp;b>",
		"ask @bob, bob@example.com": "ask <@" + slack.Bob + ">, <mailto:bob@example.com|bob@example.com>",
		"<!channel>":                "&lt;!channel&gt;",
	} {
		_, f := r.mention(typed)
		equal(t, f.at("payload.event.text"), "<@"+slack.BotUser+"> "+want)
	}
	_, f := r.mention("a <b>", slack.Raw())
	equal(t, f.at("payload.event.text"), "<@"+slack.BotUser+"> a <b>")

	f = must(r.deliver(`{"response_type":"in_channel","text":"ok"}`, func() error {
		return errOf(r.As(slack.Bob, slack.Private).Command(r.ctx, "/scale\u00a0a.com <5>"))
	}))
	equal(t, f.at("payload.command")+"|"+f.at("payload.text"), "/scale|a.com &lt;5&gt;")
	equal(t, r.As(slack.Alice, slack.Private).Screen(), "== bob\n/scale a.com <5>\n== deckhand\nok\n")
}

func TestWhatNeverReachesTheApp(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{Commands: []string{"/scale"}})
	r.fails(errOf(r.alice.Command(r.ctx, "/other")), "not a valid command")
	r.fails(errOf(r.alice.Command(r.ctx, "/scale", slack.InThread("1.2"))), "not supported in threads")
	r.fails(errOf(r.As(slack.Outsider, slack.Shared).Command(r.ctx, "/scale")), "another organisation")
	must(r.As(slack.Alice, slack.Public).Mention(r.ctx, "hello"))
	must(r.alice.Say(r.ctx, "no mention"))
	equal(t, r.command("").at("type"), "slash_commands")
}

func TestRedeliverAndEdit(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	said, first := r.mention("scale web 4")
	again := must(r.deliver("", func() error { return errOf(r.alice.Redeliver(r.ctx, said)) }))
	equal(t, again.at("payload"), first.at("payload"))
	equal(t, first.at("retry_attempt")+again.at("retry_attempt"), "01")

	edit := must(r.deliver("", func() error { return errOf(r.alice.Edit(r.ctx, said, "scale web 9")) }))
	equal(t, edit.at("payload.event.ts"), said.TS)
	equal(t, edit.at("payload.event.edited.user"), slack.Alice)
	equal(t, edit.at("payload.event_id") == first.at("payload.event_id"), false)
	equal(t, r.alice.Screen(), "== alice\n@deckhand scale web 9\n")
}

func TestClickFindsOneControl(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	m := r.show(section("web") + "," + button("+", "web") + "," + section("db") + "," + button("+", "db") +
		`,{"type":"actions","elements":[{"type":"overflow","options":[` + option("Logs") + `]},` +
		`{"type":"static_select","options":[` + option("Fast") + `]}]}`)
	r.fails(errOf(r.alice.Click(r.ctx, m, "+")), "found 2 controls")
	r.fails(errOf(r.alice.Click(r.ctx, m, "-")), "found no control")
	r.fails(errOf(r.alice.Click(r.ctx, m, "+", slack.Near("cache"))), "found no control")
	r.call("chat.update", `"channel":%q,"ts":%q,"text":"The buttons of an old snapshot still work."`, slack.Ops, m.TS)

	const value, chosen = "payload.actions.0.value", "payload.actions.0.selected_option.value"
	equal(t, r.click(m, "+", slack.Near("db")).at(value), "db")
	equal(t, r.click(m, "+", slack.Nth(1)).at(value), "web")
	equal(t, r.click(m, "+", slack.Nth(2), slack.WithValue("altered")).at(value), "altered")
	equal(t, r.click(m, "Logs").at(chosen), "Logs")
	equal(t, r.click(m, "Logs", slack.WithValue("altered")).at(chosen), "altered")
	equal(t, must(r.deliver("", func() error { return errOf(r.alice.Choose(r.ctx, m, "", "", "Fast")) })).at(chosen), "Fast")
}

func TestTypeAheadAnswerIsChecked(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	m := r.show(`{"type":"actions","elements":[{"type":"external_select"}]}`)
	typing := func(query string) func() error {
		return func() error {
			_, _, err := r.alice.TypeAhead(r.ctx, m, "", query)
			return err
		}
	}
	r.ok(typing("we")()) // Under three characters nothing is sent.
	equal(t, must(r.deliver(`{"options":[]}`, typing("web"))).at("payload.value"), "web")
	r.fails(errOf(r.deliver(`{}`, typing("web"))), "not valid")
	r.breaks(slack.RuleBlockKit)
}
