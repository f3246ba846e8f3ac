package router

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// start creates the record, under a name that a repeat would share, and hands it to the engine. It returns the record once its first
// write has been tried, or it waits for a person.
func start(ctx context.Context, c *call, record change.Record) (change.Record, error) {
	if c.preview != nil {
		*c.preview = record
		return record, nil
	}
	for attempt := 0; ; attempt++ {
		record.ID = recordID(c, attempt)
		job, err := c.site.Engine.Start(ctx, record, c.tell)
		if errors.Is(err, journal.ErrExists) {
			var earlier change.Record
			if earlier, err = c.site.Journal.Get(ctx, record.ID); err == nil && repeats(c, earlier) {
				return change.Record{}, repeated(c, earlier)
			} else if err == nil {
				continue
			}
		}
		if problem.IsDeliberate(err) {
			return change.Record{}, err
		}
		if err != nil {
			return change.Record{}, problem.NoJournal(err)
		}
		c.site.Audit.Write(ctx, audit.About(audit.Request, string(record.State()), record))
		record = job.Await(ctx, func(r change.Record) bool { return r.State() != change.Applying })
		if c.out.modal != "" && !record.State().Abandoned() {
			c.say(ctx, "The card in the channel takes it from here.")
		}
		return record, nil
	}
}

// recordID is the same for every repeat of a request. A button whose change came to nothing may be tapped again, as the next attempt.
func recordID(c *call, attempt int) string {
	key := c.event.Delivery
	if c.ticket != nil && c.ticket.Nonce != "" {
		asked, _ := json.Marshal(c.change) // it was decoded from JSON
		key = c.ticket.Nonce + " " + string(asked)
	}
	return change.ID(fmt.Sprint(key, " ", attempt))
}

func repeats(c *call, earlier change.Record) bool {
	return earlier.Delivery == c.event.Delivery || !earlier.State().Abandoned()
}

// repeated answers a second tap, and says nothing to a second delivery of the same one.
func repeated(c *call, earlier change.Record) error {
	if earlier.Delivery == c.event.Delivery {
		return nil
	}
	news := problem.News("That was already asked for, and I do it only once.", "Its card says how it went.")
	news.Changed = c.change.Target
	return news
}
