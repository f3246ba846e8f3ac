package view

import (
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// AuditLine is one entry of a record's trail, for the audit channel.
func (s Scene) AuditLine(record change.Record, entry change.Entry) Message {
	step, asker, by := record.Steps[entry.Step], byline(record.Asker), byline(entry.By)
	asked := words.Join(" ", "asked by "+asker, durationNote(record.Timer()))
	plan, outcome, who := record.Plan(), "", markup("")
	switch entry.Kind {
	case change.EntryWritten:
		plan, who = step.Plan, words.Join(" · ", asker, durationNote(step.Timer))
	case change.EntryReverted:
		plan, _ = step.Latest()
		who = "timed revert for " + asker
		if entry.By.ID != "" {
			who += ", brought forward by " + by
		}
	case change.EntryExtended:
		outcome, who = "Extended", "extended by "+by+" until "+when(entry.Until)+" · "+asked
	case change.EntryDenied:
		outcome, who = "Denied", "denied by "+by+" · "+asked
	case change.EntryKept:
		outcome, who = "Kept", "kept by "+by+" · "+asked
	case change.EntryLifted:
		outcome, who = "Lifted", "lifted by "+by+" · "+asked
	}
	sheet, title := s.sheet(), words.Join(": ", outcome, words.Title(plan))
	sheet.say(title)
	if record.Reason != "" {
		sheet.aside("Reason: " + record.Reason)
	}
	sheet.footer(plan.Change.Target, who, approvalNote(record.Approval), "<#"+escape(record.Card.Channel)+">")
	return sheet.message(title)
}

// Alarm is a fault in the bot's own set-up, for the audit channel.
func (s Scene) Alarm(what, detail string) Message {
	sheet := s.sheet()
	sheet.line(markAlarm + " " + bold(what))
	sheet.say(detail)
	sheet.note(s.where())
	return sheet.message(what)
}
