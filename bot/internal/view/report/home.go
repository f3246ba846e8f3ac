package report

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// homeRows is how many rows each part of the home view has. The listings have the rest.
const homeRows = 3

// Overview is how things stand for one person.
type Overview struct {
	// Workloads has the worst first.
	Workloads []catalog.Entry
	Gaps      catalog.Gaps
	// Stray are the autoscalers that are in trouble, and have no workload whose verdict would say so.
	Stray []actions.Autoscaler
	// Waiting are the changes that this person can answer.
	Waiting []change.Record
	// Unchecked is set if so many wait that the oldest were not looked at.
	Unchecked bool
	InForce   Records
	// Unavailable are the places that the bot knows nothing of.
	Unavailable []string
}

// Home draws what is broken, what waits for the person and what is in force.
func Home(s view.Scene, request command.Read, overview Overview) view.Message {
	sheet := s.NewSheet()
	summary := drawBroken(sheet, overview)
	drawUnavailable(sheet, overview.Unavailable)
	drawUnchecked(sheet, overview.Workloads, overview.Gaps)
	for _, record := range drawPart(sheet, "Waiting for you", overview.Waiting) {
		drawHomeRow(sheet, record, "Review", overview.InForce.Link(record))
	}
	for _, record := range drawPart(sheet, "In force", change.Unpack(overview.InForce.Records)) {
		drawHomeRow(sheet, record, "Open", overview.InForce.Link(record))
	}
	switch {
	case overview.Unchecked:
		sheet.Aside("Older changes wait too. Active lists those that need approval.")
	case len(overview.Waiting)+len(overview.InForce.Records)+len(overview.InForce.Unavailable) == 0:
		sheet.Aside("No temporary change, hold or freeze is in force, and nothing waits for you.")
	}
	refresh, place := request, request.Target
	refresh.Redraw = true
	sheet.Buttons(view.ReadButton("List", command.List, place), view.ReadButton("Active", command.Active, place),
		view.ReadButton("History", command.History, place),
		view.Button{Label: "Refresh", Request: refresh}, view.ReadButton("Help", command.Help, actions.Target{}))
	sheet.Note(s.Where(), "as of "+view.When(s.Now))
	return sheet.Finish(summary)
}

// howLong gives the mark of a record that waits or is in force, and says when it ends.
func howLong(record change.Record) (mark string, until view.Markup) {
	mark, timer := view.MarkAsk, record.Timer()
	switch _, holds := record.HoldInForce(); {
	case record.State().Waiting():
	case timer.State.InForce() && !timer.Deadline.IsZero():
		mark, until = view.MarkTimer, "until "+view.When(timer.Deadline)
	case record.Draining():
		mark, until = view.MarkWorking, "under way"
	case holds:
		mark, until = view.MarkHeld, "held until someone releases it"
	default:
		mark, until = card.StatusOf(record).Mark, "no timer"
	}
	if timer.State == change.Failing {
		mark, until = view.MarkAlarm, "I cannot put it back"
	}
	return mark, until
}

// drawHomeRow is a record in brief. Its button brings a copy of its card, if that is in this channel: only there can it be answered.
func drawHomeRow(s *view.Sheet, record change.Record, label, cardURL string) {
	mark, until := howLong(record)
	open, channel := view.Button{}, "<#"+view.Escape(record.Card.Channel)+">"
	if record.Card.Channel == s.Place.Channel {
		channel = ""
		if !record.IsFreeze() && (record.State().Waiting() || record.InForce() || record.Draining()) {
			open = view.RecordButton(label, command.Review, record)
		}
	}
	s.Line(view.Markup(mark)+" "+view.Escape(words.Title(record.Plan())), open)
	s.Note(view.Escape(record.Target().Namespace+inCluster(s.Scene, record.Target())), view.Byline(record.Asker), until, channel,
		view.Link(cardURL, "card"))
}

// drawBroken heads the view with what is unwell, and returns that heading.
func drawBroken(s *view.Sheet, overview Overview) (summary string) {
	limited := overview.Stray
	if summary = tallyOf(overview.Workloads).headline(); len(limited) > 0 {
		summary += "; " + words.Count(len(limited), "autoscaler") + " not keeping up"
	}
	s.Line(view.Bold(summary))
	unwell := drawUnwell(s, overview.Workloads, homeRows)
	room := max(homeRows-unwell, 1)
	for _, each := range limited[:min(len(limited), room)] {
		s.Line(view.MarkWarning+" "+view.Code(each.Workload.Name)+view.Escape(" is "+each.Limited)+"\n"+
			view.Escape("Autoscaler in "+each.Target.Namespace+inCluster(s.Scene, each.Target)), whyButton(each.Workload))
	}
	return summary
}

// drawPart heads a list of records, if it has any, and returns those to show.
func drawPart(s *view.Sheet, heading string, records []change.Record) []change.Record {
	switch {
	case len(records) > homeRows:
		s.Line(view.Bold(heading) + view.Escape(fmt.Sprintf(" (%d of %d)", homeRows, len(records))))
		return records[:homeRows]
	case len(records) > 0:
		s.Line(view.Bold(heading))
	}
	return records
}

// drawUnwell draws the first of the workloads that are not well, and returns how many there are in all.
func drawUnwell(s *view.Sheet, entries []catalog.Entry, most int) int {
	unwell := slices.DeleteFunc(slices.Clone(entries), func(entry catalog.Entry) bool {
		return entry.Verdict.Level == health.OK || entry.Verdict.Code == health.Away
	})
	for _, entry := range unwell[:min(len(unwell), most)] {
		s.Line(entryText(s.Scene, entry), whyButton(entry.Target))
	}
	if more := len(unwell) - most; more > 0 {
		s.Aside(fmt.Sprintf("And %d more. List has them all, the worst first.", more))
	}
	return len(unwell)
}
