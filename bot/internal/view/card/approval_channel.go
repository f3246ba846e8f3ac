package card

import (
	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// This file draws the request that the approvers get in a channel of their own. It ends with the answer; the card says how the change went.

func channelLink(id string) view.Markup { return "<#" + view.Escape(id) + ">" }

func requestSheet(s view.Scene, record change.Record, channel string) *view.Sheet {
	s.Nonce, s.Now, s.Place = record.ID, record.Created, ticket.Place{Channel: channel, Started: true}
	return s.NewSheet()
}

// RequestOpening is [Opening] for the approvers' channel.
func RequestOpening(s view.Scene, record change.Record) view.Message {
	sheet := s.NewSheet()
	sheet.Line(view.Byline(record.Asker) + " asked: " + view.Headline(record.Plan()))
	sheet.Line(approvalAsked(record))
	sheet.Footer(record.Target(), "asked in "+channelLink(record.Card.Channel))
	return sheet.Finish("Approval asked: " + words.Title(record.Plan()))
}

// Request draws the request for approval as it stands.
func Request(s view.Scene, record change.Record, channel string) view.Message {
	sheet, whole := requestSheet(s, record, channel), overview(record)
	state, answer := answerTo(record)
	sheet.Line(view.Markup(state.Mark) + " " + view.Escape(state.Word) + " · " + view.Headline(whole.Plan))
	if record.State() == change.Approving {
		drawContest(sheet, record, whole)
	}
	view.DrawEdits(sheet, whole.Plan)
	if record.Reason != "" {
		sheet.Say("Reason: " + record.Reason)
	}
	if record.State() == change.Approving {
		drawProposal(sheet, record, whole)
		sheet.Line(answer)
		approve, deny := answerButtons(record)
		sheet.Buttons(approve, deny, detailsButton(record))
		sheet.Note("Nothing has changed yet. Expires " + view.When(record.Expires))
	} else {
		sheet.Line(answer)
	}
	sheet.Footer(record.Target(), view.Byline(record.Asker), "asked in "+channelLink(record.Card.Channel))
	return sheet.Finish(state.Word + ": " + words.Title(whole.Plan))
}

// answerTo says what has become of a request for approval.
func answerTo(record change.Record) (Status, view.Markup) {
	asker := view.Byline(record.Asker)
	switch approval, state := record.Approval, record.State(); {
	case state == change.Approving:
		return StatusOf(record), approvers(record) + ": " + asker + " needs a second person for this."
	case state == change.Failed || state == change.Expired && (approval.WentAlone || approval.By.ID != ""):
		return StatusOf(record), words.Join(", ", ApprovalNote(approval), "but nothing was changed. Its card says why.")
	case approval.WentAlone:
		return Status{view.MarkAlarm, "Emergency"}, asker + " went ahead without approval. Its card says how it went."
	case approval.By.ID != "":
		return Status{view.MarkOver, "Approved"}, view.Byline(approval.By) + " approved it. Its card says how it went."
	case state == change.Denied:
		return StatusOf(record), view.Byline(record.EndedBy) + " denied it. Nothing was changed."
	case state == change.Expired:
		return StatusOf(record), "Nobody answered in time, so nothing was changed."
	}
	return Status{view.MarkOver, "Withdrawn"}, asker + " withdrew it. Nothing was changed."
}

func answerButtons(record change.Record) (approve, deny view.Button) {
	return view.RecordButton("Approve", command.Approve, record).Styled(slack.StylePrimary),
		view.RecordButton("Deny", command.Deny, record).Styled(slack.StyleDanger)
}

// WithheldRequest stands in for [Request] and its opening, where another company reads the approvers' channel.
func WithheldRequest(s view.Scene, record change.Record, channel string) view.Message {
	s.Several = false
	sheet := requestSheet(s, record, channel)
	sheet.Line(markWithheld + " " + view.Byline(record.Asker) + " made a request. " + approvalAsked(record))
	sheet.Aside(detailWithheld)
	sheet.Buttons(revealButton(record))
	return sheet.Finish("A request was made")
}

// WithheldEmergency stands in for a notice that goes elsewhere than under the card.
func WithheldEmergency(s view.Scene, record change.Record) view.Message {
	s.Several = false
	sheet := s.NewSheet()
	sheet.Line(markWithheld + " " + view.Byline(record.Asker) + " acted in an emergency, in " + channelLink(record.Card.Channel) + ".")
	sheet.Aside(detailWithheld)
	return sheet.Finish("An emergency")
}

// drawApprovalChannels tells the asker where else the approvers are asked.
func drawApprovalChannels(s *view.Sheet, approval change.Approval) {
	for _, channel := range approval.Channels {
		if channel.Refused {
			s.Line(view.MarkWarning + " I cannot post in " + channelLink(channel.ID) + ", so they can answer only here. Invite me there.")
		} else {
			s.Note("They are asked in " + channelLink(channel.ID) + ".")
		}
	}
}

// emergencies tells those whom an emergency has gone past: the approvers in their channel, and whoever froze the namespace.
func (n *notices) emergencies() {
	record, alarm := n.record, Status{view.MarkAlarm, "Emergency"}
	asker, reason := view.Byline(record.Asker), "Reason: "+record.Reason
	tellUnder := func(channel, thread, key string, whom, news view.Markup) {
		before := len(n.due)
		if n.tell(key, whom, alarm, news, reason); len(n.due) > before {
			n.due[before].Channel, n.due[before].Thread = channel, thread
		}
	}
	for _, channel := range record.Approval.Channels {
		if record.Approval.WentAlone && channel.Message != "" {
			tellUnder(channel.ID, channel.Message, noticeAlone+"-"+channel.ID, approvers(record), asker+" went ahead without approval.")
		}
	}
	for _, freeze := range record.PassedFreezes {
		if record.State() == change.Applied || record.State() == change.Unknown {
			// An emergency is news for the whole channel, so it goes in no thread.
			news := asker + " went through your freeze of " + view.Escape(record.Target().Namespace) + "."
			tellUnder(freeze.Channel, "", "through-"+freeze.ID, view.Mention(freeze.Asker.ID), news)
		}
	}
}
