package card

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// A silence is not put back, and cannot be kept: it ends. So it has words of its own for each state of its timer.

const markSilenced = "🔕"

func silenceStatus(step change.Step) Status {
	switch timer := step.Timer.State; {
	case timer == change.Failing:
		return Status{view.MarkAlarm, "Cannot end it"}
	case timer == change.Armed && step.Progress.State == actions.Stalled:
		return Status{view.MarkWarning, "Partly in force"}
	case timer == change.Armed:
		return Status{markSilenced, "In force"}
	case timer.InForce():
		return Status{view.MarkWorking, "Ending"}
	}
	return Status{view.MarkOver, "Ended"}
}

// drawSilence draws one that has been written, or may have been.
func drawSilence(s *view.Sheet, record change.Record, step change.Step) {
	timer, end := step.Timer, view.RecordButton("End now", command.RevertNow, record)
	switch {
	case timer.State == change.Armed && step.State == change.Unknown:
		s.Line("Alertmanager did not say whether it took the silence. If it did, that ends " + view.When(timer.Deadline) + ".")
		s.Buttons(end)
	case timer.State == change.Armed:
		s.Say(step.Progress.Summary, step.Progress.Cause)
		s.Line(view.MarkTimer + " Ends " + view.When(timer.Deadline) + ".")
		extend := view.Button{}
		if room := step.LatestEnd().Sub(timer.Deadline); room > 0 {
			click := view.ClickOn(command.Extend, record)
			click.Deadline = timer.Deadline
			extend = view.Button{Label: "Extend", Request: click}
			s.Aside("Extend adds " + words.ExactSpan(min(timer.For, room)) + ".")
		} else {
			s.Aside("A silence lasts at most 24 hours.")
		}
		s.Buttons(extend, end)
	case timer.State == change.Failing:
		s.Line(view.Byline(timer.By) + " asked me to end it, and I keep trying. Until then its alerts notify nobody.")
		s.Say(timer.Cause)
	case timer.State.InForce():
	case step.Progress.Overwritten:
		s.Say(step.Progress.Summary)
	case timer.By.ID != "" && timer.State != change.Superseded:
		s.Line(view.Byline(timer.By) + " ended it " + view.When(timer.Ended) + ". Its alerts notify again.")
	case timer.State == change.Superseded:
		s.Line("It was over when " + view.Byline(timer.By) + " made a new one.")
	default:
		s.Line("It ran out " + view.When(timer.Deadline) + ". Its alerts notify again.")
	}
}

// silence tells the asker when the alerts are about to come back, or have come back unasked.
func (n *notices) silence() {
	switch step, timer := n.whole, n.whole.Timer; {
	case timer.State == change.Failing:
		n.tell("failing", view.Mention(timer.By.ID), silenceStatus(step), "I cannot end it, and keep trying.", timer.Cause)
	case timer.Attempts > 0 && !timer.State.InForce():
		n.tell("recovered", view.Mention(timer.By.ID), silenceStatus(step), "it has ended.")
	case timer.State == change.Overtaken:
		n.tellAsker("lost", Status{view.MarkWarning, "Ended"}, "it has ended early.", step.Progress.Summary)
	case timer.State != change.Armed:
	case step.Progress.State == actions.Stalled && !timer.Reminded:
		n.tellAsker("partly", silenceStatus(step), "it is only partly in force.", step.Progress.Cause)
	case timer.Reminded:
		n.tellAsker(fmt.Sprint("reminder-", timer.Deadline.Unix()), Status{view.MarkTimer, "Ending soon"},
			"it ends "+view.When(timer.Deadline)+".")
	}
}
