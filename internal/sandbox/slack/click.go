package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// Click presses a button by its label or accessibility label, picks an entry
// of an overflow menu, or toggles a checkbox. It accepts any confirm dialog.
// A modal's own buttons are pressed with Submit and CloseModal.
func (s Seat) Click(ctx context.Context, on Surface, label string, options ...Option) (Delivery, error) {
	g := newGesture(options)
	c, err := s.find(on, label, g, func(c control) bool {
		return c.is(blockkit.Button) && c.labelled(label) || c.is(blockkit.Overflow, blockkit.Checkboxes) && c.offers(label)
	})
	if err != nil {
		return Delivery{}, err
	}
	value := blockkit.Value{Text: c.element.Value}
	if g.value != nil {
		value.Text = *g.value
	}
	if !c.is(blockkit.Button) {
		if value, err = choose(c.element.Options, g, label); err != nil {
			return Delivery{}, err
		}
	}
	return s.server.send(ctx, func() (parcel, error) {
		if c.is(blockkit.Checkboxes) {
			value = toggle(s.valueOf(on, c), value.Options[0])
		}
		return s.act(on, c, value)
	})
}

func (s Seat) valueOf(on Surface, c control) blockkit.Value {
	if m, ok := on.(Modal); ok {
		if live := s.server.findModal(m.ID, ""); live != nil {
			return live.Value(c.block, c.element)
		}
	}
	return c.element.Initial
}

func toggle(ticked blockkit.Value, option blockkit.Option) blockkit.Value {
	others := slices.DeleteFunc(slices.Clone(ticked.Options), func(o blockkit.Option) bool { return o.Value == option.Value })
	if len(others) == len(ticked.Options) {
		others = append(others, option)
	}
	return blockkit.Value{Options: others}
}

// findMenu finds a select by its label or placeholder; "" means the only one.
func (s Seat) findMenu(on Surface, label string, g gesture) (control, error) {
	return s.find(on, label, g, func(c control) bool {
		return c.is(blockkit.StaticSelect, blockkit.ExternalSelect) && (label == "" || c.labelled(label))
	})
}

// TypeAhead types into an external select, found by its label or placeholder
// ("" for the only menu), and returns the options that the app offers.
func (s Seat) TypeAhead(ctx context.Context, on Surface, menu, query string, options ...Option) ([]blockkit.Option, Delivery, error) {
	c, err := s.findMenu(on, menu, newGesture(options))
	if err != nil {
		return nil, Delivery{}, err
	}
	if !c.is(blockkit.ExternalSelect) {
		return nil, Delivery{}, fmt.Errorf("the menu %q has fixed options", menu)
	}
	if blockkit.Length(query) < c.element.MinQueryLength {
		return nil, Delivery{}, nil
	}
	var offered []blockkit.Option
	delivery, err := s.server.send(ctx, func() (parcel, error) {
		payload, err := s.interaction("block_suggestion", on)
		if err != nil {
			return parcel{}, err
		}
		if payload.View != nil {
			payload.View.State = newState() // Slack may leave the other fields out, so never rely on them.
		}
		payload.BlockID, payload.ActionID, payload.Value = c.block.ID, c.element.ActionID, &query
		return parcel{kind: "interactive", about: "a type-ahead", payload: encode(payload), onAck: func(ack json.RawMessage) bool {
			var report blockkit.Report
			offered, report = blockkit.ParseOptions(ack)
			return s.server.judge("the ack for a type-ahead", "invalid_options", report) == nil
		}}, nil
	})
	if err != nil {
		return nil, delivery, err
	}
	return offered, delivery, nil
}

// Choose picks an option, by label or value, in a select found as for
// TypeAhead. In an external select it first types query.
func (s Seat) Choose(ctx context.Context, on Surface, menu, query, option string, options ...Option) (Delivery, error) {
	g := newGesture(options)
	c, err := s.findMenu(on, menu, g)
	if err != nil {
		return Delivery{}, err
	}
	offered := c.element.Options
	if c.is(blockkit.ExternalSelect) {
		if offered, _, err = s.TypeAhead(ctx, on, menu, query, options...); err != nil {
			return Delivery{}, err
		}
	}
	value, err := choose(offered, g, option)
	if err != nil {
		return Delivery{}, err
	}
	return s.server.send(ctx, func() (parcel, error) { return s.act(on, c, value) })
}

// act gives a control a value, and builds the block_actions it sends, if any.
func (s Seat) act(on Surface, c control, value blockkit.Value) (parcel, error) {
	if m, ok := on.(Modal); ok {
		live := s.server.findModal(m.ID, "")
		if live == nil {
			return parcel{}, ErrNoModal
		}
		live.enter(c, value)
		m.enter(c, value)
		if on = m; live.Hash == m.Hash {
			on = *live
		}
	}
	if c.block.Type == blockkit.Input && !c.block.Dispatch {
		return parcel{}, nil
	}
	payload, err := s.interaction("block_actions", on)
	if err != nil {
		return parcel{}, err
	}
	payload.TriggerID = s.server.issueTrigger(s.place, payload.Container.ViewID)
	at := s.place
	if m, ok := on.(Message); ok {
		at.channelID = m.Channel
		payload.ResponseURL, payload.State = s.server.issueResponseURL(at, m.TS, payload.TriggerID), newState()
		payload.State.set(c, value)
	}
	payload.Actions = []wireAction{{
		wireValue: newValue(c.element.Type, value), ActionID: c.element.ActionID, BlockID: c.block.ID,
		Text: plainText(c.element.Label), Style: c.element.Style, ActionTS: s.server.timestamp(),
	}}
	return parcel{kind: "interactive", about: "a click on " + c.element.ActionID, payload: encode(payload), trigger: payload.TriggerID}, nil
}

// interaction fills in what every interactive payload has.
func (s Seat) interaction(kind string, on Surface) (wireInteraction, error) {
	person, _, err := s.locate()
	payload := wireInteraction{
		Type: kind, AppID: AppID, Token: verificationToken, Team: wireRef{ID: TeamID, Domain: teamDomain},
		User: wireActor{ID: person.ID, Username: person.Name, Name: person.Name, TeamID: person.TeamID},
	}
	switch on := on.(type) {
	case Modal:
		payload.Container, payload.View = wireContainer{Type: "view", ViewID: on.ID}, on.wire()
	case Message:
		if on.Ephemeral() && on.OnlyFor != s.userID {
			return payload, errors.New("the message is visible only to someone else")
		}
		payload.Container = wireContainer{
			Type: "message", MessageTS: on.TS, ThreadTS: on.ThreadTS, ChannelID: on.Channel, IsEphemeral: new(on.Ephemeral()),
		}
		payload.Channel = wireRef{ID: on.Channel, Name: s.server.names[on.Channel]}
		if !on.Ephemeral() {
			payload.Message = on.wire()
		}
	default:
		return payload, fmt.Errorf("pass a Message or a Modal, not a %T", on)
	}
	return payload, err
}
