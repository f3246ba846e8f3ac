package bot

import (
	"context"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// answer turns an event into a request. Slack is waiting for the ack, so apart from type-ahead it
// does no I/O: the work is in the answer's Then.
func (b *bot) answer(ctx context.Context, event chat.Event) chat.Answer {
	c := &call{bot: b, event: event, place: view.Place{Channel: event.Channel}}
	answer := chat.Answer{Then: c.run}
	switch event.Kind {
	case chat.Suggest:
		return chat.Answer{Options: c.suggest(ctx)}
	case chat.Command:
		c.request, c.fault = command.StoreParsed(command.Parse(strings.TrimPrefix(event.Command, "/"+b.config.CommandPrefix), event.Text))
	case chat.Mention:
		c.place.Thread, c.place.Started = event.Thread, event.Thread != ""
		if !c.place.Started {
			c.place.Thread = event.Message
		}
		c.request, c.fault = command.StoreParsed(command.ParseMention(b.config.CommandPrefix, event.Text))
	case chat.Click:
		c.readClick()
	case chat.Submit:
		if c.fault = c.readTicket(event.Metadata); c.fault != nil {
			return chat.Answer{Update: new(c.scene().InModal(c.scene().Problem(view.Explain(c.fault))))}
		}
		var faults []chat.FieldError
		if c.request, faults = view.Submitted(c.ticket, event); len(faults) > 0 {
			return chat.Answer{FieldErrors: faults}
		}
		if c.request.Form {
			c.modal, answer.Update = event.View, new(c.scene().Loading())
		}
	}
	return answer
}

func (c *call) readClick() {
	if c.modal = c.event.View; c.modal != "" {
		if c.fault = c.readTicket(c.event.Metadata); c.fault != nil {
			return
		}
	}
	spec, isPicker := view.PickerSpec(c.event.BlockID)
	if !isPicker {
		c.fault = c.readTicket(c.event.Value)
		return
	}
	c.picked = c.event.Value
	c.request = command.Stored{Verb: spec.Verb, Form: spec.Form}
	c.request.Change.Action = spec.Action
	c.place.Thread, c.place.Started = c.event.Thread, c.event.Thread != ""
}

// readTicket takes the request from a button or a modal. The channel comes from a ticket only
// where Slack names none.
func (c *call) readTicket(value string) error {
	ticket, err := view.ReadTicket(value)
	if err != nil {
		c.log.Warn("unreadable ticket", "user", c.event.User, "error", err)
		return &view.Problem{Cause: "I cannot read this button or form. It may come from a newer release.", Next: "Type the command again."}
	}
	c.ticket, c.request = ticket, ticket.Request
	if c.place.Channel == "" || c.place.Channel == ticket.Place.Channel {
		c.place = ticket.Place
	}
	return nil
}

// issued is when the person was shown what they are now acting on, or zero if that was just now.
func (c *call) issued() time.Time {
	if c.ticket.Version == 0 {
		return c.event.Sent
	}
	return time.Unix(c.ticket.Issued, 0)
}
