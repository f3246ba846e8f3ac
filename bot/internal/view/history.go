package view

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Records is a listing of the journal, newest first.
type Records struct {
	Request command.Read
	Records []change.Record
	// Unavailable are the clusters whose records may be missing or stale.
	Unavailable []string
	// Link returns the address of a record's card, or "".
	Link func(change.Record) string
	// Recreated has, by record, the ways back of timed changes whose object was created again with their values.
	Recreated map[string][]actions.Plan
}

// History draws who changed what.
func (s Scene) History(list Records) Message {
	return s.records(list, words.Count(len(list.Records), "change")+" on record",
		"I have no change on record for that. Changes made without me are not listed.")
}

// Active draws the temporary changes, the holds, the freezes, what was left idle and what waits for approval.
func (s Scene) Active(list Records) Message {
	return s.records(list, fmt.Sprintf("%d in force or waiting", len(list.Records)),
		"No temporary change, hold or freeze is in force, I left nothing paused or at zero, and nothing waits for approval.")
}

func (s Scene) records(list Records, summary, ifEmpty string) Message {
	sheet := s.sheet()
	if len(list.Records) == 0 {
		sheet.say(ifEmpty)
		drawUnavailable(sheet, list.Unavailable)
		return sheet.message(ifEmpty)
	}
	sheet.line(bold(summary))
	shown, pager, position := page(list.Records, 8, list.Request)
	for _, record := range shown {
		drawRecordRow(sheet, record, list.Link(record))
		if list.Request.Verb == command.Active {
			drawStillSo(sheet, record)
			for _, back := range list.Recreated[record.ID] {
				drawRecreated(sheet, back)
			}
		}
	}
	drawUnavailable(sheet, list.Unavailable)
	sheet.buttons(pager...)
	sheet.note(position, s.where())
	return sheet.message(summary)
}

func drawRecordRow(s *sheet, record change.Record, cardURL string) {
	state, timer := recordStatus(record), record.Timer()
	s.say(state.mark + " " + state.word + " · " + words.Title(record.Plan()))
	parts := []markup{
		escape(record.Target().Namespace + s.inCluster(record.Target())), byline(record.Asker), approvalNote(record.Approval),
		when(record.Created), durationNote(timer),
	}
	if timer.State.InForce() && !timer.Deadline.IsZero() {
		parts = append(parts, "until "+when(timer.Deadline))
	}
	s.note(append(append(parts, decisionNotes(record)...), link(cardURL, "card"))...)
	// Its card may be out of reach, and nothing else ends it.
	if timer.State == change.Failing {
		s.buttons(onRecord("Keep", command.Keep, record))
	}
}

func durationNote(timer change.Timer) markup {
	if timer.For == 0 {
		return ""
	}
	return escape("for " + exactSpan(timer.For))
}

// decisionNotes name whoever else had a say in the change.
func decisionNotes(record change.Record) []markup {
	var notes []markup
	note := func(what markup, who change.Person) {
		if who.ID != "" {
			notes = append(notes, what+" by "+byline(who))
		}
	}
	const mostExtenders = 5
	var extenders []markup
	for _, entry := range record.Trail {
		if entry.Kind == change.EntryExtended && !slices.Contains(extenders, byline(entry.By)) {
			extenders = append(extenders, byline(entry.By))
		}
	}
	if len(extenders) > 0 {
		notes = append(notes, "extended by "+words.Join(", ", extenders[max(0, len(extenders)-mostExtenders):]...))
	}
	switch timer := record.Timer(); {
	case record.State() == change.Denied:
		note("denied", record.EndedBy)
	case record.EndedBy.ID != "":
		note("stopped", record.EndedBy)
	case record.IsFreeze():
		note("lifted", timer.By)
	case timer.State == change.Kept:
		note("kept", timer.By)
	case timer.State == change.Superseded && record.IsHold():
		note("released", timer.By)
	case timer.State == change.Superseded:
		note("superseded", timer.By)
	default:
		note("put back early", timer.By)
	}
	return notes
}
