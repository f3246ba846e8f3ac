package view

import (
	"cmp"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// This file draws what a channel gets while another company may read it and nobody has agreed to more. That says who asked and who has
// to act, and nothing about a cluster: no name, no action and no outcome.

const (
	markWithheld   = "🔒"
	detailWithheld = outsiders + ", so I have not posted the details."
)

// withheldSheet starts a message about a record. Its buttons are the same each time, as a card's are.
func (s Scene) withheldSheet(record change.Record, thread string) *sheet {
	s.Several, s.Nonce, s.Now = false, record.ID, record.Created
	s.Place = ticket.Place{Channel: record.Card.Channel, Thread: thread, Started: true}
	return s.sheet()
}

func revealButton(record change.Record) button {
	return button{label: "Show only me", request: command.Click{Verb: command.Reveal, Record: record.ID}}
}

// WithheldOpening stands in for [Scene.Opening].
func (s Scene) WithheldOpening(record change.Record) Message {
	sheet := s.withheldSheet(record, record.Card.Thread)
	sheet.line(byline(record.Asker) + " made a request.")
	if record.State() == change.Approving {
		sheet.line(approvalAsked(record))
	}
	sheet.note(cardFollows)
	return sheet.message("A request was made")
}

// WithheldCard stands in for [Scene.Card].
func (s Scene) WithheldCard(record change.Record) Message {
	sheet := s.withheldSheet(record, record.Card.Thread)
	sheet.line(markWithheld + " " + byline(record.Asker) + " made a request.")
	switch record.State() {
	case change.Confirming:
		sheet.line("It waits for " + byline(record.Asker) + " to confirm.")
	case change.Approving:
		sheet.line(approvers(record) + ": it needs a second person.")
	}
	sheet.aside(detailWithheld)
	sheet.buttons(revealButton(record))
	return sheet.message("A request was made")
}

// WithheldNotice stands in for a notice, and notifies the same people.
func (s Scene) WithheldNotice(record change.Record, notice Notice) Message {
	whom, news := mention(record.Asker.ID), markup("there is news of your request.")
	if notice.Key == noticeApprovers || notice.Key == noticeAlone {
		whom, news = approvers(record), "please look at the request by "+byline(record.Asker)+"."
	}
	sheet := s.withheldSheet(record, cmp.Or(record.Card.Thread, record.Card.Message))
	sheet.line(markWithheld + " " + whom + " " + news)
	sheet.aside(detailWithheld)
	sheet.buttons(revealButton(record))
	return sheet.message("News of a request")
}

// WithheldAudit stands in for so many lines of the audit channel.
func WithheldAudit(lines int) Message {
	sheet := Scene{}.sheet()
	sheet.say(markWithheld + " " + outsiders + ", so I have left out " + words.Count(lines, "audit line") + ".")
	sheet.aside("My log has them. Whoever runs me can choose another audit channel, or list this one in DECKHAND_SHARED_CHANNELS.")
	return sheet.message("Audit lines were left out")
}

// PrivateCard is a withheld card for one person, who can agree to show it to all.
func (s Scene) PrivateCard(record change.Record) Message {
	card, sheet := s.Card(record), s.withheldSheet(record, record.Card.Thread)
	sheet.blocks = slices.Clone(card.Blocks)
	sheet.aside(markWithheld + " " + outsiders + ", so only you see this, as it stands now. Sharing posts the card and all its later news.")
	sheet.buttons(button{label: "Share anyway", style: slack.StyleDanger, request: command.Click{Verb: command.ShareCard, Record: record.ID}})
	return Message{Text: card.Text, Blocks: fit(sheet.blocks)}
}
