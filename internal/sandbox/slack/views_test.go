package slack_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const textField = `"type":"plain_text_input"`

func TestTriggerRules(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	use := func(method, trigger string) answer {
		return r.call(method, `"trigger_id":%q,"view":%s`, trigger, view("Hi"))
	}
	fresh := func() string { return r.command("").at("payload.trigger_id") }
	first, late := fresh(), fresh()
	r.advance(timeout)
	r.wantError(use("views.open", first), "")
	r.wantError(use("views.open", first), "exchanged_trigger_id")
	r.advance(time.Millisecond)
	r.wantError(use("views.open", late), "expired_trigger_id")
	r.wantError(use("views.open", "made-up"), "invalid_trigger_id")
	r.wantError(use("views.push", fresh()), "not_found")
	r.breaks(slack.RuleTrigger, slack.RuleTrigger, slack.RuleTrigger, slack.RuleViewStack)

	r.SetHook(func(slack.Call) slack.Fault {
		r.advance(2 * timeout)
		return slack.Fault{}
	})
	r.wantError(use("views.open", fresh()), "expired_trigger_id") // Slack's delay is no violation.
}

func TestViewStack(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	fromModal := func(method, next string) answer {
		return r.call(method, `"trigger_id":%q,"view":%s`, r.click(r.modal(), "Next").at("payload.trigger_id"), next)
	}
	named := `{"external_id":"mine","notify_on_close":true,` + view("One", button("Next", "1"))[1:]
	first := r.open(named)
	r.wantError(fromModal("views.open", view("Two")), "invalid_trigger_id")
	r.wantError(fromModal("views.push", named), "duplicate_external_id")
	r.wantError(fromModal("views.push", view("Two", button("Next", "1"))), "")
	r.wantError(fromModal("views.push", view("Three", button("Next", "1"))), "")
	r.wantError(fromModal("views.push", view("Four")), "push_limit_reached")
	r.breaks(slack.RuleViewStack, slack.RuleViewStack, slack.RuleViewStack)

	update := func(next string) answer {
		return r.call("views.update", `"external_id":"mine","hash":%q,"view":%s`, first.Hash, next)
	}
	r.wantError(update(view("Huge", slices.Repeat([]string{section(strings.Repeat("x", 3000))}, 90)...)), "view_too_large")
	r.wantError(update(view(strings.Repeat("x", 25))), "invalid_arguments")
	r.breaks(slack.RuleMessageSize, slack.RuleBlockKit)
	r.wantError(update(named), "")
	r.wantError(update(named), "hash_conflict")

	must(r.alice.CloseModal(r.ctx))
	equal(t, r.modal().Title, "Two")
	must(r.alice.CloseModal(r.ctx))
	equal(t, must(r.deliver("", func() error { return errOf(r.alice.CloseModal(r.ctx)) })).at("payload.type"), "view_closed")
	r.wantError(update(named), "not_found")
}

func TestAnswersToASubmission(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		ack, shows string
		broken     []slack.Rule
	}{
		"close":              {"", "", nil},
		"clear":              {`{"response_action":"clear"}`, "", nil},
		"update":             {`{"response_action":"update","view":` + view("Next") + `}`, "Next", nil},
		"push":               {`{"response_action":"push","view":` + view("Next") + `}`, "Next", nil},
		"errors":             {`{"response_action":"errors","errors":{"n":"No."}}`, "Form\nName: x\n  error: No.\n[Back] [Save]", nil},
		"error with no home": {`{"response_action":"errors","errors":{"other":"No."}}`, "Form", []slack.Rule{slack.RuleAckContent}},
		"unknown action":     {`{"response_action":"dance"}`, "Form", []slack.Rule{slack.RuleAckContent}},
		"invalid view":       {`{"response_action":"update","view":` + view("") + `}`, "Form", []slack.Rule{slack.RuleBlockKit}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := connected(t, slack.Options{})
			before := r.open(view("Form", input("n", "Name", textField)))
			r.ok(r.alice.Fill(r.ctx, "Name", "x"))
			result, f, err := r.submit(tc.ack)
			equal(t, f.at("payload.view.state.values.n.v.value"), "x")
			equal(t, err != nil, tc.broken != nil)
			equal(t, result.Errors["Name"] == "No.", name == "errors")
			if m, open := r.alice.Modal(); open != (tc.shows != "") || !strings.HasPrefix(m.String(), tc.shows) {
				t.Errorf("open is %t, showing %q; want %q", open, m, tc.shows)
			}
			equal(t, before.String(), "Form\nName:\n[Back] [Save]")
			r.breaks(tc.broken...)
		})
	}
}

func TestSlackChecksAFormFirst(t *testing.T) {
	t.Parallel()
	r := connected(t, slack.Options{})
	r.open(view("Form", input("n", "Count", `"type":"number_input","is_decimal_allowed":false,"min_value":"0","max_value":"9"`)))
	for typed, want := range map[string]string{
		"":     "Please complete this required field.",
		"five": "Enter a number.",
		"2.5":  "Enter a whole number.",
		"-1":   "Enter a number of at least 0.",
		"10":   "Enter a number of at most 9.",
	} {
		r.ok(r.alice.Fill(r.ctx, "Count", typed))
		equal(t, must(r.alice.PressEnter(r.ctx, "Count")).Errors, map[string]string{"Count": want})
	}
	r.ok(r.alice.Fill(r.ctx, "Count", "five"))
	filled := r.modal()
	_, first, err := r.submit("", slack.Raw())
	r.ok(err)
	second := must(r.deliver("", func() error { return errOf(r.alice.SubmitAgain(r.ctx, filled, slack.Raw())) }))
	equal(t, first.at("payload.view.state.values.n.v.value"), "five")
	equal(t, second.at("payload.view"), first.at("payload.view"))
}

func TestValuesAcrossAnUpdate(t *testing.T) {
	t.Parallel()
	for prefilled, want := range map[slack.Prefilled]string{
		slack.PrefilledValue: "map[type:plain_text_input value:new]", slack.PrefilledNull: "map[type:plain_text_input value:<nil>]",
		slack.PrefilledAbsent: "",
	} {
		r := connected(t, slack.Options{Prefilled: prefilled})
		m := r.open(view("Form", input("a", "Kept", textField+`,"initial_value":"old"`)))
		updated := textField + `,"initial_value":"new"`
		r.call("views.update", `"view_id":%q,"view":%s`, m.ID, view("Form", input("a", "Kept", updated), input("b", "Added", updated)))
		equal(t, r.modal().String(), "Form\nKept: old\nAdded: new\n[Back] [Save]")
		_, f, err := r.submit("")
		r.ok(err)
		equal(t, f.at("payload.view.state.values.b.v"), want)
	}
}
