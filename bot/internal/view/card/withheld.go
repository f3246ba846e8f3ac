package card

import (
	"cmp"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// This file draws what a channel gets while another company may read it and nobody has agreed to more. That says who asked and who has
// to act, and nothing about a cluster: no name, no action and no outcome.

const (
	markWithheld   = "🔒"
	detailWithheld = view.Outsiders + ", so I have not posted the details."
)

// withheldSheet starts a message about a record. Its buttons are the same each time, as a card's are.
func withheldSheet(s view.Scene, record change.Record, thread string) *view.Sheet {
	s.Several, s.Nonce, s.Now = false, record.ID, record.Created
	s.Place = ticket.Place{Channel: record.Card.Channel, Thread: thread, Started: true}
	return s.NewSheet()
}

func revealButton(record change.Record) view.Button {
	return view.Button{Label: "Show only me", Request: command.Click{Verb: command.Reveal, Record: record.ID}}
}

// WithheldOpening stands in for [Scene.Opening].
func WithheldOpening(s view.Scene, record change.Record) view.Message {
	sheet := withheldSheet(s, record, record.Card.Thread)
	sheet.Line(view.Byline(record.Asker) + " made a request.")
	if record.State() == change.Approving {
		sheet.Line(approvalAsked(record))
	}
	sheet.Note(cardFollows)
	return sheet.Finish("A request was made")
}

// Withheld stands in for [Scene.Card].
func Withheld(s view.Scene, record change.Record) view.Message {
	sheet := withheldSheet(s, record, record.Card.Thread)
	sheet.Line(markWithheld + " " + view.Byline(record.Asker) + " made a request.")
	switch record.State() {
	case change.Confirming:
		sheet.Line("It waits for " + view.Byline(record.Asker) + " to confirm.")
	case change.Approving:
		sheet.Line(approvers(record) + ": it needs a second person.")
	}
	sheet.Aside(detailWithheld)
	sheet.Buttons(revealButton(record))
	return sheet.Finish("A request was made")
}

// WithheldNotice stands in for a notice, and notifies the same people.
func WithheldNotice(s view.Scene, record change.Record, notice Notice) view.Message {
	whom, news := view.Mention(record.Notified().ID), view.Markup("there is news of your request.")
	if notice.Key == noticeApprovers || notice.Key == noticeAlone {
		whom, news = approvers(record), "please look at the request by "+view.Byline(record.Asker)+"."
	}
	sheet := withheldSheet(s, record, cmp.Or(record.Card.Thread, record.Card.Message))
	sheet.Line(markWithheld + " " + whom + " " + news)
	sheet.Aside(detailWithheld)
	sheet.Buttons(revealButton(record))
	return sheet.Finish("News of a request")
}

// WithheldAudit stands in for so many lines of the audit channel.
func WithheldAudit(lines int) view.Message {
	sheet := view.Scene{}.NewSheet()
	sheet.Say(markWithheld + " " + view.Outsiders + ", so I have left out " + words.Count(lines, "audit line") + ".")
	sheet.Aside("My log has them. Whoever runs me can choose another audit channel, or list this one in DECKHAND_SHARED_CHANNELS.")
	return sheet.Finish("Audit lines were left out")
}

// Private is a withheld card for one person, who can agree to show it to all.
func Private(s view.Scene, record change.Record) view.Message {
	card, sheet := Draw(s, record), withheldSheet(s, record, record.Card.Thread)
	sheet.Blocks = slices.Clone(card.Blocks)
	sheet.Aside(markWithheld + " " + view.Outsiders +
		", so only you see this, as it stands now. Sharing posts the card and all its later news.")
	sheet.Buttons(view.Button{Label: "Share anyway", Style: slack.StyleDanger,
		Request: command.Click{Verb: command.ShareCard, Record: record.ID}})
	return view.Message{Text: card.Text, Blocks: view.Fit(sheet.Blocks)}
}
