package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// startAlertmanager leaves a run without silences if the program is not installed.
func (r *rig) startAlertmanager() {
	program, installed := alertmanager.Find()
	if !installed {
		r.t.Log("Alertmanager is not installed, so nothing is silenced")
		return
	}
	var err error
	r.alertmanager, err = alertmanager.Start(r.t.Context(), r.open.Cluster, program, func([]byte) {})
	r.must(err)
	r.t.Cleanup(func() { r.must(r.alertmanager.Stop()) })
}

// silence makes one, and may extend it or end it early. Alertmanager loses some of its replies.
func (t *turn) silence() {
	if t.alertmanager == nil {
		return
	}
	mayLoseReply := func() {
		if t.chance(40) {
			t.faults.add("Alertmanager's reply lost after a write")
			t.alertmanager.LoseReply()
		}
	}
	t.seconds = 8
	q := t.ask(edit{t.web.with(keySilence), "false", "true"}, true)
	q.cleared = time.Time{}
	mayLoseReply()
	t.send(q, "silence "+q.name, t.chance(30))
	t.answer(q)
	for _, label := range []string{"Extend", "End now"} {
		card, ok := t.await(q.at, func(m slack.Message) bool { return q.isSubjectOf(m) && strings.Contains(m.String(), "["+label+"]") })
		if !ok {
			return
		}
		if t.chance(50) {
			mayLoseReply()
			t.click(t.seat, card, label)
		}
	}
}

func (r *rig) gatherSilences() (silences []silence) {
	if r.alertmanager == nil {
		return nil
	}
	all, err := r.alertmanager.Silences(r.t.Context())
	r.must(err)
	for _, each := range all {
		silences = append(silences, silence{comment: each.Comment, matchers: fmt.Sprint(each.Matchers), from: each.StartsAt, to: each.EndsAt})
	}
	return silences
}

func TestTheChecksOfSilencesCanFail(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*evidence){
		"":                func(*evidence) {},
		"made twice":      func(e *evidence) { e.silences = append(e.silences, e.silences[0]) },
		"nobody agreed":   func(e *evidence) { e.requests[0].cleared = time.Time{} },
		"outlasted":       func(e *evidence) { e.silences[0].to = second(60) },
		"have no record":  func(e *evidence) { e.silences = append(e.silences, silence{comment: "record=other]"}) },
		"contradicts its": func(e *evidence) { e.messages[0].status = "Not done" },
		"is not final":    func(e *evidence) { e.messages[0].status = "In force" },
	} {
		plan := edit{web("", "").with(keySilence), "false", "true"}
		e := evidence{
			requests: []request{{edit: plan, at: second(0), cleared: second(1)}},
			records: []record{{id: "one", plan: plan, versions: []version{
				{at: second(1), state: "applied", timer: "armed", message: "1"}, {at: second(9), state: "applied", timer: "lapsed", message: "1"},
			}}},
			messages: []message{{ts: "1", status: "Ended"}},
			silences: []silence{{comment: "[deckhand Deployment/web record=one]", from: second(1), to: second(9)}},
		}
		spoil(&e)
		l := newLedger(e)
		got := slices.Concat(wrongSilences(l), falseCards(l))
		if (len(got) == 0) != (want == "") || !strings.Contains(strings.Join(got, "\n"), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
