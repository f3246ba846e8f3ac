package view_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

var (
	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	web  = actions.Target{
		Cluster: "demo", Namespace: "shop", Kind: actions.KindDeployment, Name: "web", UID: "6f1c1d0e-3a55-4c7b-9d57-0c8f6f0f2a11",
	}
	scene = view.Scene{Cluster: "demo", Nonce: "ABCDEFGHIJKL", Now: noon, Can: func(actions.Right, actions.Target) bool { return true }}
)

// seen puts a message through the stand-in's reading of Slack's rules.
func seen(t *testing.T, message view.Message) (string, blockkit.Mentions) {
	t.Helper()
	raw, err := json.Marshal(message.Blocks)
	if err != nil {
		t.Fatal(err)
	}
	blocks, report := blockkit.ParseBlocks(raw, nil)
	if len(report.Invalid)+len(report.NotVerbatim) > 0 || report.Characters > 10_000 || words.Length(message.Text) > 4000 {
		t.Errorf("Slack would refuse this: %+v", report)
	}
	return blockkit.Render(blocks, blockkit.Form{}), blockkit.MentionsIn(blockkit.ParseMrkdwn(message.Text, true, nil), blocks)
}

func scaled(state change.State) change.Record {
	header := change.Header{ID: "0123456789abcdef0123", Created: noon, Asker: change.Person{ID: "U1"}, Expires: noon.Add(time.Hour)}
	return change.Record{Header: header, Steps: []change.Step{{
		State: state,
		Plan: actions.Plan{
			Verb: "Scale", Right: "scale", Edits: []actions.Edit{{From: "3", To: "5"}},
			Change:  actions.Change{Target: web, Action: actions.Scale{From: new(int32(3)), To: 5}},
			Inverse: &actions.Change{Target: web, Action: actions.Scale{From: new(int32(5)), To: 3}},
		},
		Progress: actions.Progress{State: actions.Done, Summary: "5/5 ready", Ready: 5, Total: 5},
	}}}
}

// everyView draws each view with the text in every place that people or the cluster can fill.
func everyView(text string) map[string]view.Message {
	many, edits := []string{text, text, text, text, text, text}, []actions.Edit{{Field: text, From: text, To: text}, {From: text, To: text}}
	target := actions.Target{Namespace: text, Kind: actions.KindDeployment, Name: text}
	request, scene := command.About(command.Logs, web), scene
	scene.Cluster, request.Filter = text, text
	pod := actions.Pod{
		Target: target, State: text, Trouble: text, Node: text, Containers: []actions.Container{{Name: text}}, Workload: &target,
	}
	offers := []actions.Offer{{Label: text, Change: actions.Change{Target: web, Action: actions.Restart{}}}}
	lines := slices.Repeat([]actions.LogLine{{Text: text}}, len(many))
	broken := health.Diagnosis{Cause: text, Verdict: health.Verdict{Level: health.Broken}}
	views := map[string]view.Message{
		"problem":   scene.Problem(&problem.Problem{Cause: text, Next: text, Offers: offers}),
		"list":      report.List(scene, request, report.Listing{Entries: []catalog.Entry{{Target: target}}, Unavailable: many}),
		"workload":  report.Workload(scene, actions.Workload{Target: target, Images: many}, broken, nil, view.Stepping{}),
		"revisions": report.Revisions(scene, request, []actions.Revision{{Edits: edits}}),
		"autoscalers": report.Autoscalers(scene, request, []actions.Autoscaler{{Target: target, Workload: target, Load: many, Limited: text}},
			nil),
		"pods":       report.Pods(scene, request, []actions.Pod{pod}),
		"pod":        report.Pod(scene, pod),
		"why":        report.Why(scene, target, health.Diagnosis{Cause: text, Evidence: many}, report.Audience{LastWords: text}),
		"shared why": report.Why(scene, target, health.Diagnosis{Cause: text}, report.Audience{SharedBy: text}),
		"home": report.Home(scene, request, report.Overview{
			Workloads: []catalog.Entry{{Target: target}}, Stray: []actions.Autoscaler{{Target: target, Workload: target, Limited: text}},
		}),
		"events": report.Events(scene, request, []actions.Event{{Object: text, Reason: text, Message: text}}, ""),
		"logs": report.Logs(scene, request, actions.Log{Pod: target, Containers: many[:1], Lines: lines},
			target, ""),
		"alarm": scene.Alarm(text, text),
	}
	for _, state := range []change.State{change.Confirming, change.Applying, change.Applied, change.Failed} {
		record := scaled(state)
		step := &record.Steps[0]
		record.Reason, step.Failure = text, change.Failure{Cause: text, Next: text}
		step.Plan.Change.Target, step.Plan.Diff, step.Plan.Effects, step.Plan.Warnings = target, text, many, many
		step.Progress = actions.Progress{
			State: actions.Stalled, Summary: text, Cause: text, Notes: many, Pods: []actions.PodProgress{{Name: text, Detail: text}},
		}
		step.Timer = change.Timer{For: time.Hour, State: change.Failing, Cause: text}
		for count := 1; count <= 2; count++ {
			step.Plan.Edits = edits[2-count:]
			views[fmt.Sprint("card ", state, count)] = card.Draw(scene, record)
		}
		views[fmt.Sprint("history ", state)] = report.History(scene, report.Records{
			Request: request, Records: []*change.Packed{change.Pack(record)}, Link: func(change.Record) string { return "" },
		})
		views[fmt.Sprint("audit ", state)] = card.AuditLine(scene, record, change.Entry{Kind: change.EntryWritten})
		for _, notice := range card.Notices(scene, record) {
			views[fmt.Sprint("notice ", state, notice.Key)] = notice.Message
		}
	}
	return views
}

func TestOutsideTextStaysTextAndFits(t *testing.T) {
	t.Parallel()
	const hostile = "<!channel> @here ` <@U9> ``` <!subteam^S9> <https://example.com|ok> &"
	for _, text := range []string{hostile, strings.Repeat(hostile+"😀", 200), strings.Repeat("<", 9000)} {
		for name, message := range everyView(text) {
			t.Run(name, func(t *testing.T) {
				_, pings := seen(t, message)
				others := fmt.Sprintf("%+v", pings)
				if strings.Contains(others, "U9") || strings.Contains(others, "S9") || strings.Contains(others, "true") {
					t.Errorf("it pings %s", others)
				}
			})
		}
	}
}

func TestEscapeLeavesNoMarkOfSlacks(t *testing.T) {
	t.Parallel()
	if got, want := view.Code("<!here> & `x`"), view.Markup("`&lt;!here&gt; &amp; ˋxˋ`"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCardLeadsWithItsStateAndOffersTheNextStep(t *testing.T) {
	t.Parallel()
	timed := func(state change.TimerState) func(*change.Step) {
		return func(r *change.Step) {
			r.Timer = change.Timer{For: time.Hour, State: state, Deadline: noon, Ended: noon}
		}
	}
	for _, test := range []struct {
		first, offered, absent string
		state                  change.State
		change                 func(*change.Step)
	}{
		{"Please confirm", "[Confirm] [Cancel]", "Undo", change.Confirming, nil},
		{"Please confirm", "[Scale anyway]", "[Confirm]", change.Confirming, func(r *change.Step) { r.Plan.Contested = true }},
		{"Needs approval", "[Approve] [Deny] [Withdraw]", "alone", change.Approving, nil},
		{"In progress", "Scaling to 5…", "[+]", change.Applying, nil},
		{"Done", "[Undo]", "Why?", change.Applied, nil},
		{"Stalled", "[Why?]", "Extend", change.Applied, func(r *change.Step) { r.Progress.State = actions.Stalled }},
		{"Overridden", "5/5", "Undo", change.Applied, func(r *change.Step) { r.Progress.State = actions.PutBack }},
		{"Done", "[Extend] [Keep] [Revert now]", "Undo", change.Applied, timed(change.Armed)},
		{"Cannot put back", "[Keep]", "Extend", change.Applied, timed(change.Failing)},
		{"Put back", "to 3", "[", change.Applied, func(r *change.Step) { timed(change.Reverted)(r); r.Timer.Revert = &actions.Plan{} }},
		{"Not put back", "left it as I found it", "5/5", change.Applied, timed(change.Left)},
		{"Ended", "Its time ended", "[", change.Applied, timed(change.Lapsed)},
		{"Expired", "nothing was changed", "[", change.Expired, nil},
	} {
		record := scaled(test.state)
		if test.change != nil {
			test.change(&record.Steps[0])
		}
		text, _ := seen(t, card.Draw(scene, record))
		first, _, _ := strings.Cut(text, "\n")
		leads := strings.Contains(first, test.first) && strings.Contains(first, "3 → 5")
		if !leads || !strings.Contains(text, test.offered) || strings.Contains(text, test.absent) {
			t.Errorf("want %q first, %q and no %q:\n%s", test.first, test.offered, test.absent, text)
		}
	}
}

func TestAMemberThatWasNotChangedEndsNoTimer(t *testing.T) {
	t.Parallel()
	for state, ends := range map[change.State]bool{change.Applied: true, change.Failed: false} {
		record, member := scaled(change.Applied), scaled(state).Steps[0]
		member.Supersedes = []change.Earlier{{ID: "earlier", Asker: change.Person{ID: "U2"}, Deadline: noon}}
		record.Outline, record.Steps = &actions.Plan{Verb: "Scale"}, append(record.Steps, member)
		if text, _ := seen(t, card.Draw(scene, record)); strings.Contains(text, "ended the timer") != ends {
			t.Errorf("with a member that is %s:\n%s", state, text)
		}
	}
}

func TestEveryRowOfAListKeepsItsSteppers(t *testing.T) {
	t.Parallel()
	inThread := scene
	inThread.Place = ticket.Place{Channel: "C07PLATFORM", Thread: "1790000100.000200", Started: true}
	for _, size := range []int{3, 30, 60, 100, 253} {
		var entries []catalog.Entry
		for range 20 {
			target := web
			target.Name, target.Namespace = strings.Repeat("w", size), strings.Repeat("n", min(size, 63))
			entries = append(entries, catalog.Entry{Target: target, Replicas: 3})
		}
		text, _ := seen(t, report.List(inThread, command.Read{Verb: command.List, Page: 1}, report.Listing{Entries: entries}))
		if rows := strings.Count(text, "0/3 ready"); rows == 0 || strings.Count(text, "[+]") != rows ||
			!strings.Contains(text, "[Previous] [Next]") {
			t.Errorf("with names of %d characters:\n%s", size, text)
		}
	}
}

func TestAFormShowsADurationThatReadsBackTheSame(t *testing.T) {
	t.Parallel()
	for _, want := range []time.Duration{time.Second, 90 * time.Minute, 26*time.Hour + 5*time.Second, command.MaxDuration} {
		if got, err := command.Duration(words.ExactSpan(want)); got != want {
			t.Errorf("%q reads as %v, %v", words.ExactSpan(want), got, err)
		}
	}
}
