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

// drawCause opens a diagnosis, and returns its summary. Under somebody else's message, finding nothing is never an all-clear, since an
// alert can measure anything.
func drawCause(s *view.Sheet, under command.Under, target actions.Target, diagnosis health.Diagnosis) (summary string) {
	unchecked := "I cannot check what this alert measures."
	if under == command.UnderThread {
		unchecked = "I cannot check what this thread is about."
	}
	mark, finding := view.LevelMark(diagnosis.Verdict.Level), diagnosis.Cause
	switch {
	case under == "":
	case diagnosis.Healthy() && diagnosis.Serving:
		mark, finding = markInconclusive, "The pods are fine; "+unchecked
	case diagnosis.Healthy():
		mark, finding = markInconclusive, diagnosis.Cause+" "+unchecked
	}
	s.Line(mark + " " + words.Join(": ", view.Bold(words.FullName(target)), view.Escape(diagnosis.Verdict.Code.Phrase())))
	s.Say(finding)
	return words.FullName(target) + ": " + finding
}
