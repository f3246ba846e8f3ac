package view

import (
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

// returnsTo names the old value where there is just one, as in "to 3 ". Of several it names all,
// if they are not those that the card shows.
func returnsTo(record journal.Record) string {
	edits := record.EditsSinceOrigin()
	if len(edits) == 1 {
		return "to " + edits[0].From + " "
	}
	if slices.Equal(edits, record.Plan.Edits) {
		return ""
	}
	var values []string
	for _, edit := range edits {
		values = append(values, edit.From+" ("+edit.Field+")")
	}
	return "to " + strings.Join(values, " and ") + " "
}

func (s *sheet) timer(record journal.Record) {
	timer, back := record.Timer, escape(returnsTo(record))
	// A number must not run into the date after it.
	backAt := func(t time.Time) markup { return join(", ", markup(strings.TrimSpace(string(back))), when(t)) }
	switch timer.State {
	case journal.Armed:
		if record.Overtaken() {
			s.line(markTimer + " This change is no longer in force, so I will not put it back.")
			return
		}
		s.line(markTimer + " Goes back " + backAt(timer.Deadline) + ".")
		s.aside("Extend adds " + exactSpan(timer.For) + ".")
	case journal.Failing:
		s.line(markAlarm + " It was due back " + backAt(timer.Deadline) + ". I keep trying until it works, or someone keeps the change.")
		s.say(timer.Cause)
	case journal.Reverted:
		if timer.Revert == nil {
			s.line(markTimer + " Its time ended " + when(timer.Ended) + ".")
			return
		}
		s.line(join(" ", markTimer+" Put back "+backAt(timer.Ended)+".", earlyOrLate(timer)))
		if timer.Cause != "" && !slices.Contains(record.Progress.Notes, timer.Cause) {
			s.warnings([]string{timer.Cause})
		}
	case journal.Kept:
		s.line(markTimer + " " + mention(timer.By.ID) + " kept this change. It will not go back.")
		if len(record.Origin) > 0 && back != "" {
			s.aside("Undo goes back " + strings.TrimSpace(returnsTo(record)) + ", as before the earlier timed change.")
		}
	case journal.Left:
		s.say(markTimer+" When its time was up, I left it as I found it.", timer.Cause)
	case journal.Merged:
		s.line(markTimer + " A later timed change took over, and will go back " + back + "instead.")
	}
}

// lateAfter is how long after its deadline a revert counts as late.
const lateAfter = 10 * time.Second

func earlyOrLate(timer journal.Timer) markup {
	if timer.By.ID != "" {
		return mention(timer.By.ID) + " asked for it early."
	}
	if late := timer.Ended.Sub(timer.Deadline); late > lateAfter {
		return "That was " + escape(span(late)) + " late."
	}
	return ""
}
