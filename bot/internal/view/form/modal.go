package form

import (
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	fieldReason = "reason"
	fieldFor    = "for"
	// never takes a duration away. An empty field cannot, as Slack may send that for one that was not touched.
	never = "never"
)

// asModal finishes the sheet as a modal. It reports false if the ticket is too large for Slack.
func asModal(s *view.Sheet, title, submit string, carried ticket.Ticket) (slack.ModalViewRequest, bool) {
	metadata, fits := view.EncodeTicket(carried, view.MaxMetadata)
	modal := slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: "deckhand", PrivateMetadata: metadata,
		Title: view.Plain(title, view.MaxTitle), Close: view.Plain("Close", view.MaxTitle), Blocks: slack.Blocks{BlockSet: s.Placed()},
	}
	if submit != "" {
		modal.Submit, modal.Close = view.Plain(submit, view.MaxTitle), view.Plain("Cancel", view.MaxTitle)
	}
	return modal, fits
}

// InModal shows a message in the modal that was opened for a form.
func InModal(s view.Scene, message view.Message) slack.ModalViewRequest {
	s.Several = false // the message says where it is
	modal, _ := asModal((&view.Sheet{Scene: s, Blocks: message.Blocks}), "Deckhand", "", s.Ticket(nil))
	return modal
}

// Loading keeps a modal open while the cluster is read.
func Loading(s view.Scene) slack.ModalViewRequest {
	return InModal(s, s.ShortMessage(view.MarkWorking+" One moment…"))
}

// Reason asks why, and then goes on with the request. The sentences say what wants one.
func Reason(s view.Scene, request command.Request, sentences ...string) slack.ModalViewRequest {
	sheet, title, submit := s.NewSheet(), "Give a reason", "Go on"
	if verb, _ := request.Subject(); verb == command.GoAlone {
		title, submit = "Go ahead alone?", "Go ahead"
		sheet.Say(view.MarkAlarm + " This is for emergencies. The change is made now, and the approvers are told.")
	}
	sheet.Say(sentences...)
	drawReasonInput(sheet, command.TermsOf(request).Reason, true)
	modal, _ := asModal(sheet, title, submit, s.Ticket(request)) // it came from a button, which is smaller
	return modal
}

// input describes one field of a form.
type input struct {
	id, label, value, placeholder, hint string
	optional, focus, number, multiline  bool
}

func drawInput(s *view.Sheet, field input) {
	var placeholder, hint *slack.TextBlockObject
	if field.placeholder != "" {
		placeholder = view.Plain(field.placeholder, view.MaxLabel)
	}
	if field.hint != "" {
		hint = view.Plain(field.hint, view.MaxSentence)
	}
	var element slack.BlockElement = &slack.PlainTextInputBlockElement{
		Type: slack.METPlainTextInput, ActionID: "value", Placeholder: placeholder,
		InitialValue: field.value, FocusOnLoad: field.focus, Multiline: field.multiline,
	}
	if field.number {
		// Decimals get through, so that the error on the field is ours and says what is allowed.
		element = &slack.NumberInputBlockElement{
			Type: slack.METNumber, ActionID: "value", Placeholder: placeholder,
			InitialValue: field.value, FocusOnLoad: field.focus, IsDecimalAllowed: true,
		}
	}
	block := slack.NewInputBlock(field.id, view.Plain(field.label, view.MaxSentence), hint, element)
	block.Optional = field.optional
	s.Blocks = append(s.Blocks, block)
}

func drawReasonInput(s *view.Sheet, value string, focus bool) {
	drawInput(s, input{id: fieldReason, label: "Reason", value: value, focus: focus, hint: "It goes on the card and into the audit trail."})
}

func drawDurationInput(s *view.Sheet, request command.Write) {
	if request.When.Ends() {
		return
	}
	field := input{id: fieldFor, label: "Put back after", value: words.ExactSpan(request.For), placeholder: "2h", optional: true}
	if request.For != 0 {
		field.hint = "Left empty, it is still " + field.value + ". Type “" + never + "” to keep the change."
	}
	drawInput(s, field)
}

// Field is what one input of a submitted modal contains.
type Field struct{ Block, Value string }

// FieldError is plain text to show under one input.
type FieldError struct{ Block, Text string }

// answers is a submitted form, and the faults found in it.
type answers struct {
	fields []Field
	faults []FieldError
}

// text returns what a field contains. Slack can send nothing for a field that was filled in by an update and
// not touched, so callers treat "" as unchanged.
func (a *answers) text(id string) string { return strings.TrimSpace(a.raw(id)) }

func (a *answers) raw(id string) string {
	for _, field := range a.fields {
		if field.Block == id {
			return field.Value
		}
	}
	return ""
}

func (a *answers) has(id string) bool {
	return slices.ContainsFunc(a.fields, func(field Field) bool { return field.Block == id })
}

// terms returns those that the form started with, and over them whatever was typed.
func (a *answers) terms(terms command.Terms) command.Terms {
	switch text := a.text(fieldFor); {
	case strings.EqualFold(text, never):
		terms.For = 0
	case text != "":
		duration, err := command.Duration(text)
		if a.check(fieldFor, err) {
			terms.For = duration
		}
	}
	switch text := a.text(fieldReason); {
	case text != "":
		reason, err := command.Reason(text)
		if a.check(fieldReason, err) {
			terms.Reason = reason
		}
	case a.has(fieldReason) && terms.Reason == "":
		a.fault(fieldReason, "Say why, in a few words.")
	}
	return terms
}

func (a *answers) fault(id string, sentences ...string) {
	a.faults = append(a.faults, FieldError{Block: id, Text: words.Shorten(words.Join(" ", sentences...), view.MaxSentence)})
}

// check records err as the field's fault, and reports whether there was none.
func (a *answers) check(id string, err error) bool {
	if err != nil {
		worded := problem.From(err)
		a.fault(id, worded.Cause, worded.Next)
	}
	return err == nil
}
