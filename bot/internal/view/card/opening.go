package card

import (
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Opening is the post that an edit turns into a record's card. Slack may take a post and answer with an error, and nothing edits the
// copy that this leaves, so it says only what stays true. Edits notify nobody, so it mentions those who have to act.
func Opening(s view.Scene, record change.Record) view.Message {
	sheet, plan := s.NewSheet(), record.Plan()
	sheet.Line(view.Byline(record.Asker) + " asked: " + view.Headline(plan))
	lead := "Asked"
	if record.State() == change.Approving {
		lead = "Approval asked"
		if !record.Approval.AsksElsewhere() {
			sheet.Line(approvalAsked(record))
		}
	}
	sheet.Footer(record.Target(), cardFollows)
	return sheet.Finish(lead + ": " + words.Title(plan) + " (" + words.Join(", ", record.Target().Namespace, s.Cluster) + ")")
}

const cardFollows = "its card says how it stands"

func approvalAsked(record change.Record) view.Markup {
	return "Approval was asked of " + approvers(record) + "."
}
