package card

import (
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// drawWaits says which other change a record's steps wait for, and whose they have kept waiting.
func drawWaits(s *view.Sheet, record change.Record) {
	var lines []view.Markup
	for _, step := range record.Steps {
		if step.WaitsFor != nil {
			lines = append(lines, view.MarkTimer+" "+waitLine(step))
		}
		for _, whose := range step.Timer.Delays {
			if step.Timer.State.InForce() {
				lines = append(lines, view.MarkTimer+" A timed change of "+view.Byline(whose)+
					" to the same autoscaler could not go back before this one. "+
					"Keep would leave that in force too.")
			}
		}
	}
	for _, line := range slices.Compact(lines) {
		s.Line(line)
	}
}

func waitLine(step change.Step) view.Markup {
	switch other := "a change of " + view.Byline(step.WaitsFor.Asker); {
	case step.WaitsFor.UntilBack:
		return "It cannot go back yet: the minimum would be above the maximum. It goes back right after a timed change of " +
			view.Byline(step.WaitsFor.Asker) + " does."
	case step.State == change.Cleared:
		return "I am waiting to learn how " + other + " to the same value ended. Nothing has been written yet."
	default:
		return "Its time is up. I am waiting to learn how " + other + " to the same value ended."
	}
}

// drawUnknown draws a change that may or may not have been made.
func drawUnknown(s *view.Sheet, record change.Record, whole change.Step) {
	s.Say(whole.Failure.Cause, whole.Failure.Next)
	drawHolds(s, record)
	if whole.Timer.State.InForce() && !record.IsHold() {
		s.Say("If it was made, it still goes back.")
	}
	drawTimer(s, whole)
	drawNextSteps(s, record, whole)
}

// waits tells of a write that nobody can vouch for, and of a revert that waits for another timer.
func (n *notices) waits() {
	for _, step := range n.record.Steps {
		if step.State == change.Unknown {
			n.tellAsker("unknown", statusUnknown, "I cannot tell whether it was made.", step.Failure.Next)
		}
		if step.WaitsFor != nil && step.WaitsFor.UntilBack {
			n.tellAsker("waits", statusWaitsToGoBack, "its time is up. "+waitLine(step))
		}
	}
}

var (
	statusUnknown       = Status{view.MarkAlarm, "Outcome unknown"}
	statusWaitsToGoBack = Status{view.MarkTimer, "Waiting to go back"}
)
