package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// wasAttempted reports whether the record is what an attempt whose reply was lost tried to store.
func wasAttempted(record change.Record, attempts [][]byte) bool {
	if len(attempts) == 0 {
		return false
	}
	data, err := change.Encode(record)
	return err == nil && slices.ContainsFunc(attempts, func(attempt []byte) bool { return bytes.Equal(attempt, data) })
}

func hasMovedOn(err error) bool {
	return errors.Is(err, change.ErrMovedOn) || errors.Is(err, journal.ErrNotFound)
}

// retry repeats a call to the journal until it gets an answer that another attempt would not change, or ctx ends.
func (e *Engine) retry(ctx context.Context, id string, call func(context.Context) (change.Record, error)) (change.Record, error) {
	for pause := backoff.New(50*time.Millisecond, 5*time.Second); ; {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		record, err := call(attempt)
		cancel()
		if err == nil || hasMovedOn(err) || errors.Is(err, errTakenOver) || errors.Is(err, errSaved) {
			return record, err
		}
		if ctx.Err() == nil {
			e.config.Log.Warn("cannot save a record; trying again", "record", id, "error", err)
		}
		if err := pause.Wait(ctx); err != nil {
			return record, err
		}
	}
}

// WithGrace returns a context that ends a few seconds after ctx. It is for work that is better finished than handed over half done.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	const grace = 5 * time.Second
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	release := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lasting, func() { release(); cancel() }
}
