package bot

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// announce leaves the trail of the record's latest write. The record notes it afterwards, so a
// replica that dies in between costs a repeated line, never a missing one.
func (j *job) announce(ctx context.Context, record journal.Record) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	plan, line := record.Plan, audit.About(audit.Result, string(journal.Applied), record)
	isRevert := record.Timer.State == journal.Reverted && record.Timer.Revert != nil
	if isRevert {
		plan = *record.Timer.Revert
		line.Step, line.Outcome, line.Edits = audit.Revert, string(journal.Reverted), plan.Edits
	}
	if plan.Right != actions.RightView {
		j.trail.Log(ctx, line)
		j.metrics.actions.WithLabelValues(line.Action, line.Outcome).Inc()
		j.toAuditChannel(ctx, j.publicScene().AuditLine(record, plan, isRevert))
	}
	if writes(plan.Right) {
		creating, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if err := j.trail.Event(creating, record, view.Title(plan), isRevert); err != nil {
			j.log.Warn("cannot leave an event", "record", j.id, "error", err)
		}
	}
	return j.save(ctx, func(r *journal.Record) error {
		r.Announced = record.Receipt.At
		return nil
	})
}

// alarm tells the audit channel of a fault in the bot's own set-up.
func (b *bot) alarm(ctx context.Context, what, detail string) {
	b.toAuditChannel(ctx, b.publicScene().Alarm(what, detail))
}

func (b *bot) toAuditChannel(ctx context.Context, message chat.Message) {
	if b.config.AuditChannel == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	if _, err := b.chat.Post(ctx, b.config.AuditChannel, "", message); err != nil {
		b.log.Warn("cannot post to the audit channel", "error", err)
	}
}
