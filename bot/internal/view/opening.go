package view

import (
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Opening is the post that an edit turns into a record's card. Slack may take a post and answer with an error, and nothing edits the
// copy that this leaves, so it says only what stays true. Edits notify nobody, so it mentions those who have to act.
func (s Scene) Opening(record change.Record) Message {
	sheet, plan := s.sheet(), record.Plan()
	sheet.line(byline(record.Asker) + " asked: " + headline(plan))
	lead := "Asked"
	if record.State() == change.Approving {
		lead = "Approval asked"
		sheet.line(approvalAsked(record))
	}
	sheet.footer(record.Target(), cardFollows)
	return sheet.message(lead + ": " + words.Title(plan) + " (" + words.Join(", ", record.Target().Namespace, s.Cluster) + ")")
}

const cardFollows = "its card says how it stands"

func approvalAsked(record change.Record) markup {
	return "Approval was asked of " + approvers(record) + "."
}
