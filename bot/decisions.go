package bot

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// A recordHandler serves a button on a card. It may run on any replica: it moves the record, and
// the record's owner does the rest.
type recordHandler func(*call, context.Context, journal.Record) error

// verdicts check the person themselves. amendments come after admission.
var verdicts, amendments map[command.Verb]recordHandler

func init() {
	verdicts = map[command.Verb]recordHandler{
		command.Approve: (*call).approve, command.Deny: (*call).deny, command.Cancel: (*call).cancel,
		command.Extend: (*call).extend, command.Keep: (*call).keep,
	}
	amendments = map[command.Verb]recordHandler{
		command.Confirm: (*call).confirm, command.GoAlone: (*call).goAlone, command.RevertNow: (*call).revertNow,
		command.Undo: (*call).undo, command.TakeOffer: (*call).takeOffer,
	}
}

var (
	recordID = regexp.MustCompile(`^[0-9a-f]{20}$`)

	errNoRecord = &view.Problem{Cause: "I have no record of this card, so nothing was changed.", Next: "Type the command again."}
	errAnswered = &view.Problem{Cause: "This has already been answered.", Next: "The card says how it went.", Harmless: true}
	errTooLate  = &view.Problem{Cause: "This has expired, so nothing was changed.", Next: "Ask again if it is still needed."}
)

func (c *call) onRecord(ctx context.Context, handle recordHandler) error {
	if !recordID.MatchString(c.request.Record) {
		return errNoRecord
	}
	record, err := c.journal.Get(ctx, c.request.Record)
	switch {
	case errors.Is(err, journal.ErrNotFound), errors.Is(err, journal.ErrUnreadable):
		return errNoRecord
	case err != nil:
		return err
	case record.Card.Channel != c.place.Channel || record.IsFreeze():
		return errNoRecord
	}
	return handle(c, ctx, record)
}

// amend changes a record on the caller's word, and logs who did.
func (c *call) amend(ctx context.Context, record journal.Record, step audit.Step, outcome string, change func(*journal.Record) error) error {
	record, err := c.journal.Update(ctx, record, change)
	if _, deliberate := view.Refusal(err); deliberate {
		return err
	} else if err != nil {
		c.log.Error("cannot amend a record", "record", record.ID, "error", err)
		return &view.Problem{Cause: "The cluster did not answer, so I cannot tell whether that was recorded.", Next: "If the card does not change in a moment, tap again."}
	}
	line := audit.About(step, outcome, record)
	line.By, line.Reason = c.who.person(), cmp.Or(c.request.Reason, line.Reason)
	c.trail.Log(ctx, line)
	if record.State.Abandoned() {
		c.metrics.actions.WithLabelValues(line.Action, outcome).Inc()
	}
	c.jobs.observe(record)
	return nil
}

// stillWaiting makes an answer work once, and only in time.
func stillWaiting(record journal.Record, states ...journal.State) error {
	switch {
	case record.State == journal.Expired || record.State.Waiting() && time.Now().After(record.Expires):
		return errTooLate
	case !slices.Contains(states, record.State):
		return errAnswered
	}
	return nil
}

func (c *call) mustBeAsker(record journal.Record) error {
	if record.Asker.ID != c.who.User {
		return &view.Problem{Cause: "Only the person who asked can answer this.", Next: "Leave it to them, or ask for the change yourself."}
	}
	return nil
}

func (c *call) confirm(ctx context.Context, record journal.Record) error {
	if err := errors.Join(c.mustBeAsker(record), stillWaiting(record, journal.Confirming)); err != nil {
		return err
	}
	decision, err := c.clearance(ctx, record)
	needsApproval := errors.Is(err, errNeedsApproval)
	if err != nil && !needsApproval {
		return err
	}
	return c.amend(ctx, record, audit.Approval, "confirmed", func(r *journal.Record) error {
		if err := stillWaiting(*r, journal.Confirming); err != nil {
			return err
		}
		if r.State = journal.Cleared; needsApproval {
			c.askApproval(r, decision)
		}
		return nil
	})
}

func (c *call) cancel(ctx context.Context, record journal.Record) error {
	if err := c.mustBeAsker(record); err != nil {
		return err
	}
	return c.stop(ctx, record, journal.Cancelled, journal.Confirming, journal.Approving)
}

func (c *call) deny(ctx context.Context, record journal.Record) error {
	if err := c.mustBeApprover(ctx, record); err != nil {
		return err
	}
	return c.stop(ctx, record, journal.Denied, journal.Approving)
}

func (c *call) stop(ctx context.Context, record journal.Record, ending journal.State, from ...journal.State) error {
	return c.amend(ctx, record, audit.Approval, string(ending), func(r *journal.Record) error {
		err := stillWaiting(*r, from...)
		r.State, r.EndedBy = ending, c.who.person()
		return err
	})
}

// mustBeApprover goes by the policy as it is now. Where that names nobody, as when the asker has
// lost their grant, those whom the card named can still answer it.
func (c *call) mustBeApprover(ctx context.Context, record journal.Record) error {
	if len(record.Approval.Approvers) == 0 {
		return &view.Problem{Cause: "This change asked for no approval.", Next: "The card says how it stands."}
	}
	if err := stillWaiting(record, journal.Approving); err != nil {
		return err
	}
	decision, err := c.clearance(ctx, record)
	if !errors.Is(err, errNeedsApproval) {
		decision = policy.Decision{Approvers: record.Approval.Approvers}
	}
	return decision.MayApprove(record.Asker.ID, c.who.Asker)
}

func (c *call) approve(ctx context.Context, record journal.Record) error {
	if err := c.mustBeApprover(ctx, record); err != nil {
		return err
	}
	err := c.clear(ctx, record, "approved", func(r *journal.Record) { r.Approval.By = c.who.person() })
	// The refusal may be of the asker's rights, and is worded for them.
	if refusal, ok := errors.AsType[*policy.Refusal](err); ok || errors.Is(err, errHidden) {
		problem := &view.Problem{Cause: "The policy has changed since this was asked, so nothing was changed.", Next: "Either the asker may no longer do it, or you may no longer approve it."}
		if ok {
			problem.Helpers = refusal.Helpers
		}
		return problem
	}
	return err
}

func (c *call) goAlone(ctx context.Context, record journal.Record) error {
	if err := errors.Join(c.mustBeAsker(record), stillWaiting(record, journal.Approving)); err != nil {
		return err
	}
	return c.clear(ctx, record, "emergency", func(r *journal.Record) { r.Approval.WentAlone, r.Reason = true, c.request.Reason })
}

// clear gives a change its last yes, if that is enough under the policy as it is now.
func (c *call) clear(ctx context.Context, record journal.Record, outcome string, sign func(*journal.Record)) error {
	signed := record
	sign(&signed)
	if _, err := c.clearance(ctx, signed); err != nil {
		return err
	}
	return c.amend(ctx, record, audit.Approval, outcome, func(r *journal.Record) error {
		err := stillWaiting(*r, journal.Approving)
		sign(r)
		r.State = journal.Cleared
		return err
	})
}

func (c *call) undo(ctx context.Context, record journal.Record) error {
	if record.State != journal.Applied || record.Plan.Inverse == nil {
		return &view.Problem{Cause: "There is nothing here to undo.", Next: "The card says how it went."}
	}
	return c.takeUp(ctx, *record.Plan.Inverse)
}

func (c *call) takeOffer(ctx context.Context, record journal.Record) error {
	for _, offer := range slices.Concat(record.Progress.Offers, record.Plan.Instead) {
		if offer.Label != c.request.Offer {
			continue
		}
		switch resize, _ := offer.Change.Action.(actions.Resize); {
		case record.State.Waiting():
			c.request.For = record.Timer.For // it is another way to the same end
		case record.Timer.State.Pending() && (offer.Widens || resize.Back && len(record.Origin) > 0):
			// Withdrawing a stacked resize leads to the earlier one's size, which was temporary too.
			c.request.For = max(time.Until(record.Timer.Deadline).Round(time.Second), time.Second)
		}
		return c.takeUp(ctx, offer.Change)
	}
	return &view.Problem{Cause: "That no longer applies, so nothing was changed.", Next: "The card says how things stand."}
}

// takeUp sends a change from a record down the pipeline, as the caller's own request.
func (c *call) takeUp(ctx context.Context, change actions.Change) error {
	c.request.Change = change
	return c.dispatch(ctx)
}
