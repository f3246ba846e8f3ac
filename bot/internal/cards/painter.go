// Package cards keeps people told of each change: it keeps the change's message true, says in its thread what must be heard, and
// posts its trail to the audit channel.
//
// What has been delivered is noted in the record, so whichever replica owns it next delivers the rest.
package cards

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// A card waits cardDelay for its write, so that a quick refusal reaches the asker alone. One that takes over an earlier card waits
// less, since the steppers on that must go inert.
const (
	cardDelay    = 2 * time.Second
	stepperDelay = 250 * time.Millisecond
)

// Slack is what cards need of [chat.Client].
type Slack interface {
	Post(ctx context.Context, to chat.Place, message chat.Public) (ts string, err error)
	PostAside(ctx context.Context, to chat.Place, message chat.Public) (ts string, err error)
	PostDelay(channel string) time.Duration
	Edit(ctx context.Context, at chat.Place, ts string, priority chat.Priority, render func() chat.Public) (chat.Message, error)
	Withholds(ctx context.Context, to chat.Place) (bool, error)
	Whisper(ctx context.Context, channel, thread, user string, m chat.Message) error
}

// Painter reports on the records of one cluster.
type Painter struct {
	Slack Slack
	// Scene draws for everyone.
	Scene func() view.Scene
	// Audit is nil if there is no audit channel.
	Audit *AuditChannel
	Log   *slog.Logger
}

// Report delivers whatever a job's record calls for. It returns nil once the record is over and all is delivered, and otherwise only
// when ctx ends or the record is taken over.
func (p *Painter) Report(ctx context.Context, job *engine.Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The audit channel has a pace of its own, and must not delay the card.
	var trail errgroup.Group
	if p.Audit != nil {
		trail.Go(func() error {
			return p.keepUp(ctx, job, func(record change.Record) error { return p.postTrail(ctx, job, record) })
		})
	}
	defer func() { cancel(); _ = trail.Wait() }() // its error, if any, was returned below or is the result of this cancellation

	awaitNews(ctx, job)
	writer := &cardWriter{Painter: p, job: job, requests: map[string]chat.Public{}}
	if err := p.keepUp(ctx, job, func(change.Record) error { return writer.deliver(ctx) }); err != nil {
		if job.Disowned() {
			writer.repair(ctx)
		}
		return err
	}
	return trail.Wait()
}

// awaitNews returns once a card would say something, or has waited long enough.
func awaitNews(ctx context.Context, job *engine.Job) {
	delay := cardDelay
	if record, _ := job.Snapshot(); record.Card.Predecessor != "" {
		delay = stepperDelay
	}
	ctx, cancel := context.WithTimeout(ctx, delay)
	defer cancel()
	job.Await(ctx, func(record change.Record) bool {
		main := record.Main()
		reported := main.Followed || main.Progress.Summary != "" || main.Progress.State != actions.Working
		return record.State().Waiting() || record.Card.Message != "" || main.State.Abandoned() || main.State == change.Applied && reported
	})
}

// keepUp calls deliver after each change of the record, and again after a failure, until it has delivered a record that is over.
func (p *Painter) keepUp(ctx context.Context, job *engine.Job, deliver func(change.Record) error) error {
	for pause := backoff.New(50*time.Millisecond, 30*time.Second); ctx.Err() == nil; {
		changed, over, err := p.deliverOnce(ctx, job, deliver)
		if err != nil {
			_ = pause.Wait(ctx) // the loop ends with ctx
			continue
		}
		if over {
			return nil
		}
		pause.Reset()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// deliverOnce is apart from keepUp so that a card which waits for days has no copy of the record on its stack.
func (p *Painter) deliverOnce(
	ctx context.Context, job *engine.Job, deliver func(change.Record) error,
) (changed <-chan struct{}, over bool, err error) {
	record, changed := job.Snapshot()
	if err = deliver(record); err != nil && ctx.Err() == nil {
		p.Log.Warn("cannot deliver a card; trying again", "record", record.ID, "error", err)
	}
	return changed, record.Over(), err
}

// postTrail gives the audit channel the entries that it has not had.
func (p *Painter) postTrail(ctx context.Context, job *engine.Job, record change.Record) error {
	entries := record.Unposted()
	if len(entries) == 0 {
		return nil
	}
	ctx, cancel := engine.WithGrace(ctx)
	defer cancel()
	var lines []view.Message
	for _, entry := range entries {
		lines = append(lines, card.AuditLine(p.Scene(), record, entry))
	}
	if err := p.Audit.Send(ctx, lines...); err != nil {
		return err
	}
	return job.Save(ctx, func(r *change.Record) error { return r.Post(len(record.Trail)) })
}
