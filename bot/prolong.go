package bot

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

var errTimerOver = &view.Problem{Cause: "This change is no longer waiting to be put back.", Next: "The card says how it stands.", Harmless: true}

// extend adds the change's first duration again.
func (c *call) extend(ctx context.Context, record journal.Record) error {
	if err := c.mayProlong(ctx, record); err != nil {
		return err
	}
	return c.amend(ctx, record, audit.Revert, "extended", func(r *journal.Record) error {
		switch {
		case r.Timer.State != journal.Armed || r.Timer.By.ID != "":
			return errTimerOver
		case !r.Timer.Deadline.Equal(c.request.Deadline):
			return &view.Problem{Cause: "It has already been extended.", Next: "The card shows the new time.", Harmless: true}
		}
		r.Timer.Deadline, r.Timer.Reminded = r.Timer.Deadline.Add(r.Timer.For), false
		if latest := time.Now().Add(command.MaxDuration); r.Timer.Deadline.After(latest) {
			r.Timer.Deadline = latest
		}
		return nil
	})
}

func (c *call) keep(ctx context.Context, record journal.Record) error {
	if err := c.mayProlong(ctx, record); err != nil {
		return err
	}
	return c.amend(ctx, record, audit.Revert, string(journal.Kept), func(r *journal.Record) error {
		if r.Timer.State != journal.Armed && r.Timer.State != journal.Failing {
			return errTimerOver
		}
		r.Timer.State, r.Timer.By, r.Timer.Cause = journal.Kept, c.who.person(), ""
		return nil
	})
}

// revertNow brings the deadline forward. The revert was promised, so neither limits nor a freeze
// stand in its way.
func (c *call) revertNow(ctx context.Context, record journal.Record) error {
	namespace := record.Target().Namespace
	if err := c.permit(c.who, record.Plan.Right, namespace); err != nil {
		return err
	}
	if err := c.reviewer.require(ctx, c.who.identity, namespace, record.Plan.Needs...); err != nil {
		return err
	}
	return c.amend(ctx, record, audit.Revert, "requested", func(r *journal.Record) error {
		if r.Timer.State != journal.Armed || r.Timer.By.ID != "" {
			return errTimerOver
		}
		r.Timer.Deadline, r.Timer.By, r.Timer.Reminded = time.Now(), c.who.person(), false
		return nil
	})
}
