package router

import (
	"context"
	"errors"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// checkOwn refuses unless the record is the caller's own, and still waits in one of the states.
func checkOwn(ctx context.Context, c *call, record change.Record, states ...change.State) error {
	if _, err := c.authorize(ctx, access.AnswerOwn{Record: record}); err != nil {
		return err
	}
	return movedOn(record.Awaits(c.router.Clock.Now(), states...))
}

// checkApprover refuses unless the record still waits for an approval that the caller may give.
func checkApprover(ctx context.Context, c *call, record change.Record) error {
	if len(record.Approval.Approvers) == 0 {
		return problem.New("This change asked for no approval.", "The card says how it stands.")
	}
	if err := record.Awaits(c.router.Clock.Now(), change.Approving); err != nil {
		return movedOn(err)
	}
	_, err := c.authorize(ctx, access.Answer{Record: record})
	return err
}

func confirm(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if err := checkOwn(ctx, c, record, change.Confirming); err != nil {
		return err
	}
	decision, err := c.authorize(ctx, access.Proceed{Record: record})
	needsApproval := errors.Is(err, access.ErrNeedsApproval)
	if err != nil && !needsApproval {
		return err
	}
	return amend(ctx, c, record, audit.Approval, "confirmed", func(r *change.Record) error {
		now := c.router.Clock.Now()
		if needsApproval {
			return r.ConfirmForApproval(now, decision.Approval(), now.Add(c.router.ApprovalTimeout))
		}
		return r.Confirm(now)
	})
}

func cancel(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if err := checkOwn(ctx, c, record, change.Confirming, change.Approving); err != nil {
		return err
	}
	return amend(ctx, c, record, audit.Approval, string(change.Cancelled), func(r *change.Record) error {
		return r.Cancel(c.router.Clock.Now(), c.person.Signature())
	})
}

func deny(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if err := checkApprover(ctx, c, record); err != nil {
		return err
	}
	return amend(ctx, c, record, audit.Approval, string(change.Denied), func(r *change.Record) error {
		return r.Deny(c.router.Clock.Now(), c.person.Signature())
	})
}

func approve(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if err := checkApprover(ctx, c, record); err != nil {
		return err
	}
	err := giveLastYes(ctx, c, record, "approved", func(r *change.Record) error {
		return r.Approve(c.router.Clock.Now(), c.person.Signature())
	})
	// The refusal may be of the asker's rights, and is worded for them.
	if _, denied := errors.AsType[*policy.Denial](err); denied || errors.Is(err, access.ErrHidden) {
		return &problem.Problem{
			Cause: "The policy has changed since this was asked, so nothing was changed.",
			Next:  "Either the asker may no longer do it, or you may no longer approve it.", Helpers: problem.From(err).Helpers,
		}
	}
	return err
}

func goAlone(ctx context.Context, c *call, click command.Click, record change.Record) error {
	if err := checkOwn(ctx, c, record, change.Approving); err != nil {
		return err
	}
	return giveLastYes(ctx, c, record, "emergency", func(r *change.Record) error { return r.GoAlone(c.router.Clock.Now(), click.Reason) })
}

// giveLastYes stores a yes, if that is enough under the policy as it is now.
func giveLastYes(ctx context.Context, c *call, record change.Record, outcome string, yes change.Transition) error {
	signed := record.Clone()
	if err := yes(&signed); err != nil {
		return movedOn(err)
	}
	if _, err := c.authorize(ctx, access.Proceed{Record: signed}); err != nil {
		return err
	}
	return amend(ctx, c, record, audit.Approval, outcome, yes)
}
