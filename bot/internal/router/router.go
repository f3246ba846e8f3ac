// Package router turns what a person does in Slack into a request, takes it down the one road that every request takes, and replies:
//
//	parse → identify → admit → resolve → answer, or submit
//
// A change is submitted to its cluster's intake. Each verb has a handler in one of three tables: readers, writers and clickers.
package router

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view/form"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/internal/bulk"
)

// Router has what requests are served with.
type Router struct {
	Slack  *chat.Client
	People access.People
	Fleet  *fleet.Fleet
	// LargeReads are the turns of reads that hold many objects.
	LargeReads *bulk.Turns

	CommandPrefix                   string
	ConfirmTimeout, ApprovalTimeout time.Duration

	Clock clock.PassiveClock
	Log   *slog.Logger
}

// Answer turns an event into a request. Slack is waiting for the ack, so apart from type-ahead it does no I/O: the work is in the
// answer's Then.
func (r *Router) Answer(ctx context.Context, event chat.Event) chat.Answer {
	c := &call{router: r, event: event, out: &replier{slack: r.Slack, log: r.Log, event: event, place: ticket.Place{Channel: event.Channel}}}
	c.arrived = r.Clock.Now()
	answer := chat.Answer{Then: func(ctx context.Context) { run(ctx, c) }}
	switch event.Kind {
	case chat.Suggest:
		return chat.Answer{Options: suggest(ctx, c)}
	case chat.Command:
		c.line, c.unreadable = command.ParseLine(strings.TrimPrefix(event.Command, "/"+r.CommandPrefix), event.Text)
	case chat.Mention:
		c.out.enterThread(event.Thread, event.Message)
		c.line, c.unreadable = command.ParseMentionLine(r.CommandPrefix, event.Text)
		c.line.Request = inPublic(c.line.Request)
	case chat.Shortcut:
		if event.ActionID != Investigate {
			return chat.Answer{}
		}
		c.out.enterThread(event.Thread, event.Message)
		c.line.Request = inPublic(command.Read{Verb: command.Why, Under: command.UnderAlert})
	case chat.Click:
		c.unreadable = readClick(c)
	case chat.Submit:
		return readSubmission(c, answer)
	default:
		return chat.Answer{}
	}
	if c.unreadable == nil && !r.Fleet.Several() {
		c.unreadable = placeAtHome(c)
	}
	return answer
}

func readClick(c *call) error {
	c.out.modal = c.event.View
	if c.out.modal != "" {
		if err := readTicket(c, c.event.Metadata); err != nil {
			return err
		}
	}
	spec, isPicker := report.PickerSpec(c.event.BlockID)
	if !isPicker {
		err := readTicket(c, c.event.Value)
		c.line.Request = form.WithTyped(c.line.Request, fieldsOf(c.event))
		return err
	}
	c.picked, c.line.Request = c.event.Value, spec.Request()
	thread, under := report.PickerThread(c.event.BlockID)
	c.out.enterThread(c.event.Thread, thread)
	if read, ok := c.line.Request.(command.Read); ok && thread != "" {
		read.Under = under
		c.line.Request = inPublic(read)
	}
	return nil
}

func readSubmission(c *call, answer chat.Answer) chat.Answer {
	if err := readTicket(c, c.event.Metadata); err != nil {
		return chat.Answer{Update: new(form.InModal(c.scene(), c.scene().Problem(problem.From(err))))}
	}
	request, faults := form.Submitted(*c.ticket, fieldsOf(c.event))
	if len(faults) > 0 {
		answer = chat.Answer{}
		for _, fault := range faults {
			answer.FieldErrors = append(answer.FieldErrors, chat.FieldError(fault))
		}
		return answer
	}
	c.line.Request = request
	if wantsForm(request) {
		c.out.modal, answer.Update = c.event.View, new(form.Loading(c.scene()))
	}
	return answer
}

func fieldsOf(event chat.Event) (fields []form.Field) {
	for _, field := range event.Fields {
		fields = append(fields, form.Field(field))
	}
	return fields
}

// readTicket takes the request from a button or a modal. The channel comes from a ticket only where Slack names none.
func readTicket(c *call, value string) error {
	carried, err := ticket.Read(value)
	if err != nil {
		c.router.Log.Warn("unreadable ticket", "user", c.event.User, "error", err)
		return problem.New("I cannot read this button or form. It may come from a newer release.", "Type the command again.")
	}
	c.ticket, c.line.Request = &carried, carried.Request
	if c.out.place.Channel == "" || c.out.place.Channel == carried.Place.Channel {
		c.out.place = carried.Place
	}
	write, _ := carried.Request.(command.Write)
	c.out.sparesURL = write.Stepper
	return nil
}

func wantsForm(request command.Request) bool {
	write, _ := request.(command.Write)
	click, _ := request.(command.Click)
	return write.Form || click.Form
}
