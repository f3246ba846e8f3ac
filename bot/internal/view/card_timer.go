package view

import (
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// returnsTo names the old value where there is just one, as in "to 3 ". Of several it names all,
// if they are not those that the card shows.
func returnsTo(step change.Step) string {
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

func drawTimer(s *sheet, step change.Step) {
	timer, back := step.Timer, escape(returnsTo(step))
	// A number must not run into the date after it.
	backAt := func(t time.Time) markup { return words.Join(", ", markup(strings.TrimSpace(string(back))), when(t)) }
	switch timer.State {
	case change.Overtaken:
		if step.Progress.State == actions.Deleted {
			s.line(markTimer + " Its timer ended with it. If it is created again with this change in it, “active” lists it, with a way back.")
			break
		}
		s.line(markTimer + " This change is no longer in force, so I will not put it back.")
	case change.Hurried:
		s.line(markTimer + " " + byline(timer.By) + " asked for it to go back now.")
	case change.Superseded:
		s.line(markTimer + " It was superseded by a later change of " + byline(timer.By) + ", so I will not put it back.")
	case change.Armed:
		s.line(markTimer + " Goes back " + backAt(timer.Deadline) + ".")
		s.aside("Extend adds " + exactSpan(timer.For) + ".")
	case change.Failing:
		s.line(markAlarm + " It was due back " + backAt(timer.Deadline) + ". I keep trying until it works, or someone keeps the change.")
		s.say(timer.Cause)
	case change.Lapsed:
		s.line(markTimer + " Its time ended " + when(timer.Ended) + ".")
	case change.Reverted:
		s.line(words.Join(" ", markTimer+" Put back "+backAt(timer.Ended)+".", earlyOrLate(timer)))
		if timer.Cause != "" && !slices.Contains(step.Progress.Notes, timer.Cause) {
			drawWarnings(s, []string{timer.Cause})
		}
	case change.Kept:
		s.line(markTimer + " " + byline(timer.By) + " kept this change. It will not go back.")
		if len(step.Origin) > 0 && back != "" {
			s.aside("Undo goes back " + strings.TrimSpace(returnsTo(step)) + ", as before the earlier timed change.")
		}
	case change.Left:
		s.say(markTimer+" When its time was up, I left it as I found it.", timer.Cause)
	case change.Deployed:
		s.say(markTimer + " " + keptByDeploy(timer))
	case change.Merged:
		s.line(markTimer + " A later timed change took over, and will go back " + back + "instead.")
	}
}

func keptByDeploy(timer change.Timer) string {
	return "A deploy by " + timer.DeployedBy + " has kept this change, so I will not put it back."
}

// drawSupersedes says which earlier timers the step's write ends, or ended.
func drawSupersedes(s *sheet, step change.Step, verb markup) {
	const mostLines = 3
	if step.Releases() {
		drawReleasedHolds(s, step, verb)
		return
	}
	for _, earlier := range step.Supersedes[:min(len(step.Supersedes), mostLines)] {
		line := markTimer + " This " + verb + " the timer that " + byline(earlier.Asker) + " set for " + when(earlier.Deadline)
		if earlier.Partly {
			line += ", for these values alone. The others still go back"
		}
		s.line(line + ".")
	}
}

// drawTimers names the timed changes in force on a target.
func drawTimers(s *sheet, owed []change.Owed) {
	const mostLines = 5
	for _, each := range owed[:min(len(owed), mostLines)] {
		s.line(timerLine(each))
	}
}

func timerLine(owed change.Owed) markup {
	step := owed.Step()
	if step.Hold {
		return holdLine(step) + " " + byline(owed.Record.Asker) + " asked for that."
	}
	line := markTimer + " " + escape(words.Title(step.Plan)) + " by " + byline(owed.Record.Asker)
	switch step.Timer.State {
	case change.Standing:
		return line + " stands until someone ends it."
	case change.Armed:
		return line + " goes back " + words.Join(", ", escape(strings.TrimSpace(returnsTo(step))), when(step.Timer.Deadline)) + "."
	}
	return line + " is due to go back."
}

// drawTimersToProlong names the timed changes that will undo what a person found as they wanted it. Each gets the button that makes it last
// as long as they asked for.
func drawTimersToProlong(s *sheet, owed []change.Owed, wanted time.Duration) {
	for _, each := range owed {
		s.line(timerLine(each))
		switch timer := each.Step().Timer; {
		case timer.State != change.Armed:
		case wanted == 0:
			s.buttons(onRecord("Keep", command.Keep, each.Record))
		case s.Now.Add(wanted).After(timer.Deadline):
			extend := click(command.Extend, each.Record)
			extend.Deadline, extend.For = timer.Deadline, wanted
			s.buttons(button{label: "Extend to " + exactSpan(wanted) + " from now", request: extend})
		}
	}
}

// lateAfter is how long after its deadline a revert counts as late.
const lateAfter = 10 * time.Second

func earlyOrLate(timer change.Timer) markup {
	if timer.By.ID != "" {
		return byline(timer.By) + " asked for it early."
	}
	if late := timer.Ended.Sub(timer.Deadline); late > lateAfter {
		return "That was " + escape(span(late)) + " late."
	}
	return ""
}
