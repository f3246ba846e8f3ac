package card

import (
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// AuditLine is one entry of a record's trail, for the audit channel.
func AuditLine(s view.Scene, record change.Record, entry change.Entry) view.Message {
	step, asker, by := record.Steps[entry.Step], view.Byline(record.Asker), view.Byline(entry.By)
	asked := words.Join(" ", "asked by "+asker, view.DurationNote(record.Timer()))
	plan, outcome, who := record.Plan(), "", view.Markup("")
	switch entry.Kind {
	case change.EntryWritten:
		plan, who = step.Plan, words.Join(" · ", asker, view.DurationNote(step.Timer))
	case change.EntryReverted:
		plan, _ = step.Latest()
		who = "timed revert for " + asker
		if entry.By.ID != "" {
			who += ", brought forward by " + by
		}
		if step.IsSilence() && entry.By.ID != "" {
			who = "ended by " + by + " · " + asked
		}
	case change.EntryScheduled:
		table := record.Timing.Booking.Timetable
		plan, outcome, who = schedule.Head(record), "Scheduled", asker+" · "+view.Escape(table.First.Format(table.Zone))
		if table.Repeats() {
			who = asker + " · " + view.Escape(ruleOf(table))
		}
	case change.EntryUnknown:
		plan, outcome, who = step.Plan, "May have been made", asked
	case change.EntryDeployed:
		plan, outcome, who = step.Plan, "Kept by a deploy", asked
	case change.EntryExtended:
		outcome, who = "Extended", "extended by "+by+" until "+view.When(entry.Until)+" · "+asked
	case change.EntryDenied:
		outcome, who = "Denied", "denied by "+by+" · "+asked
	case change.EntryKept:
		outcome, who = "Kept", "kept by "+by+" · "+asked
	case change.EntryLifted:
		outcome, who = "Lifted", "lifted by "+by+" · "+asked
	}
	if record.IsPark() && (entry.Kind == change.EntryWritten || entry.Kind == change.EntryReverted) {
		if plan = record.Plan(); entry.Kind == change.EntryReverted {
			plan.Verb = "Unpark"
		}
	}
	if record.Timing.Run != nil {
		who += " · by schedule"
	}
	sheet, title := s.NewSheet(), words.Join(": ", outcome, words.Title(plan))
	sheet.Say(title)
	if record.Reason != "" {
		sheet.Aside("Reason: " + record.Reason)
	}
	sheet.Footer(plan.Change.Target, who, ApprovalNote(record.Approval), "<#"+view.Escape(record.Card.Channel)+">")
	return sheet.Finish(title)
}
