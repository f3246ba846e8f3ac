package card

import (
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

func drawTimer(s *view.Sheet, step change.Step) {
	timer, back := step.Timer, view.Escape(view.ReturnsTo(step))
	backAt := func(t time.Time) view.Markup { return back + view.At(t) }
	switch timer.State {
	case change.Overtaken:
		if step.Progress.State == actions.Deleted {
			s.Line(view.MarkTimer + " Its timer ended with it. If it is created again with this change in it, “active” lists it, with a way back.")
			break
		}
		s.Line(view.MarkTimer + " This change is no longer in force, so I will not put it back.")
	case change.Hurried:
		s.Line(view.MarkTimer + " " + view.Byline(timer.By) + " asked for it to go back now.")
	case change.Superseded:
		s.Line(view.MarkTimer + " It was superseded by a later change from " + view.Byline(timer.By) + ", so I will not put it back.")
	case change.Armed:
		s.Line(view.MarkTimer + " Goes back " + backAt(timer.Deadline) + ".")
		s.Aside("Extend adds " + words.ExactSpan(timer.For) + ".")
	case change.Failing:
		s.Line(view.MarkAlarm + " It was due back " + backAt(timer.Deadline) + ". I keep trying until it works, or someone keeps the change.")
		s.Say(timer.Cause)
	case change.Lapsed:
		s.Line(view.MarkTimer + " Its time ended " + view.When(timer.Ended) + ".")
	case change.Reverted:
		s.Line(words.Join(" ", view.MarkTimer+" Put back "+backAt(timer.Ended)+".", earlyOrLate(timer)))
		if timer.Cause != "" && !slices.Contains(step.Progress.Notes, timer.Cause) {
			view.DrawWarnings(s, []string{timer.Cause})
		}
	case change.Kept:
		s.Line(view.MarkTimer + " " + view.Byline(timer.By) + " kept this change. It will not go back.")
		if len(step.Origin) > 0 && back != "" {
			s.Aside("Undo goes back " + strings.TrimSpace(view.ReturnsTo(step)) + ", as before the earlier timed change.")
		}
	case change.Left:
		s.Say(view.MarkTimer+" When its time was up, I left it as I found it.", timer.Cause)
	case change.Deployed:
		s.Say(view.MarkTimer + " " + keptByDeploy(timer))
	case change.Merged:
		s.Line(view.MarkTimer + " A later timed change took over, and will go back " + back + "instead.")
	}
}

func keptByDeploy(timer change.Timer) string {
	return "A deploy by " + timer.DeployedBy + " has kept this change, so I will not put it back."
}

// drawSupersedes says which earlier timers the step's write ends, or ended.
func drawSupersedes(s *view.Sheet, step change.Step, verb view.Markup) {
	const mostLines = 3
	if step.Releases() {
		drawReleasedHolds(s, step, verb)
		return
	}
	for _, earlier := range step.Supersedes[:min(len(step.Supersedes), mostLines)] {
		line := view.MarkTimer + " This " + verb + " the timer that " + view.Byline(earlier.Asker) + " set for " + view.When(earlier.Deadline)
		if earlier.Partly {
			line += ", for these values alone. The others still go back"
		}
		s.Line(line + ".")
	}
}

// lateAfter is how long after its deadline a revert counts as late.
const lateAfter = 10 * time.Second

func earlyOrLate(timer change.Timer) view.Markup {
	if timer.By.ID != "" {
		return view.Byline(timer.By) + " asked for it early."
	}
	if late := timer.Ended.Sub(timer.Deadline); late > lateAfter {
		return "That was " + view.Escape(view.Span(late)) + " late."
	}
	return ""
}
