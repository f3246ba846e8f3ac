package blockkit_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// expand writes out P"text" and M"text" as plain_text and mrkdwn objects.
func expand(short string) []byte {
	return []byte(textShorthand.ReplaceAllStringFunc(short, func(match string) string {
		if match[0] == 'P' {
			return `{"type":"plain_text","text":` + match[1:] + `}`
		}
		return `{"type":"mrkdwn","verbatim":true,"text":` + match[1:] + `}`
	}))
}

var textShorthand = regexp.MustCompile(`\b[PM]"[^"]*"`)

func actions(element string) string { return `{"type":"actions","elements":[` + element + `]}` }

func input(element string) string { return `{"type":"input","label":P"l","element":{` + element + `}}` }

func modal(properties string) string { return `{"type":"modal",` + properties + `}` }

// problems checks a modal, or else the blocks of a message.
func problems(source string) []blockkit.Problem {
	if strings.HasPrefix(source, `{"type":"modal"`) {
		_, report := blockkit.ParseView(expand(source), nil)
		return report.Invalid
	}
	_, report := blockkit.ParseBlocks(expand("["+source+"]"), nil)
	return report.Invalid
}

func TestLengthLimitsCountUTF16(t *testing.T) {
	t.Parallel()
	const button, menu = `{"type":"button","text":P"b",`, `{"type":"static_select","options":[`
	for template, limit := range map[string]int{
		`{"type":"section","text":M"$"}`:                                                     3000,
		`{"type":"section","fields":[M"$"]}`:                                                 2000,
		`{"type":"header","text":P"$"}`:                                                      150,
		`{"type":"divider","block_id":"$"}`:                                                  255,
		`{"type":"input","label":P"$","element":{"type":"external_select"}}`:                 2000,
		actions(`{"type":"button","text":P"$"}`):                                             75,
		actions(button + `"value":"$"}`):                                                     2000,
		actions(button + `"url":"$"}`):                                                       3000,
		actions(button + `"action_id":"$"}`):                                                 255,
		actions(button + `"accessibility_label":"$"}`):                                       75,
		actions(button + `"confirm":{"title":P"t","text":P"$","confirm":P"y","deny":P"n"}}`): 300,
		actions(button + `"confirm":{"title":P"t","text":P"t","confirm":P"$","deny":P"n"}}`): 30,
		actions(menu + `{"text":P"$","value":"v"}]}`):                                        75,
		actions(menu + `{"text":P"t","value":"$"}]}`):                                        75,
		actions(`{"type":"external_select","placeholder":P"$"}`):                             150,
		modal(`"blocks":[],"title":P"$"`):                                                    24,
		modal(`"blocks":[],"title":P"t","submit":P"$"`):                                      24,
		modal(`"blocks":[],"title":P"t","private_metadata":"$"`):                             3000,
	} {
		full := strings.Repeat("x", limit-2) + "🚀"
		if got := problems(strings.Replace(template, "$", full, 1)); got != nil {
			t.Errorf("%s at %d: %v", template, limit, got)
		}
		if got := problems(strings.Replace(template, "$", full+"x", 1)); len(got) != 1 {
			t.Errorf("%s over %d: %v, want one problem", template, limit, got)
		}
	}
}

func TestCountLimits(t *testing.T) {
	t.Parallel()
	const divider, option = `{"type":"divider"}`, `{"text":P"t","value":"#"}`
	for _, tc := range []struct {
		template, item string
		limit          int
	}{
		{`$`, divider, 50},
		{modal(`"title":P"t","blocks":[$]`), divider, 100},
		{`{"type":"section","fields":[$]}`, `P"f"`, 10},
		{`{"type":"context","elements":[$]}`, `P"c"`, 10},
		{actions(`$`), `{"type":"button","text":P"b"}`, 25},
		{actions(`{"type":"static_select","options":[$]}`), option, 100},
		{actions(`{"type":"checkboxes","options":[$]}`), option, 10},
		{actions(`{"type":"overflow","options":[$]}`), option, 5},
	} {
		for extra := range 2 {
			items := make([]string, tc.limit+extra)
			for i := range items {
				items[i] = strings.Replace(tc.item, "#", fmt.Sprint(i), 1)
			}
			if got := problems(strings.Replace(tc.template, "$", strings.Join(items, ","), 1)); len(got) != extra {
				t.Errorf("%s with %d items: %v", tc.template, len(items), got)
			}
		}
	}
}

func TestInvalidBlocks(t *testing.T) {
	t.Parallel()
	const named, one = `{"type":"button","text":P"b","action_id":"a"}`, `{"text":P"t","value":"1"}`
	focused := input(`"type":"plain_text_input","focus_on_load":true`)
	for _, tc := range [][2]string{
		{`7`, "must provide an object"},
		{`{"type":"carousel"}`, "unsupported type"},
		{`{"type":"section"}`, "missing required field"},
		{`{"type":"section","text":P""}`, "not 0 [json-pointer:/blocks/0/text/text]"},
		{`{"type":"header","text":M"h"}`, "must be one of"},
		{`{"type":"section","text":{"type":"mrkdwn","text":"t","emoji":true}}`, "additional property: emoji"},
		{`{"type":"divider","block_id":"a"},{"type":"divider","block_id":"a"}`, `block_id "a" already exists`},
		{`{"type":"rich_text","elements":[{"type":"rich_text_preformatted","elements":[{"type":"text","text":""}]}]}`, "not 0"},
		{actions(``), "at least 1"},
		{actions(named + "," + named), `action_id "a" already exists`},
		{actions(`{"type":"button","text":P"b","disabled":true}`), "additional property: disabled"},
		{actions(`{"type":"button","text":P"b","style":"default"}`), "must be one of"},
		{actions(`{"type":"plain_text_input"}`), "unsupported element"},
		{actions(`{"type":"overflow","options":[` + one + "," + one + `]}`), "already exists"},
		{actions(`{"type":"static_select","options":[` + one + `],"initial_option":{"text":P"t","value":"2"}}`), "one of the options"},
		{input(`"type":"number_input","is_decimal_allowed":false`), "modals only"},
		{focused + "," + focused, "only one element"},
		{modal(`"title":P"t","blocks":[` + focused + `]`), "must define submit"},
		{modal(`"title":P"t","blocks":[],"submit_disabled":true`), "additional property"},
		{modal(`"title":P"t","submit":P"s","blocks":[` + input(`"type":"number_input"`) + `]`), "is_decimal_allowed"},
		{modal(`"title":P"t","submit":P"s","blocks":[` + input(`"type":"number_input","is_decimal_allowed":true,"min_value":0`) + `]`),
			"must provide a string"},
	} {
		if got := fmt.Sprint(problems(tc[0])); !strings.Contains(got, tc[1]) {
			t.Errorf("%s: %s, want %q", tc[0], got, tc[1])
		}
	}
}

func TestMentions(t *testing.T) {
	t.Parallel()
	names := blockkit.Names{"U1": "alice", "S1": "oncall"}
	loose := func(text string) string { return `{"type":"section","text":{"type":"mrkdwn","text":"` + text + `"}}` }
	for source, want := range map[string]string{
		`{"type":"section","text":M"<@U1> <@U1|al> <!subteam^S1>","fields":[M"<!here|here>"]}`: "{[U1] [S1] [here]}",
		`{"type":"context","elements":[M"` + "`<!channel>`" + `"]}`:                            "{[] [] [channel]}",
		`{"type":"section","text":M"@here @alice &lt;!channel&gt;"}`:                           "{[] [] []}",
		`{"type":"section","text":P"<!channel> @here"}`:                                        "{[] [] []}",
		loose("@here, @alice and @oncall."):                                                    "{[U1] [S1] [here]}",
		loose("me@here @nobody"):                                                               "{[] [] []}",
		`{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` +
			`{"type":"text","text":"<!here>"},{"type":"user","user_id":"U1"}]}]}`: "{[U1] [] []}",
	} {
		blocks, _ := blockkit.ParseBlocks(expand("["+source+"]"), names)
		if got := fmt.Sprint(blockkit.MentionsIn(nil, blocks)); got != want {
			t.Errorf("%s mentions %s, want %s", source, got, want)
		}
	}
}

func TestMrkdwnReadsAs(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"*bold _both_* ~gone~ `a*b*`":          "bold both gone a*b*",
		"max_surge_pods, 2 * 3 * 4, **":        "max_surge_pods, 2 * 3 * 4, **",
		"&amp;lt; &lt;b&gt; &quot;":            "&lt; <b> &quot;",
		"_<!date^1^{date_short_pretty}|then>_": "then",
		"<https://a.example|docs> <name>":      "docs <name>",
		"see\n```\n*raw*\n```\n&gt; quoted":    "see\n*raw*\nquoted",
		"open ``` fence":                       "open ``` fence",
	} {
		if got := blockkit.ParseMrkdwn(source, true, nil).String(); got != want {
			t.Errorf("%q reads as %q, want %q", source, got, want)
		}
	}
}

func TestRender(t *testing.T) {
	t.Parallel()
	const a, b = `{"text":P"A","value":"a"}`, `{"text":P"B","value":"b"}`
	blocks, report := blockkit.ParseBlocks(expand(`[
		{"type":"header","text":P"Title"},
		{"type":"section","text":M"*web* by <@U1>","fields":[M"Ready"],"accessory":{"type":"overflow","options":[`+a+`,`+b+`]}},
		{"type":"divider"},
		{"type":"context","elements":[P"one",P"two"]},
		{"type":"actions","elements":[{"type":"button","text":P"Go"},{"type":"external_select","placeholder":P"Find"}]},
		{"type":"input","block_id":"why","label":P"Reason","hint":P"Be brief.","element":{"type":"plain_text_input","placeholder":P"Why?"}},
		{"type":"input","label":P"Extras","element":{"type":"checkboxes","options":[`+a+`,`+b+`],"initial_options":[`+b+`]}}
	]`), blockkit.Names{"U1": "alice"})
	if report.Invalid != nil {
		t.Fatal(report.Invalid)
	}
	const want = `Title
web by @alice [⋯ A | B]
Ready
---
one two
[Go] [Find ▾]
Reason: (Why?)
  hint: Be brief.
  error: Needed.
Extras: ☐ A ☑ B`
	if diff := cmp.Diff(want, blockkit.Render(blocks, blockkit.Form{Errors: map[string]string{"why": "Needed."}})); diff != "" {
		t.Error(diff)
	}
}
