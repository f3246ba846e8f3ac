package router

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view/form"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// A request may lack only what the policy wants beside its values: a reason, or a duration. This file gets the person past that.

// triggerLife is how long after an event's arrival a modal can still be opened. Slack allows three seconds, and the way there takes some.
const triggerLife = 2500 * time.Millisecond

// askReason shows the form for a reason, and reports whether it could. The form is one with the button, so that two taps change once.
func askReason(ctx context.Context, c *call, request command.Request, why ...string) bool {
	scene := c.scene()
	if c.ticket != nil {
		scene.Cluster, scene.Nonce, scene.Now = cmp.Or(c.ticket.Cluster, scene.Home), cmp.Or(c.ticket.Nonce, scene.Nonce), c.ticket.Issued
	}
	if form := form.Reason(scene, request, why...); c.out.modal == "" {
		c.out.openModal(ctx, form)
	} else {
		c.out.fillModal(ctx, form)
	}
	return c.out.modal != ""
}

// again returns the call's request with other terms, for a button or a form of its own.
func (c *call) again(edit func(*command.Terms)) command.Request {
	request := c.line.Request
	if write, ok := request.(command.Write); ok {
		write.From = nil
		request = write
	}
	terms := command.TermsOf(request)
	edit(&terms)
	return command.WithTerms(request, terms)
}

func askingReason(terms *command.Terms) { terms.AskReason = true }

// askReasonOfTap opens the form for a reason, if a tap was refused for want of one. It reports whether it did.
func askReasonOfTap(ctx context.Context, c *call, err error) bool {
	denial, denied := errors.AsType[*policy.Denial](err)
	inTime := c.out.modal != "" || c.router.Clock.Since(c.arrived) < triggerLife
	return denied && denial.NeedsReason && isTap(c) && inTime && askReason(ctx, c, c.again(askingReason), denial.Cause)
}

func isTap(c *call) bool { return c.event.Kind == chat.Click && c.submitInEach == nil }

var errLacksReason = &policy.Denial{Cause: "The policy requires a reason for this.", NeedsReason: true}

// lacksReason reports whether a tap asks for a change that takes a reason, with none. It can tell before there is a plan, which
// may take longer than a trigger lives.
func lacksReason(ctx context.Context, c *call, terms command.Terms) bool {
	if !isTap(c) || terms.Reason != "" || !c.site.who.NeedsReason(c.change.Right(), c.change.Target) {
		return false
	}
	_, err := c.authorize(ctx, access.Intend{Change: c.change})
	return err == nil
}

// waysPast returns the buttons that give a refused request what the policy wants of it.
func (c *call) waysPast(err error) []problem.Button {
	denial, denied := errors.AsType[*policy.Denial](err)
	click, isClick := c.line.Request.(command.Click)
	_, makesPermanent := c.change.Action.(actions.MakePermanent)
	// Of a card's buttons, only Undo does.
	takesDuration := !makesPermanent && !command.TermsOf(c.line.Request).When.Ends() && (!isClick || click.Verb == command.Undo)
	switch {
	case !denied:
	case denial.NeedsReason:
		return []problem.Button{{Label: "Give a reason", Request: c.again(askingReason)}}
	case denial.MaxDuration > 0 && takesDuration:
		limited := c.again(func(terms *command.Terms) { terms.For = denial.MaxDuration })
		return []problem.Button{{Label: "For " + words.ExactSpan(denial.MaxDuration), Request: limited}}
	}
	return nil
}
