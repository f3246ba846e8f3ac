package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// shift is the owner's timeline of the shop and their handover, with a timed change in force.
type shift struct{ timeline, handover slack.Message }

func (w *matrix) prepareShift(t *testing.T) (s shift) {
	t.Helper()
	w.say(t, owner, "timeline board")
	s.timeline = w.awaitButton(t, owner, "board", "Post")
	w.say(t, owner, "handover")
	s.handover = w.awaitButton(t, owner, "Handover", "Take over")
	return s
}

// tryShift has someone who may not act ask for a timeline and a handover, and tap the buttons of the owner's.
func (w *matrix) tryShift(t *testing.T, s shift, person, refusal string, hidden []string) {
	t.Helper()
	admitted := person == viewer || person == neighbour
	if person == viewer {
		w.say(t, person, "timeline board")
		w.awaitButton(t, person, "board", "Copy as Markdown")
	} else {
		refusal := refusal + "|no namespace or workload named"
		for _, typed := range []string{"timeline board", "@timeline board", "timeline -n " + w.shop} {
			w.expectRefusal(t, typed, person, refusal, hidden, func() { w.say(t, person, typed) })
		}
		for _, label := range []string{"Post", "Copy as Markdown"} {
			w.expectRefusal(t, label, person, refusal, hidden, func() { w.press(t, person, buttonValue(s.timeline, label)) })
		}
	}
	w.expectRefusal(t, "Take over", person, refusal+"|taken nothing over", hidden, func() {
		w.press(t, person, buttonValue(s.handover, "Take over"))
	})
	if !admitted {
		w.expectRefusal(t, "handover", person, refusal, hidden, func() { w.say(t, person, "handover") })
		return
	}
	began := time.Now()
	w.say(t, person, "handover")
	w.await(t, person, "their handover", func() bool { return strings.Contains(w.answers(person, began), "Handover") })
	if answer := w.answers(person, began); slices.ContainsFunc(append(hidden, hiddenCluster), func(name string) bool {
		return strings.Contains(answer, name)
	}) {
		t.Errorf("their handover reveals one of %q:\n%s", hidden, answer)
	}
}
