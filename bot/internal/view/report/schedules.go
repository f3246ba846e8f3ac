package report

import (
	"fmt"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// ScheduleRow is one schedule of a listing.
type ScheduleRow struct {
	schedule.Schedule
	// Link is the address of its card. MayStop is set if the reader may skip and cancel it, and MayRenew if they could renew it from here.
	Link              string
	MayStop, MayRenew bool
}

// Schedules draws those that have a run to come, the soonest first. Unavailable are the clusters whose schedules may be missing.
func Schedules(s view.Scene, request command.Read, rows []ScheduleRow, unavailable []string) view.Message {
	sheet, summary := s.NewSheet(), words.Count(len(rows), "schedule")
	if len(rows) == 0 {
		summary = "Nothing is scheduled that you may see."
		sheet.Say(summary, "To schedule a change, give it a start, as in “from 08:30 until 12:00 weekdays”.")
		drawUnavailable(sheet, unavailable)
		return sheet.Finish(summary)
	}
	sheet.Line(view.Bold(summary))
	shown, pager, position := page(rows, 5, request)
	for _, row := range shown {
		sheet.Line(card.ScheduleLine(row.Schedule))
		parts := []view.Markup{
			view.Escape(row.Target().Namespace + inCluster(s, row.Target())), view.Byline(row.Creator),
			card.ApprovalNote(change.Approval{By: row.Approver}),
		}
		if row.Timetable.Repeats() {
			parts = append(parts, "ends "+view.When(row.Timetable.Expires))
		}
		sheet.Note(append(parts, view.Link(row.Link, "card"))...)
		if row.MayStop {
			sheet.Buttons(card.ScheduleButtons(row.Schedule, row.MayRenew)...)
		}
	}
	drawUnavailable(sheet, unavailable)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}

// DrawSchedules names the next few schedules, with a button to all those of the target. It draws nothing if there are none.
func DrawSchedules(s *view.Sheet, schedules []schedule.Schedule, about actions.Target) {
	const mostLines = 3
	about.UID = ""
	button := view.ReadButton("Schedules", command.Schedules, about)
	for _, each := range schedules[:min(len(schedules), mostLines)] {
		line := card.ScheduleLine(each) + " By " + view.Byline(each.Creator)
		if about.Name == "" && each.Target().Name != "" {
			line += view.Escape(" in " + each.Target().Namespace + inCluster(s.Scene, each.Target()))
		}
		s.Line(line+".", button)
		button = view.Button{}
	}
	if more := len(schedules) - mostLines; more > 0 {
		s.Aside(fmt.Sprintf("and %d more", more))
	}
}

// WithSchedules adds [DrawSchedules] to a finished answer, above its last line if that is small print.
func WithSchedules(s view.Scene, message view.Message, schedules []schedule.Schedule, about actions.Target) view.Message {
	if len(schedules) == 0 {
		return message
	}
	at := len(message.Blocks)
	if message.Blocks[at-1].BlockType() == slack.MBTContext {
		at--
	}
	return insert(s, message, at, func(sheet *view.Sheet) { DrawSchedules(sheet, schedules, about) })
}
