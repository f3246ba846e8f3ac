package router

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// clicker serves one button of a card. It may run on any replica: it moves the record, and the record's replica does the rest.
type clicker struct {
	handle func(context.Context, *call, command.Click, change.Record) error
	// onSchedule takes the place of handle where the button names a schedule.
	onSchedule scheduleClicker
	// needsNoGrant is set where the record or the policy's approvers say who may tap it.
	needsNoGrant bool
	// anywhere lets it be tapped outside the card's channel, by someone who may see the record.
	anywhere bool
	// forApprovers lets it be tapped in a channel in which the approvers are asked.
	forApprovers bool
	// freezes lets its record be a freeze.
	freezes bool
}

var clickers = map[command.Verb]clicker{
	command.Confirm:   {handle: confirm},
	command.Cancel:    {handle: cancel, needsNoGrant: true},
	command.Approve:   {handle: approve, needsNoGrant: true, forApprovers: true},
	command.Deny:      {handle: deny, needsNoGrant: true, forApprovers: true},
	command.GoAlone:   {handle: goAlone},
	command.Extend:    {handle: extend, needsNoGrant: true, anywhere: true},
	command.Keep:      {handle: keep, needsNoGrant: true, anywhere: true},
	command.RevertNow: {handle: revertNow},
	command.Stop:      {handle: stop},
	command.Undo:      {handle: undo},
	command.TakeOffer: {handle: takeOffer},
	command.Review:    {handle: review},
	command.Reveal:    {handle: reveal, needsNoGrant: true, forApprovers: true, freezes: true},
	command.ShareCard: {handle: shareCard, freezes: true},

	command.HoldAndApply:  {handle: holdAndApply},
	command.HoldAndRepeat: {handle: holdAndRepeat},
	command.Release:       {handle: releaseHold, anywhere: true},

	command.Unpark:         {handle: unpark},
	command.ParkDetails:    {handle: showParkDetails, needsNoGrant: true, forApprovers: true},
	command.SkipNext:       {onSchedule: skipNext, needsNoGrant: true},
	command.Unschedule:     {onSchedule: unschedule, needsNoGrant: true},
	command.Renew:          {onSchedule: renew},
	command.RevealSchedule: {onSchedule: revealSchedule},
}

var (
	validID     = regexp.MustCompile(`^[0-9a-f]{20}$`)
	errNoRecord = problem.New("I have no record of this card, so nothing was changed.", "Type the command again.")
)

// serveUngranted serves a click that someone with no grant of their own may make, such as an approver.
func serveUngranted(ctx context.Context, c *call, click command.Click) error {
	cluster := ticketCluster(c)
	if cluster == nil {
		return errNoRecord
	}
	who, _ := cluster.Gate.Admit(ctx, c.person) // the caller keeps the refusal, for the asks that need a grant
	c.site = &site{cluster, who}
	if err := click.Validate(); err != nil {
		return err
	}
	return serveClick(ctx, c, click)
}

func serveClick(ctx context.Context, c *call, click command.Click) error {
	switch {
	case click.Verb == command.Unfreeze:
		return unfreeze(ctx, c, click.Target.Namespace, click.Record)
	case click.Verb == command.Unwatch && validID.MatchString(click.Record):
		return unwatchTapped(ctx, c, click)
	case click.Verb == command.Mute:
		return mute(ctx, c, click)
	}
	handler, known := clickers[click.Verb]
	switch {
	case !known:
		return errUnknownVerb
	case !validID.MatchString(click.Record):
		return errNoRecord
	case handler.onSchedule != nil:
		return serveScheduleClick(ctx, c, click, handler.onSchedule)
	}
	record, err := c.site.Journal.Get(ctx, click.Record)
	switch {
	case errors.Is(err, journal.ErrNotFound):
		return errNoRecord
	case err != nil:
		return err
	case record.IsFreeze() && !handler.freezes:
		return errNoRecord
	case handler.forApprovers && record.Approval.AsksIn(c.out.place.Channel):
	case record.Card.Channel != c.out.place.Channel && (!handler.anywhere || !c.site.who.SeesRecord(record)):
		return errNoRecord
	}
	err = handler.handle(ctx, c, click, record)
	// Nothing keeps the copy that [review] made true, so it goes once it has been used.
	if err == nil && c.event.Ephemeral && !click.Form && click.Verb != command.ParkDetails && c.ticket.Nonce == record.ID {
		c.out.redraw(ctx, c.scene().ShortMessage("The card in the channel takes it from here."))
	}
	return err
}

// errUnrecorded is the answer when a write to what the bot stores may or may not have landed.
func errUnrecorded(fault error, next string) error {
	return &problem.Problem{Cause: "The cluster did not answer, so I cannot tell whether that was recorded.", Next: next, Fault: fault}
}

// amend moves a record for the caller, and logs who did.
func amend(ctx context.Context, c *call, record change.Record, stage audit.Stage, outcome string, transition change.Transition) error {
	record, err := c.site.Engine.Amend(ctx, record, transition)
	if errors.Is(err, change.ErrMovedOn) {
		return movedOn(err)
	}
	if err != nil {
		return errUnrecorded(err, "If the card does not change in a moment, tap again.")
	}
	line := audit.About(stage, outcome, record)
	line.By, line.Reason = c.person.Signature(), cmp.Or(command.TermsOf(c.line.Request).Reason, line.Reason)
	if record.State().Abandoned() {
		c.site.Audit.WriteEnding(ctx, line)
	} else {
		c.site.Audit.Write(ctx, line)
	}
	return nil
}

// movedOn words the error of a transition that came too late. It returns nil for nil.
func movedOn(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, change.ErrExpired):
		return problem.New("This has expired, so nothing was changed.", "Ask again if it is still needed.")
	case errors.Is(err, change.ErrTimerOver):
		return problem.News("This change is no longer waiting to be put back.", "The card says how it stands.")
	case errors.Is(err, change.ErrExtended):
		return problem.News("It has already been extended.", "The card shows the new time.")
	}
	return problem.News("This has already been answered.", "The card says how it went.")
}
