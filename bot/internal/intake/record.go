package intake

import (
	"context"
	"errors"
	"fmt"

	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// maxAttempts is how often one key may come to nothing.
const maxAttempts = 50

// ErrRedelivered means that this very delivery is on record already. The asker made one request, and needs no second answer.
var ErrRedelivered = errors.New("the request was delivered twice")

// RecordID names the record of a key. A key whose change came to nothing may be used again, as the next attempt.
func RecordID(key string, attempt int) string { return change.ID(fmt.Sprint(key, " ", attempt)) }

// CheckRepeat returns nil unless the request is on record. Then its error is [ErrRedelivered], or news for an asker who asked twice.
func (in *Intake) CheckRepeat(ctx context.Context, request Request) error {
	earlier, err := in.Journal.Get(ctx, RecordID(request.Key, in.latestAttempt(request)))
	if err != nil {
		return nil //nolint:nilerr // in doubt it is no repeat, and to create its record would still find out
	}
	return checkRepeat(request, earlier)
}

func checkRepeat(request Request, earlier change.Record) error {
	switch {
	case earlier.Delivery == request.Origin.Delivery:
		return ErrRedelivered
	case earlier.State().Abandoned():
		return nil
	}
	news := problem.News("That was already asked for, and I do it only once.", "Its card says how it went.")
	news.Changed = earlier.Target()
	return news
}

// latestAttempt returns the key's last attempt that is on record. Earlier ones wrote nothing and may have been pruned, and to take the
// place of one would make the change a second time.
func (in *Intake) latestAttempt(request Request) int {
	if request.Key == request.Origin.Delivery {
		return 0 // every repeat is a redelivery
	}
	for attempt := maxAttempts - 1; attempt > 0; attempt-- {
		if _, known := in.Journal.Known(RecordID(request.Key, attempt)); known {
			return attempt
		}
	}
	return 0
}

// start creates the record, under a name that a repeat would share, and waits for the engine's first attempt at it.
func (in *Intake) start(ctx context.Context, request Request, record change.Record) (change.Record, error) {
	for attempt := in.latestAttempt(request); attempt < maxAttempts; attempt++ {
		record = record.WithID(RecordID(request.Key, attempt))
		job, err := in.create(ctx, request, record)
		if errors.Is(err, journal.ErrExists) {
			var earlier change.Record
			if earlier, err = in.Journal.Get(ctx, record.ID); err == nil {
				if repeat := checkRepeat(request, earlier); repeat != nil {
					return change.Record{}, repeat
				}
				continue
			}
		}
		switch {
		case problem.IsExpected(err):
			return change.Record{}, err
		case err != nil:
			return change.Record{}, problem.NoJournal(err)
		}
		in.Audit.Write(ctx, audit.About(audit.Request, string(record.State()), record))
		return job.Await(ctx, func(r change.Record) bool { return r.State() != change.Applying }), nil
	}
	return change.Record{}, problem.New("This button has been tried too often, so nothing was changed.", "Type the command again.")
}

// create stores the record if the journal has room for it. It always has for a way back.
func (in *Intake) create(ctx context.Context, request Request, record change.Record) (Job, error) {
	if !request.GoesBack && !record.GoesBack() {
		release, err := in.Journal.Reserve(ctx, record)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return in.Engine.Start(ctx, record, request.Origin.Tell)
}

// closeQuestion withdraws the question whose offer has become the record.
func (in *Intake) closeQuestion(ctx context.Context, id string, record change.Record) {
	question, known := in.Journal.Known(id)
	if !known {
		return
	}
	question, err := in.Engine.Amend(ctx, question, func(r *change.Record) error { return r.Replace(in.Clock.Now(), record) })
	switch {
	case err == nil:
		line := audit.About(audit.Approval, "replaced", question)
		line.By = record.Asker
		in.Audit.WriteEnding(ctx, line)
	case !errors.Is(err, change.ErrMovedOn):
		in.Log.Warn("cannot close a question that was replaced; it will expire", "record", id, "error", err)
	}
}
