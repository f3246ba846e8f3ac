// Package audit leaves the trail of a change outside the journal: a log line for each stage, a count of each ending, and a Kubernetes
// Event for each write.
package audit

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Stage is the part of a change's life that a line is about.
type Stage string

// The stages that give a line.
const (
	Request  Stage = "request"
	Refusal  Stage = "refusal"
	Approval Stage = "approval"
	Result   Stage = "result"
	Revert   Stage = "revert"
)

// Line is one entry in the audit log. Its shape is documented in docs/security.md.
type Line struct {
	Stage   Stage
	Outcome string
	// By is who acted at this stage.
	By      change.Person
	Channel string
	Record  string
	Action  string
	Target  actions.Target
	Edits   []actions.Edit
	Reason  string
	Detail  string
}

// About starts a line about a record as a whole, by its asker.
func About(stage Stage, outcome string, record change.Record) Line {
	return about(stage, outcome, record, record.Plan())
}

func about(stage Stage, outcome string, record change.Record, plan actions.Plan) Line {
	return Line{
		Stage: stage, Outcome: outcome, By: record.Asker, Channel: record.Card.Channel, Record: record.ID,
		Action: string(plan.Right), Target: plan.Change.Target, Edits: plan.Edits, Reason: record.Reason,
	}
}

// Writer writes one replica's audit trail for one cluster.
type Writer struct {
	Log     *slog.Logger
	Client  kubernetes.Interface
	Replica string
	// Endings counts by action and outcome.
	Endings *prometheus.CounterVec
}

// Write logs a line, whatever the log level: an audit trail is not chatter to be turned down.
func (w *Writer) Write(ctx context.Context, line Line) {
	entry := slog.NewRecord(time.Now(), slog.LevelInfo, "audit", 0)
	entry.AddAttrs(
		slog.Int("version", 1), slog.String("step", string(line.Stage)), slog.String("outcome", line.Outcome),
		slog.String("user", line.By.ID), slog.String("userName", line.By.Name), slog.String("channel", line.Channel),
		slog.String("record", line.Record), slog.String("action", line.Action), slog.Any("target", line.Target),
		slog.Any("edits", append([]actions.Edit{}, line.Edits...)), slog.String("reason", line.Reason), slog.String("detail", line.Detail),
	)
	_ = w.Log.Handler().Handle(ctx, entry) // a log that cannot be written has nowhere to say so
}

// WriteEnding is Write for a line that says how a requested change ended, and counts it.
func (w *Writer) WriteEnding(ctx context.Context, line Line) {
	w.Write(ctx, line)
	w.Endings.WithLabelValues(line.Action, line.Outcome).Inc()
}

// Wrote leaves the trail of step i's latest write.
func (w *Writer) Wrote(ctx context.Context, record change.Record, i int) {
	plan, isRevert := record.Steps[i].Latest()
	line := about(Result, string(change.Applied), record, record.Steps[i].Plan)
	if isRevert {
		line.Stage, line.Outcome, line.Edits = Revert, string(change.Reverted), plan.Edits
	}
	if rights.OnlyReads(plan.Right) || plan.NoOp {
		return
	}
	w.WriteEnding(ctx, line)
	if rights.Writes(plan.Right) {
		w.leaveEvent(ctx, record, i)
	}
}

func (w *Writer) leaveEvent(ctx context.Context, record change.Record, i int) {
	if err := w.createEvent(ctx, record, i); err != nil {
		w.Log.Warn("cannot leave an event", "record", record.ID, "error", err)
	}
}

// NotApplied notes that step i ended with no write, or with none that is known.
func (w *Writer) NotApplied(ctx context.Context, record change.Record, i int) {
	step := record.Steps[i]
	line := about(Result, string(step.State), record, step.Plan)
	line.Detail = step.Failure.Cause
	w.WriteEnding(ctx, line)
	if step.State == change.Unknown {
		w.leaveEvent(ctx, record, i)
	}
}

// NotReverted notes that step i's timer came due, and the bot wrote nothing.
func (w *Writer) NotReverted(ctx context.Context, record change.Record, i int) {
	step := record.Steps[i]
	line := about(Revert, string(step.Timer.State), record, step.Plan)
	line.Detail = step.Timer.Cause
	if step.Timer.State == change.Lapsed {
		line.Detail = cmp.Or(line.Detail, step.Progress.Summary)
	}
	w.Write(ctx, line)
}
