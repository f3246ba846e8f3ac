package router

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// call is one request from one person, as far as it has come, and the way back to them.
type call struct {
	router *Router
	event  chat.Event
	out    *replier
	// arrived is when the event did.
	arrived time.Time

	// line has the request. Unreadable is why the event made none.
	line       command.Line
	unreadable error
	// ticket is nil unless the request came from a button or a modal. Picked is the UID that was chosen in a picker.
	ticket *ticket.Ticket
	picked string

	person access.Person
	// sites are the clusters that the request may be about. Once it has picked one, that is site.
	sites sites
	site  *site
	// change is what the request has come to be about, which a click finds in its record.
	change actions.Change
	// undoes is set if the request takes back one of the bot's own changes.
	undoes bool

	// submitInEach stands in for a plain submission, where the call is one of several for one confirmation.
	submitInEach func(*intake.Intake, intake.Request) (change.Record, error)
}

// scene draws for the caller, with buttons for what they may do.
func (c *call) scene() view.Scene {
	picked, all := cmp.Or(c.site, c.sites.only()), c.sites
	scene := c.router.Fleet.Scene(nil)
	if picked != nil {
		scene.Cluster = picked.Name
	}
	scene.Place, scene.Nonce, scene.Spans = c.out.place, rand.Text()[:12], all.names()
	scene.Can = func(right actions.Right, target actions.Target) bool {
		at := cmp.Or(picked, all.named(target.Cluster))
		return at != nil && at.who.Can(right, target)
	}
	return scene
}

// authorize asks the gate of the cluster that the request has picked.
func (c *call) authorize(ctx context.Context, ask access.Ask) (access.Decision, error) {
	return c.site.Gate.Authorize(ctx, c.site.who, ask)
}

// say tells the caller one thing, privately.
func (c *call) say(ctx context.Context, text string) { c.out.reply(ctx, c.scene().ShortMessage(text)) }

// refuse tells the caller why their request went no further, and leaves a trail of it.
func (c *call) refuse(ctx context.Context, err error) {
	if askReasonOfTap(ctx, c, err) {
		return
	}
	_ = c.noteRefusal(ctx, err)
	c.tell(ctx, err)
}

// noteRefusal logs a fault, audits a refusal, and returns either as the caller should hear it.
func (c *call) noteRefusal(ctx context.Context, err error) *problem.Problem {
	worded := problem.From(err)
	if worded.Fault != nil {
		c.router.Log.Error("request failed", "user", c.event.User, "channel", c.out.place.Channel, "error", worded.Fault)
	}
	if !worded.Harmless {
		c.auditRefusal(ctx, worded.Cause)
	}
	return worded
}

func (c *call) auditRefusal(ctx context.Context, cause string) {
	stored := command.Store(c.line.Request)
	if c.change.Action != nil || c.change.Target.Name != "" {
		stored.Change = c.change
	}
	line := audit.Line{
		Stage: audit.Refusal, Outcome: "refused", By: c.person.Signature(), Channel: c.out.place.Channel,
		Record: stored.Record, Action: string(stored.Verb), Target: stored.Change.Target, Detail: cause,
	}
	line.By.ID = c.event.User
	if writer := c.router.Fleet.Home().Audit; stored.Change.Action == nil {
		writer.Write(ctx, line)
	} else {
		line.Action = string(stored.Change.Right())
		writer.WriteEnding(ctx, line)
	}
}

// tell words an error for the caller, with the buttons that get them further.
func (c *call) tell(ctx context.Context, err error) {
	worded, target := problem.From(err), c.change.Target
	terms := command.TermsOf(c.line.Request)
	worded.Buttons = append(worded.Buttons, c.waysPast(err)...)
	worded.Helpers = slices.DeleteFunc(slices.Clone(worded.Helpers), func(id string) bool { return id == c.event.User })
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok {
		// A pod's card has the other ways to deal with it.
		protected := refusal.Reason == actions.Denied && target.Kind == actions.KindPod
		// A target with no UID was looked up by name, so there is no namesake to show.
		replaced := refusal.Reason == actions.Gone && target.UID != ""
		if protected || replaced || refusal.Reason == actions.Conflict {
			worded.Changed = target
		}
	}
	if typed, ok := c.line.Request.(command.Write); ok && c.event.Kind == chat.Submit && mayRetype(err) {
		worded.Typed = typed.Change
	}
	worded.Terms = terms
	c.out.reply(ctx, c.scene().Problem(worded))
}

// mayRetype reports whether a form that was refused is worth opening again, as it was filled in. Slack closed it at the ack.
func mayRetype(err error) bool {
	if denial, ok := errors.AsType[*policy.Denial](err); ok {
		return !denial.NeedsReason // The button that asks for one keeps the values too.
	}
	refusal, ok := errors.AsType[*actions.Refusal](err)
	return !problem.From(err).Harmless && (!ok || refusal.Reason != actions.Gone && refusal.Reason != actions.Forbidden)
}

// contain keeps a panic on one of the call's side goroutines from ending the process.
func (c *call) contain() {
	if cause := recover(); cause != nil {
		c.router.Slack.ReportPanic(cause, "user", c.event.User, "channel", c.out.place.Channel)
	}
}
