package chat

import (
	"encoding/json"

	"github.com/slack-go/slack"
)

const (
	// maxAckBytes is the size from which Slack silently drops a frame.
	maxAckBytes = 20 << 10
	// maxOptions is the most that a menu takes.
	maxOptions = 100
)

type ack struct {
	EnvelopeID string     `json:"envelope_id"`
	Payload    ackPayload `json:"payload,omitzero"`
}

type ackPayload struct {
	Text           string                   `json:"text,omitempty"`
	ResponseType   string                   `json:"response_type,omitempty"`
	ResponseAction slack.ViewResponseAction `json:"response_action,omitempty"`
	Errors         map[string]string        `json:"errors,omitempty"` // by block
	View           *slack.ModalViewRequest  `json:"view,omitempty"`
	// Options is omitted only when nil: a menu with no matches needs the empty list.
	Options []*slack.OptionBlockObject `json:"options,omitzero"`
}

// encode returns the frame, and whether Slack would take it.
func (a ack) encode() ([]byte, bool) {
	data, err := json.Marshal(a)
	return data, err == nil && len(data) < maxAckBytes
}

// acknowledgement builds the frame that answers an envelope. It also returns the view that the frame
// carries, if any, and the part of the answer that it could not carry and that must follow by other means.
func acknowledgement(envelopeID string, in incoming, answer Answer) (data []byte, view *slack.ModalViewRequest, rest Answer) {
	a := ack{EnvelopeID: envelopeID}
	switch in.Kind {
	case Command:
		if answer.Text != "" {
			a.Payload = ackPayload{Text: answer.Text, ResponseType: slack.ResponseTypeEphemeral}
		}
	case Submit:
		a.Payload = submitPayload(in, answer)
	case Suggest:
		a.Payload.Options = fittingOptions(envelopeID, answer.Options)
	case Mention, Click, Shortcut:
		rest.Text = answer.Text
	}
	data, fits := a.encode()
	if fits {
		return data, a.Payload.View, rest
	}

	a.Payload = ackPayload{}
	if in.Kind == Submit {
		// An empty ack would close the modal, as if all were well.
		a.Payload = ackPayload{ResponseAction: slack.RAUpdate, View: noticeModal(textTooLong)}
		if answer.Update != nil {
			a.Payload.View, rest.Update = noticeModal("Loading…"), answer.Update
		}
	} else {
		rest.Text = answer.Text
	}
	data, _ = a.encode()
	return data, a.Payload.View, rest
}

func submitPayload(in incoming, answer Answer) ackPayload {
	switch {
	case len(answer.FieldErrors) > 0:
		byBlock := map[string]string{}
		for _, e := range answer.FieldErrors {
			byBlock[e.Block] = e.Text
		}
		return ackPayload{ResponseAction: slack.RAErrors, Errors: byBlock}
	case answer.Update != nil:
		return ackPayload{ResponseAction: slack.RAUpdate, View: answer.Update}
	case answer.Text == "":
		return ackPayload{}
	case in.firstInput != "": // keeps what the person typed
		return ackPayload{ResponseAction: slack.RAErrors, Errors: map[string]string{in.firstInput: answer.Text}}
	}
	return ackPayload{ResponseAction: slack.RAUpdate, View: noticeModal(answer.Text)}
}

// fittingOptions returns the leading options that fit in an ack. It is never nil.
func fittingOptions(envelopeID string, options []*slack.OptionBlockObject) []*slack.OptionBlockObject {
	kept := []*slack.OptionBlockObject{}
	empty, _ := ack{EnvelopeID: envelopeID, Payload: ackPayload{Options: kept}}.encode()
	size := len(empty)
	for _, option := range options[:min(len(options), maxOptions)] {
		data, err := json.Marshal(option)
		if size += len(data) + len(","); err != nil || size >= maxAckBytes {
			break
		}
		kept = append(kept, option)
	}
	return kept
}

func noticeModal(text string) *slack.ModalViewRequest {
	plain := func(s string) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, s, false, false)
	}
	return &slack.ModalViewRequest{
		Type:   slack.VTModal,
		Title:  plain("Deckhand"),
		Close:  plain("Close"),
		Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewSectionBlock(plain(text), nil, nil)}},
	}
}
