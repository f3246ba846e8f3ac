package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// ErrNoModal means that the modal to act on is not open.
var ErrNoModal = errors.New("no modal is open")

var decimalNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// Submission is the outcome of pressing a modal's submit button.
type Submission struct {
	// Delivery is zero if Slack's own checks stopped the form.
	Delivery
	// Errors holds the text shown under each field, by its label.
	Errors map[string]string
}

func (s Seat) top() (*Modal, error) {
	stack := s.server.modals[s.place]
	if len(stack) == 0 {
		return nil, ErrNoModal
	}
	return &stack[len(stack)-1], nil
}

// Fill sets a field of the open modal, found by its label. For a select, text
// names the option; for checkboxes, those to tick, separated by commas.
func (s Seat) Fill(ctx context.Context, label, text string, options ...Option) error {
	m, open := s.Modal()
	if !open {
		return ErrNoModal
	}
	g := newGesture(options)
	c, err := s.find(m, label, g, func(c control) bool { return !c.is(blockkit.Button) && c.labelled(label) })
	if err != nil {
		return err
	}
	value := blockkit.Value{Text: text}
	switch {
	case text == "":
	case c.is(blockkit.StaticSelect, blockkit.ExternalSelect):
		_, err = s.Choose(ctx, m, label, text, text, options...)
		return err
	case c.is(blockkit.Checkboxes):
		if value, err = choose(c.element.Options, g, strings.Split(strings.ReplaceAll(text, ", ", ","), ",")...); err != nil {
			return err
		}
	}
	if c.is(blockkit.PlainTextInput, blockkit.NumberInput) && !slices.Contains(c.element.DispatchOn, "on_character_entered") {
		c.block.Dispatch = false
	}
	_, err = s.server.send(ctx, func() (parcel, error) { return s.act(m, c, value) })
	return err
}

// PressEnter presses Enter in a one-line field of the open modal. That submits
// the form, unless the field dispatches on Enter.
func (s Seat) PressEnter(ctx context.Context, label string, options ...Option) (Submission, error) {
	m, open := s.Modal()
	if !open {
		return Submission{}, ErrNoModal
	}
	c, err := s.find(m, label, newGesture(options), func(c control) bool {
		return c.is(blockkit.PlainTextInput, blockkit.NumberInput) && !c.element.Multiline && c.labelled(label)
	})
	if err != nil {
		return Submission{}, err
	}
	if on := c.element.DispatchOn; !c.block.Dispatch || on != nil && !slices.Contains(on, "on_enter_pressed") {
		return s.Submit(ctx, options...)
	}
	delivery, err := s.server.send(ctx, func() (parcel, error) { return s.act(m, c, s.valueOf(m, c)) })
	return Submission{Delivery: delivery}, err
}

// Submit presses the open modal's submit button.
func (s Seat) Submit(ctx context.Context, options ...Option) (Submission, error) {
	return s.submit(ctx, newGesture(options), s.top)
}

// SubmitAgain submits a snapshot of a modal, open or not, as a second press
// that was already on its way would.
func (s Seat) SubmitAgain(ctx context.Context, m Modal, options ...Option) (Submission, error) {
	return s.submit(ctx, newGesture(options), func() (*Modal, error) { return &m, nil })
}

func (s Seat) submit(ctx context.Context, g gesture, which func() (*Modal, error)) (Submission, error) {
	var shown map[string]string
	delivery, err := s.server.send(ctx, func() (parcel, error) {
		live, err := which()
		if err != nil {
			return parcel{}, err
		}
		if live.Submit == "" {
			return parcel{}, fmt.Errorf("the modal has no submit button:\n%s", live)
		}
		live.Errors = live.check()
		if len(live.Errors) > 0 && !g.raw {
			shown = live.byLabel(live.Errors)
			return parcel{}, nil
		}
		live.Errors = nil
		m := *live
		payload, err := s.interaction("view_submission", m)
		payload.Container, payload.ResponseURLs = wireContainer{}, []string{}
		payload.TriggerID = s.server.issueTrigger(s.place, m.ID)
		return parcel{
			kind: "interactive", about: "submitting " + m.Title, payload: encode(payload), trigger: payload.TriggerID,
			onAck: func(ack json.RawMessage) (valid bool) {
				shown, valid = s.answerSubmission(m, ack)
				return valid
			},
		}, err
	})
	if err != nil {
		return Submission{Delivery: delivery}, err
	}
	return Submission{Delivery: delivery, Errors: shown}, nil
}

// answerSubmission applies the ack's response_action, and returns any field errors.
func (s Seat) answerSubmission(m Modal, payload json.RawMessage) (shown map[string]string, valid bool) {
	server := s.server
	if payload == nil {
		server.closeModal(s.place, m.ID)
		return nil, true
	}
	var ack struct {
		Action string            `json:"response_action"`
		Errors map[string]string `json:"errors"`
		View   json.RawMessage   `json:"view"`
	}
	if json.Unmarshal(payload, &ack) != nil {
		ack.Action = ""
	}
	req := request{method: "the ack for submitting " + m.Title, args: map[string]string{"view_id": m.ID, "view": string(ack.View)}}
	live := server.findModal(m.ID, "")
	var refused *refusal
	switch ack.Action {
	case "clear":
		server.closeModal(s.place, m.rootID)
	case "update":
		if live != nil {
			_, refused = server.updateView(req)
		}
	case "push":
		if live != nil {
			_, refused = server.stack(s.place, server.modals[s.place], req)
		}
	case "errors":
		if len(ack.Errors) == 0 || !m.canShow(ack.Errors) {
			server.violate(RuleAckContent, "%s: each error needs a text and the ID of an input block: %q", req.method, ack.Errors)
			return nil, false
		}
		if shown = m.byLabel(ack.Errors); live != nil {
			live.Errors = ack.Errors
		}
	default:
		refused = server.breach(RuleAckContent, "invalid_response_action", "%s: %.100s", req.method, payload)
	}
	return shown, refused == nil
}

func (m Modal) canShow(errorsByBlock map[string]string) bool {
	for id, text := range errorsByBlock {
		if text == "" || !slices.ContainsFunc(m.Blocks, func(b blockkit.Block) bool { return b.ID == id && b.Type == blockkit.Input }) {
			return false
		}
	}
	return true
}

func (m Modal) byLabel(errorsByBlock map[string]string) map[string]string {
	labelled := map[string]string{}
	for _, b := range m.Blocks {
		if text := errorsByBlock[b.ID]; text != "" {
			labelled[b.Label] = text
		}
	}
	return labelled
}

// check does what Slack's client does before it sends a form.
func (m Modal) check() map[string]string {
	problems := map[string]string{}
	for _, c := range controls(m.Blocks) {
		if problem := c.check(m.Values[c.key()]); problem != "" {
			problems[c.block.ID] = problem
		}
	}
	return problems
}

func (c control) check(value blockkit.Value) string {
	e := c.element
	switch n := blockkit.Length(value.Text); {
	case c.block.Type != blockkit.Input, value.IsZero() && c.block.Optional:
		return ""
	case value.IsZero():
		return "Please complete this required field."
	case c.is(blockkit.PlainTextInput) && (n < e.MinLength || n > e.MaxLength):
		return fmt.Sprintf("Enter %d to %d characters.", e.MinLength, e.MaxLength)
	case !c.is(blockkit.NumberInput):
		return ""
	case !decimalNumber.MatchString(value.Text):
		return "Enter a number."
	case !e.Decimal && strings.Contains(value.Text, "."):
		return "Enter a whole number."
	}
	number, _ := strconv.ParseFloat(value.Text, 64) // Out of range is an infinity, which compares well.
	if least, err := strconv.ParseFloat(e.Min, 64); err == nil && number < least {
		return "Enter a number of at least " + e.Min + "."
	}
	if most, err := strconv.ParseFloat(e.Max, 64); err == nil && number > most {
		return "Enter a number of at most " + e.Max + "."
	}
	return ""
}

// CloseModal presses the open modal's close button. The app hears of it only
// if the view asked to.
func (s Seat) CloseModal(ctx context.Context) (Delivery, error) {
	return s.server.send(ctx, func() (parcel, error) {
		top, err := s.top()
		if err != nil {
			return parcel{}, err
		}
		m := *top
		if s.server.closeModal(s.place, m.ID); m.ClearOnClose {
			s.server.closeModal(s.place, m.rootID)
		}
		if !m.NotifyOnClose {
			return parcel{}, nil
		}
		payload, err := s.interaction("view_closed", m)
		payload.Container, payload.IsCleared = wireContainer{}, &m.ClearOnClose
		return parcel{kind: "interactive", about: "closing " + m.Title, payload: encode(payload)}, err
	})
}
