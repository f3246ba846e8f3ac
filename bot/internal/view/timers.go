package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// ReturnsTo names the old value where there is just one, as in "to 3 ". Of several it names all,
// if they are not those that the card shows.
func ReturnsTo(step change.Step) string {
	edits := step.EditsSinceOrigin()
	if len(edits) == 1 {
		return "to " + edits[0].From + " "
	}
	if slices.Equal(edits, step.Plan.Edits) {
		return ""
	}
	var values []string
	for _, edit := range edits {
		values = append(values, edit.From+" ("+edit.Field+")")
	}
	return "to " + strings.Join(values, " and ") + " "
}

// DurationNote is as in "for 2 h". It is empty for a change that has no timer.
func DurationNote(timer change.Timer) Markup {
	if timer.For == 0 {
		return ""
	}
	return Escape("for " + words.ExactSpan(timer.For))
}

// DrawTimers names the timed changes in force on a target.
func DrawTimers(s *Sheet, owed []change.Owed) {
	const mostLines = 5
	for _, each := range owed[:min(len(owed), mostLines)] {
		s.Line(timerLine(each))
	}
}

func timerLine(owed change.Owed) Markup {
	step := owed.Step()
	if step.Hold {
		return HoldLine(step) + " " + Byline(owed.Record.Asker) + " asked for that."
	}
	line := MarkTimer + " " + Escape(words.Title(step.Plan)) + " by " + Byline(owed.Record.Asker)
	if step.IsSilence() && step.Timer.State == change.Armed {
		return line + " ends " + When(step.Timer.Deadline) + "."
	}
	switch step.Timer.State {
	case change.Standing:
		return line + " stands until someone ends it."
	case change.Armed:
		return line + " goes back " + Escape(ReturnsTo(step)) + At(step.Timer.Deadline) + "."
	}
	return line + " is due to go back."
}

// drawTimersToProlong names the timed changes that will undo what a person found as they wanted it. Each gets the button that makes it last
// as long as they asked for.
func drawTimersToProlong(s *Sheet, owed []change.Owed, wanted time.Duration) {
	for _, each := range owed {
		s.Line(timerLine(each))
		switch timer := each.Step().Timer; {
		case timer.State != change.Armed, wanted == 0 && each.Step().IsSilence():
		case wanted == 0:
			s.Buttons(RecordButton("Keep", command.Keep, each.Record))
		case s.Now.Add(wanted).After(timer.Deadline):
			extend := ClickOn(command.Extend, each.Record)
			extend.Deadline, extend.For = timer.Deadline, wanted
			s.Buttons(Button{Label: "Extend to " + words.ExactSpan(wanted) + " from now", Request: extend})
		}
	}
}

// HoldLine says how a hold stands.
func HoldLine(hold change.Step) Markup {
	timer, owner := hold.Timer, Escape(HeldOwner(hold.Plan))
	switch timer.State {
	case change.Standing:
		return MarkHeld + " I hold " + owner + " off until someone releases it."
	case change.Armed:
		return MarkHeld + " I hold " + owner + " off until " + When(timer.Deadline) + "."
	case change.Failing:
		return MarkAlarm + " I cannot release the hold on " + owner + ", and keep trying."
	case change.Reverted:
		return MarkReleased + " I released the hold on " + owner + " " + When(timer.Ended) + "."
	case change.Lapsed:
		return MarkReleased + " The hold on " + owner + " was gone when its time ended, " + When(timer.Ended) + "."
	case change.Superseded:
		return MarkReleased + " " + Byline(timer.By) + " released the hold on " + owner + " " + When(timer.Ended) + "."
	case change.Merged:
		return MarkTimer + " I left the hold on " + owner + " to another change that needed it."
	case change.Left, change.Overtaken:
		return MarkWarning + " I no longer hold " + owner + " off: " + Escape(HowLost(hold))
	}
	return MarkHeld + " I am about to release the hold on " + owner + "."
}

// HeldOwner names whom a hold keeps off.
func HeldOwner(hold actions.Plan) string {
	if len(hold.Owners) == 0 {
		return "its owner"
	}
	action, _ := hold.Change.Action.(actions.Hold)
	return action.Stops(hold.Owners[0].Name)
}

// HowLost says what ended a hold that the bot did not release.
func HowLost(hold change.Step) string {
	return strings.TrimSuffix(cmp.Or(hold.Timer.Cause, hold.Progress.Summary), ".") + "."
}
