package router

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// maxAttempts is how often one button may come to nothing.
const maxAttempts = 50

// start creates the record, under a name that a repeat would share, and hands it to the engine. It returns the record once its first
// write has been tried, or it waits for a person.
func start(ctx context.Context, c *call, record change.Record) (change.Record, error) {
	if c.preview != nil {
		*c.preview = record
		return record, nil
	}
	record.Elsewhere.Unanswered = c.elsewhere
	for attempt := latestAttempt(c); attempt < maxAttempts; attempt++ {
		record.ID = recordID(c, attempt)
		job, err := create(ctx, c, record)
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
		if c.started != nil {
			c.started(record)
		}
		if c.out.modal != "" && !record.State().Abandoned() {
			c.say(ctx, "The card in the channel takes it from here.")
		}
		return record, nil
	}
	return change.Record{}, problem.New("This button has been tried too often, so nothing was changed.", "Type the command again.")
}

// create stores the record if the journal has room for it. It always has for a way back.
func create(ctx context.Context, c *call, record change.Record) (*engine.Job, error) {
	if !c.undoes && !record.GoesBack() {
		release, err := c.site.Journal.Reserve(ctx, record)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return c.site.Engine.Start(ctx, record, c.tell)
}

// latestAttempt returns the last attempt of a button that is on record. Earlier ones wrote nothing and may have been pruned, and to
// take the place of one would make the change a second time.
func latestAttempt(c *call) int {
	if c.ticket == nil {
		return 0
	}
	key := requestKey(c)
	for attempt := maxAttempts - 1; attempt > 0; attempt-- {
		if _, known := c.site.Journal.Known(attemptID(key, attempt)); known {
			return attempt
		}
	}
	return 0
}

// recordID is the same for every repeat of a request. A button whose change came to nothing may be tapped again, as the next attempt.
func recordID(c *call, attempt int) string { return attemptID(requestKey(c), attempt) }

func attemptID(key string, attempt int) string { return change.ID(fmt.Sprint(key, " ", attempt)) }

func requestKey(c *call) string {
	if c.ticket == nil || c.ticket.Nonce == "" {
		return c.event.Delivery
	}
	asked, _ := json.Marshal(c.change) // it was decoded from JSON
	return c.ticket.Nonce + " " + string(asked)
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
