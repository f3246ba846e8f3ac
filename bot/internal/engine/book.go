package engine

import (
	"context"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// book stores the schedule that a record asks for. After a fault it may be stored or not, so that is tried again.
func book(ctx context.Context, d *driver, record change.Record, i int) error {
	storing, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch err := d.Book(storing, record); {
	case problem.IsExpected(err):
		return fail(ctx, d, i, err)
	case err != nil:
		d.Log.Warn("cannot store a schedule; trying again", "record", record.ID, "error", err)
		return change.ErrMovedOn
	}
	return abandon(ctx, d, record.MainIndex(), func(r *change.Record) error { return r.Book(d.Clock.Now()) })
}
