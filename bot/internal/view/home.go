package view

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// homeRows is how many rows each part of the home view has. The listings have the rest.
const homeRows = 3

// Overview is how things stand for one person.
type Overview struct {
	Workloads []catalog.Entry
	// Limited are the autoscalers that cannot follow their load.
	Limited []actions.Autoscaler
	// Waiting are the changes that this person can answer.
	Waiting []change.Record
	// Unchecked is set if so many wait that the oldest were not looked at.
	Unchecked bool
	InForce   Records
	// Unavailable are the places that the bot knows nothing of.
	Unavailable []string
}

// Overview draws what is broken, what waits for the person and what is in force.
func (s Scene) Overview(request command.Read, overview Overview) Message {
	sheet := s.sheet()
	summary := drawBroken(sheet, overview)
	drawUnavailable(sheet, overview.Unavailable)
	for _, record := range drawPart(sheet, "Waiting for you", overview.Waiting) {
		drawHomeRow(sheet, record, "Review", overview.InForce.Link(record))
	}
	for _, record := range drawPart(sheet, "In force", overview.InForce.Records) {
		drawHomeRow(sheet, record, "Open", overview.InForce.Link(record))
	}
	switch {
	case overview.Unchecked:
		sheet.aside("Older changes wait too. Active lists those that need approval.")
	case len(overview.Waiting)+len(overview.InForce.Records)+len(overview.InForce.Unavailable) == 0:
		sheet.aside("No temporary change, hold or freeze is in force, and nothing waits for you.")
	}
	refresh, place := request, request.Target
	refresh.Redraw = true
	sheet.buttons(reads("List", command.List, place), reads("Active", command.Active, place), reads("History", command.History, place),
		button{label: "Refresh", request: refresh}, reads("Help", command.Help, actions.Target{}))
	sheet.note(s.where(), "as of "+when(s.Now))
	return sheet.message(summary)
}

// drawHomeRow is a record in brief. Its button brings a copy of its card, if that is in this channel: only there can it be answered.
func drawHomeRow(s *sheet, record change.Record, label, cardURL string) {
	mark, until, channel := markAsk, markup(""), "<#"+escape(record.Card.Channel)+">"
	timer := record.Timer()
	switch _, holds := record.HoldInForce(); {
	case record.State().Waiting():
	case timer.State.InForce() && !timer.Deadline.IsZero():
		mark, until = markTimer, "until "+when(timer.Deadline)
	case record.Draining():
		mark, until = markWorking, "under way"
	case holds:
		mark, until = markHeld, "held until someone releases it"
	default:
		mark, until = recordStatus(record).mark, "no timer"
	}
	if timer.State == change.Failing {
		mark, until = markAlarm, "I cannot put it back"
	}
	open := button{}
	if record.Card.Channel == s.Place.Channel {
		channel = ""
		if !record.IsFreeze() && (record.State().Waiting() || record.InForce() || record.Draining()) {
			open = onRecord(label, command.Review, record)
		}
	}
	s.line(markup(mark)+" "+escape(words.Title(record.Plan())), open)
	s.note(escape(record.Target().Namespace+s.inCluster(record.Target())), byline(record.Asker), until, channel, link(cardURL, "card"))
}

// drawBroken heads the view with what is unwell, and returns that heading.
func drawBroken(s *sheet, overview Overview) (summary string) {
	broken, limited := unwell(overview.Workloads), overview.Limited
	switch {
	case len(broken) > 0:
		summary = fmt.Sprintf("%d of %s unhealthy", len(broken), words.Count(len(overview.Workloads), "workload"))
	case len(overview.Workloads) == 0:
		summary = "I see no workloads"
	default:
		// The cache knows readiness alone, so it gives no all-clear.
		summary = "All pods are ready in " + words.Count(len(overview.Workloads), "workload")
	}
	if len(limited) > 0 {
		summary += "; " + words.Count(len(limited), "autoscaler") + " not keeping up"
	}
	s.line(bold(summary))
	for _, entry := range broken[:min(len(broken), homeRows)] {
		s.line(s.entryText(entry), whyButton(entry.Target))
	}
	room := max(homeRows-len(broken), 1)
	for _, each := range limited[:min(len(limited), room)] {
		s.line(markWarning+" "+code(each.Workload.Name)+escape(" is "+each.Limited)+"\n"+
			escape("Autoscaler in "+each.Target.Namespace+s.inCluster(each.Target)), whyButton(each.Workload))
	}
	return summary
}

// drawPart heads a list of records, if it has any, and returns those to show.
func drawPart(s *sheet, heading string, records []change.Record) []change.Record {
	switch {
	case len(records) > homeRows:
		s.line(bold(heading) + escape(fmt.Sprintf(" (%d of %d)", homeRows, len(records))))
		return records[:homeRows]
	case len(records) > 0:
		s.line(bold(heading))
	}
	return records
}
