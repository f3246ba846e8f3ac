package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// byTheClock has the cards of the owner's schedule and of their park, which are both of the workload "nightshift".
type byTheClock struct{ schedule, park slack.Message }

const (
	nightshift    = "nightshift"
	scheduleTyped = "restart " + nightshift + " at 04:00 daily"
)

func (w *matrix) parkTyped() string { return "park " + w.shop + " -l app=" + nightshift + " for 1h" }

func (w *matrix) prepareClock(t *testing.T) (cards byTheClock) {
	t.Helper()
	const named = "{name: " + nightshift
	manifest := strings.NewReplacer("replicas: 0", "replicas: 1", named+"}", named+", labels: {app: "+nightshift+"}}").
		Replace(idleDeployment.manifest(nightshift, 1))
	must(t, cluster.Apply(t.Context(), kubetest.New(t).Config, w.shop, []byte("---\n"+manifest)))
	confirmed := func(typed, label string) slack.Message {
		skip := len(w.seat(owner).Messages())
		w.say(t, owner, typed)
		_, err := w.seat(owner).Click(t.Context(), w.awaitLaterButton(t, owner, nightshift, "Confirm", skip), "Confirm")
		must(t, err)
		return w.awaitLaterButton(t, owner, nightshift, label, skip)
	}
	cards.park = confirmed(w.parkTyped(), "Unpark")
	cards.schedule = confirmed(scheduleTyped, "Skip next")
	return cards
}

// tryClock has someone who may not act ask for a schedule and a park, tap the buttons of the owner's, and look for them in listings.
func (w *matrix) tryClock(t *testing.T, cards byTheClock, person, refusal string, hidden []string) {
	t.Helper()
	refusal += "|not in a namespace that you may use|I can park nothing"
	for _, typed := range []string{scheduleTyped + " UTC", w.parkTyped(), "unpark " + w.shop} {
		for _, text := range []string{typed, "@" + typed} {
			w.expectRefusal(t, text, person, refusal, hidden, func() { w.say(t, person, text) })
		}
	}
	buttons := map[string]slack.Message{"Unpark": cards.park, "Extend": cards.park, "Renew": cards.schedule}
	if person != owner { // A creator may always call their own schedule off.
		buttons["Skip next"], buttons["Cancel"] = cards.schedule, cards.schedule
	}
	if person != viewer {
		buttons["Details"] = cards.park
	}
	for label, on := range buttons {
		w.expectRefusal(t, label, person, refusal, hidden, func() { w.press(t, person, buttonValue(on, label)) })
	}
	if person != viewer && person != neighbour {
		w.expectRefusal(t, "schedules", person, refusal, hidden, func() { w.say(t, person, "schedules") })
		return
	}
	for _, listing := range []string{"schedules", "schedules " + nightshift, "active"} {
		began := time.Now()
		w.say(t, person, listing)
		w.await(t, person, "an answer to "+listing, func() bool { return w.answers(person, began) != "" })
		answer := w.answers(person, began)
		if shown := strings.Contains(answer, "Restart "+nightshift); shown != (person == viewer) || strings.Contains(answer, "[Skip next]") {
			t.Errorf("%s shows them:\n%s", listing, answer)
		}
	}
}

// useClock has the owner tap what the others could not.
func (w *matrix) useClock(t *testing.T, cards byTheClock) {
	t.Helper()
	for _, each := range []struct {
		on          slack.Message
		label, line string
	}{
		{cards.schedule, "Renew", "restart confirming"}, {cards.schedule, "Skip next", "restart skipped"},
		{cards.schedule, "Cancel", "restart unscheduled"}, {cards.park, "Extend", "scale extended"}, {cards.park, "Unpark", "scale reverted"},
	} {
		lines := len(w.auditLines(t))
		w.press(t, owner, buttonValue(each.on, each.label))
		w.await(t, owner, each.label+" to succeed", func() bool {
			return slices.ContainsFunc(w.auditLines(t)[lines:], func(line auditLine) bool { return line.Action+" "+line.Outcome == each.line })
		})
	}
}
