package report

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Records is a listing of the journal, newest first.
type Records struct {
	Request command.Read
	Records []*change.Packed
	// Unavailable are the clusters whose records may be missing or stale.
	Unavailable []string
	// Link returns the address of a record's card, or "".
	Link func(change.Record) string
	// Recreated has, by record, the ways back of timed changes whose object was created again with their values.
	Recreated map[string][]actions.Plan
}

// History draws who changed what.
func History(s view.Scene, list Records) view.Message {
	return records(s, list, words.Count(len(list.Records), "change")+" on record",
		"I have no change on record for that. Changes made without me are not listed.")
}

// Active draws the temporary changes, the holds, the freezes, what was left idle and what waits for approval.
func Active(s view.Scene, list Records) view.Message {
	return records(s, list, fmt.Sprintf("%d in force or waiting", len(list.Records)),
		"No temporary change, hold or freeze is in force, I left nothing paused or at zero, and nothing waits for approval.")
}

func records(s view.Scene, list Records, summary, ifEmpty string) view.Message {
	sheet := s.NewSheet()
	if len(list.Records) == 0 {
		sheet.Say(ifEmpty)
		drawUnavailable(sheet, list.Unavailable)
		return sheet.Finish(ifEmpty)
	}
	sheet.Line(view.Bold(summary))
	shown, pager, position := page(list.Records, 8, list.Request)
	for _, record := range change.Unpack(shown) {
		drawRecordRow(sheet, record, list.Link(record))
		if list.Request.Verb == command.Active {
			card.DrawStillSo(sheet, record)
			for _, back := range list.Recreated[record.ID] {
				drawRecreated(sheet, back)
			}
		}
	}
	drawUnavailable(sheet, list.Unavailable)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}

func drawRecordRow(s *view.Sheet, record change.Record, cardURL string) {
	state, timer := card.StatusOf(record), record.Timer()
	s.Say(state.Mark + " " + state.Word + " · " + words.Title(record.Plan()))
	parts := []view.Markup{
		view.Escape(record.Target().Namespace + inCluster(s.Scene, record.Target())), view.Byline(record.Asker),
		card.ApprovalNote(record.Approval), card.AssigneeNote(record),
		view.When(record.Created), view.DurationNote(timer),
	}
	if timer.State.InForce() && !timer.Deadline.IsZero() {
		parts = append(parts, "until "+view.When(timer.Deadline))
	}
	s.Note(append(append(parts, decisionNotes(record)...), view.Link(cardURL, "card"))...)
	// Its card may be out of reach, and nothing else ends it.
	if timer.State == change.Failing && !record.IsSilence() {
		s.Buttons(view.RecordButton("Keep", command.Keep, record))
	}
}

// decisionNotes name whoever else had a say in the change.
func decisionNotes(record change.Record) []view.Markup {
	var notes []view.Markup
	note := func(what view.Markup, who change.Person) {
		if who.ID != "" {
			notes = append(notes, what+" by "+view.Byline(who))
		}
	}
	const mostExtenders = 5
	var extenders []view.Markup
	for _, entry := range record.Trail {
		if entry.Kind == change.EntryExtended && !slices.Contains(extenders, view.Byline(entry.By)) {
			extenders = append(extenders, view.Byline(entry.By))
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
	case record.IsSilence() && timer.State != change.Superseded:
		note("ended", timer.By)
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

// drawRecreated adds, to a row of what is in force, an object that was created again with a timed change's values. Back puts those back.
func drawRecreated(s *view.Sheet, back actions.Plan) {
	label := "Put back"
	if words.InHeadline(back.Edits) {
		label += " to " + back.Edits[0].To
	}
	target := back.Change.Target
	s.Line(view.MarkWarning+" "+view.Code(target.Name)+" was created again, with this change in it and no timer.",
		view.WriteButton(label, target, back.Change.Action))
}
