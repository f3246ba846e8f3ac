package card

import (
	"cmp"
	"time"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

var statusScheduled = Status{view.MarkSchedule, "Scheduled"}

// scheduleSheet starts a message about a schedule, in a thread or in none.
func scheduleSheet(s view.Scene, planned schedule.Schedule, thread string) *view.Sheet {
	s.Nonce, s.Now = planned.ID, planned.Created
	s.Place = ticket.Place{Channel: planned.Card.Channel, Thread: thread, Started: true}
	return s.NewSheet()
}

// Schedule draws a schedule's card, in the message that asked for it.
func Schedule(s view.Scene, planned schedule.Schedule) view.Message {
	sheet, state, table := scheduleSheet(s, planned, planned.Card.Thread), statusScheduled, planned.Timetable
	next, runs := planned.Next()
	switch {
	case planned.Cancelled():
		state = Status{view.MarkOver, "Schedule cancelled"}
	case !runs:
		state = Status{view.MarkOver, "Schedule ended"}
	}
	sheet.Line(view.Markup(state.Mark) + " " + view.Escape(state.Word) + " · " + view.Headline(planned.Head))
	if planned.Reason != "" {
		sheet.Say("Reason: " + planned.Reason)
	}
	switch {
	case planned.Cancelled():
		sheet.Line(view.Byline(planned.CancelledBy) + " cancelled it. A run that has begun goes on, and has its own card.")
	case !runs && table.Repeats():
		sheet.Say("It ran "+ruleOf(table)+".", "No run is left. It can be renewed until a week after "+endOf(table)+".")
	case !runs:
		sheet.Say("It was set for " + table.First.Format(table.Zone) + ". The run has its own card.")
	case table.Repeats():
		sheet.Say("It runs "+ruleOf(table)+".", "Next: "+next.Format(table.Zone)+".")
		drawSkipped(sheet, planned)
		sheet.Aside("Each run gets its own card. The schedule ends on " + endOf(table) + ".")
	default:
		sheet.Say("It runs " + next.Format(table.Zone) + ", and then gets its own card.")
	}
	sheet.Buttons(ScheduleButtons(planned, true)...)
	sheet.Footer(planned.Target(), view.Byline(planned.Creator), ApprovalNote(change.Approval{By: planned.Approver}))
	return sheet.Finish(state.Word + ": " + words.Title(planned.Head) + " (" + words.Join(", ", planned.Target().Namespace, s.Cluster) + ")")
}

func drawSkipped(s *view.Sheet, planned schedule.Schedule) {
	const mostLines = 3
	for _, skip := range planned.Skipped[max(0, len(planned.Skipped)-mostLines):] {
		s.Note(view.Byline(skip.By) + " skipped " + view.Escape(wallclock.Format(skip.Start, planned.Timetable.Zone)) + ".")
	}
}

// endOf says when a repeating schedule runs out.
func endOf(table wallclock.Timetable) string {
	return wallclock.Format(table.Expires.Truncate(time.Minute), table.Zone)
}

// ruleOf is as in "weekdays from 20:00 until 08:00, Europe/Berlin time".
func ruleOf(table wallclock.Timetable) string {
	rule := table.Rule()
	if table.For > 0 {
		rule += " for " + words.ExactSpan(table.For)
	}
	return rule + ", " + table.Zone + " time"
}

// ScheduleButtons are Skip next, Cancel and, if asked for, Renew, as far as they apply.
func ScheduleButtons(planned schedule.Schedule, renew bool) []view.Button {
	button := func(label string, verb command.Verb, start time.Time) view.Button {
		cluster := actions.Target{Cluster: planned.Target().Cluster}
		return view.Button{Label: label, Request: command.Click{Verb: verb, Record: planned.ID, Deadline: start, Target: cluster}}
	}
	var row []view.Button
	if next, runs := planned.Next(); runs {
		if planned.Timetable.Repeats() {
			row = append(row, button("Skip next", command.SkipNext, next.Start))
		}
		row = append(row, button("Cancel", command.Unschedule, time.Time{}))
	}
	if renew && planned.Renewable() {
		row = append(row, button("Renew", command.Renew, time.Time{}))
	}
	return row
}

// ScheduleLine names a schedule and its next run, for a listing or an object's card.
func ScheduleLine(planned schedule.Schedule) view.Markup {
	next, _ := planned.Next()
	line := view.MarkSchedule + " " + view.Headline(planned.Head)
	if planned.Timetable.Repeats() {
		return line + " " + view.Escape(ruleOf(planned.Timetable)) + ". Next: " + view.When(next.Start) + "."
	}
	return line + " on " + view.Escape(next.Format(planned.Timetable.Zone)) + "."
}

// ScheduleReminder tells a creator that their schedule is about to run out.
func ScheduleReminder(s view.Scene, planned schedule.Schedule) view.Message {
	sheet := scheduleSheet(s, planned, cmp.Or(planned.Card.Thread, planned.Card.Message))
	sheet.Line(view.MarkSchedule + " " + view.Mention(planned.Creator.ID) + " " + view.Headline(planned.Head) + ": its schedule ends " +
		view.When(planned.Timetable.Expires) + ". Renew gives it another 90 days.")
	row := ScheduleButtons(planned, true)
	sheet.Buttons(row[len(row)-1].Styled(slack.StylePrimary))
	return sheet.Finish("Ending soon: " + words.Title(planned.Head))
}

// WithheldSchedule stands in for [Schedule].
func WithheldSchedule(s view.Scene, planned schedule.Schedule) view.Message {
	return withheldOfSchedule(s, planned, planned.Card.Thread, view.Byline(planned.Creator)+" made a request.")
}

// WithheldScheduleReminder stands in for [ScheduleReminder].
func WithheldScheduleReminder(s view.Scene, planned schedule.Schedule) view.Message {
	under := cmp.Or(planned.Card.Thread, planned.Card.Message)
	return withheldOfSchedule(s, planned, under, view.Mention(planned.Creator.ID)+" there is news of your request.")
}

func withheldOfSchedule(s view.Scene, planned schedule.Schedule, thread string, news view.Markup) view.Message {
	s.Several = false
	sheet := scheduleSheet(s, planned, thread)
	sheet.Line(markWithheld + " " + news)
	sheet.Aside(detailWithheld)
	sheet.Buttons(view.Button{Label: "Show only me", Request: command.Click{Verb: command.RevealSchedule, Record: planned.ID}})
	return sheet.Finish("A request was made")
}
