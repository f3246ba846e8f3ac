package report

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// markInconclusive stands where a green tick would be read as "false alarm".
const markInconclusive = "🔎"

// drawCauseUnder opens a diagnosis that stands under somebody else's message, and returns its summary. The subject comes first, since
// the bot may have chosen it. An alert can measure anything, so finding nothing is never an all-clear.
func drawCauseUnder(s *view.Sheet, under command.Under, target actions.Target, diagnosis health.Diagnosis) (summary string) {
	unchecked := "I cannot check what this alert measures."
	if under == command.UnderThread {
		unchecked = "I cannot check what this thread is about."
	}
	mark, finding := view.LevelMark(diagnosis.Verdict.Level), diagnosis.Cause
	switch {
	case diagnosis.Healthy() && diagnosis.Serving:
		mark, finding = markInconclusive, "The pods are fine; "+unchecked
	case diagnosis.Healthy():
		mark, finding = markInconclusive, diagnosis.Cause+" "+unchecked
	}
	s.Line(mark + " " + view.Bold(words.FullName(target)))
	s.Say(finding)
	return words.FullName(target) + ": " + finding
}
