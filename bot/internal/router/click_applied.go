package router

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// attemptTimeout is how long Keep waits for an attempt at the revert to end.
const attemptTimeout = 3 * time.Second

// extend adds the change's first duration again or, if the button has a duration of its own, makes it last that long from now.
func extend(ctx context.Context, c *call, click command.Click, record change.Record) error {
	now := c.router.Clock.Now()
	remaining := cmp.Or(click.For, click.Deadline.Add(record.Timer().For).Sub(now))
	wanted := now.Add(min(remaining, command.MaxDuration))
	allowed, err := c.authorize(ctx, access.Prolong{Record: record, Until: wanted})
	if err != nil {
		return err
	}
	until := allowed.Until
	if record.IsSilence() {
		return extendSilence(ctx, c, click, record, until)
	}
	err = prolong(ctx, c, record, "extended", func(r *change.Record) error {
		return r.Extend(now, c.person.Signature(), click.Deadline, until)
	})
	if err == nil && until.Before(wanted) {
		c.say(ctx, "I extended it as far as the policy allows: to "+words.ExactSpan(until.Sub(record.Began()))+" in all.")
	}
	// The card says so too, but may be far off.
	if warning := c.site.AccessWarning(until); err == nil && warning != "" {
		c.say(ctx, warning)
	}
	return err
}

func keep(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	// An attempt at a failing revert is brief, and the tap should not be lost to it. If it outlasts this, the transition says so.
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, attemptTimeout, true, func(ctx context.Context) (bool, error) {
		if record.Timer().State != change.Reverting {
			return true, nil
		}
		stored, err := c.site.Journal.Get(ctx, record.ID)
		if err == nil {
			record = stored
		}
		return false, err
	})
	if _, err := c.authorize(ctx, access.Prolong{Record: record}); err != nil {
		return err
	}
	return prolong(ctx, c, record, string(change.Kept), func(r *change.Record) error {
		return r.Keep(c.router.Clock.Now(), c.person.Signature())
	})
}

func prolong(ctx context.Context, c *call, record change.Record, outcome string, transition change.Transition) error {
	if err := amend(ctx, c, record, audit.Revert, outcome, transition); err != nil {
		return err
	}
	// The card may be far from the view that had the button.
	if c.out.canRedraw() {
		c.out.redraw(ctx, c.scene().ShortMessage("“"+words.Title(record.Plan())+"” is "+outcome+". Its card says so."))
	}
	return nil
}

func revertNow(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if _, err := c.authorize(ctx, access.Halt{Record: record}); err != nil {
		return err
	}
	return amend(ctx, c, record, audit.Revert, "requested", func(r *change.Record) error {
		return r.Hurry(c.router.Clock.Now(), c.person.Signature())
	})
}

func stop(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if _, err := c.authorize(ctx, access.Halt{Record: record}); err != nil {
		return err
	}
	return amend(ctx, c, record, audit.Approval, "stopped",
		func(r *change.Record) error { return r.Stop(c.router.Clock.Now(), c.person.Signature()) })
}

// undo asks for the record's inverses, as the caller's own request.
func undo(ctx context.Context, c *call, click command.Click, record change.Record) error {
	inverses := record.Inverses()
	if len(inverses) == 0 {
		return intake.ErrNothingToUndo
	}
	c.change, c.undoes = inverses[0], true
	_, err := submit(ctx, c, intake.Undo{Record: record}, click.Terms)
	return err
}

// takeOffer asks for one of the record's offers, as the caller's own request.
func takeOffer(ctx context.Context, c *call, click command.Click, record change.Record) error {
	offer, step, found := record.Offer(click.Offer, click.Label)
	if !found {
		return problem.New("That no longer applies, so nothing was changed.", "The card says how things stand.")
	}
	// Withdrawing a change that was stacked on another leads to that one's values, which were temporary too.
	withdraws := len(step.Origin) > 0 && offer.Change.Right() == step.Plan.Right
	switch {
	case record.State().Waiting():
		click.For, click.Reason = step.Timer.For, cmp.Or(click.Reason, record.Reason) // it is another way to the same end
		if click.Replaces, click.When = record.ID, record.Timing.Asked; click.When.Ends() {
			click.For = 0
		}
		if booking := record.Timing.Booking; booking != nil && booking.Renews != "" {
			return problem.New("A renewal keeps its schedule’s change.", "For another, cancel the schedule and type a new one.")
		}
	case step.Timer.State.Running() && (offer.Widens || withdraws):
		click.For = max(step.Timer.Deadline.Sub(c.router.Clock.Now()).Round(time.Second), time.Second)
	}
	c.line.Request = click
	c.undoes = step.State == change.Applied && !offer.Widens && step.Plan.Inverse != nil && offer.Change.Right() == step.Plan.Right
	return serveWrite(ctx, c, command.Write{Change: offer.Change, Terms: click.Terms, Form: click.Form})
}
