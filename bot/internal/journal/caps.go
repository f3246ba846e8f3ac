package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// maxRecords is the most that a journal keeps. Those that wrote nothing give way: see [Journal.Prune].
const maxRecords = 10_000

// limit caps one sort of record in a journal. One person may have only a part, and so cannot lock the others out.
type limit struct {
	counts          func(r *change.Record, now time.Time) bool
	total, personal int
	// countsClosed adds the closed records that wrote something. Counts is not asked about closed ones.
	countsClosed bool
	// makesRoom lets the oldest unanswered question give way to a new record.
	makesRoom bool
	// what is the sort, in the plural, and next is what to do about too many.
	what, next string
}

// limits keep the journal within the memory that docs/performance.md gives for it. The one that makes room comes last, so that no
// question gives way to a record that is then refused.
var limits = []limit{
	{
		counts: func(r *change.Record, _ time.Time) bool { return !r.Closed && r.OnlyWatches() }, total: 100, personal: 10,
		what: "rollouts under watch", next: "Use a card that is still following, or ask again once one has ended.",
	},
	{
		// Questions can be asked faster than Slack lets the cards of those that gave way be ended.
		counts: func(r *change.Record, _ time.Time) bool {
			return !r.Closed && (r.State().Waiting() || r.State().Abandoned())
		},
		total: 1000, personal: 500,
		what: "questions whose cards are still open", next: "Ask again in a minute.",
	},
	{
		counts: func(r *change.Record, _ time.Time) bool { return !r.WroteNothing() }, total: maxRecords, personal: 2_500,
		countsClosed: true, what: "changes on record", next: "Each is kept for eight days. Undo and the other ways back still work.",
	},
	{
		counts: func(r *change.Record, now time.Time) bool {
			return !r.Closed && !r.State().Abandoned() && (!r.State().Waiting() || r.Expires.After(now))
		},
		total: 500, personal: 250, makesRoom: true,
		what: "open changes", next: "Keep or put back some timed changes, or ask again once some cards have ended.",
	},
}

// Reserve makes room for a new record until release is called, or refuses it in words for its asker. It knows of other replicas' records
// only once the watch has shown them. A way back needs no reservation.
func (j *Journal) Reserve(ctx context.Context, record change.Record) (release func(), err error) {
	for {
		now := j.config.Now()
		question, err := j.reserve(&record, now)
		if err != nil {
			return nil, err
		}
		if question == nil {
			return func() { j.release(&record) }, nil
		}
		_, err = j.Update(ctx, *question, func(r *change.Record) error { return r.ExpireEarly(now) })
		if err != nil && !errors.Is(err, change.ErrMovedOn) {
			return nil, err
		}
	}
}

// reserve takes a place for the record, or returns the question that has to give way first.
func (m *memory) reserve(record *change.Record, now time.Time) (question *change.Record, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.knows(record.ID) || m.reserved[record.ID] != nil {
		return nil, nil // a repeat, which adds nothing
	}
	for _, each := range limits {
		if question, err := m.check(each, record, now); question != nil || err != nil {
			return question, err
		}
	}
	m.reserved[record.ID] = record
	return nil, nil
}

func (m *memory) release(record *change.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reserved[record.ID] == record {
		delete(m.reserved, record.ID)
	}
}

// check needs m.mu held.
func (m *memory) check(l limit, record *change.Record, now time.Time) (question *change.Record, err error) {
	if !l.counts(record, now) {
		return nil, nil
	}
	pending := maps.Clone(m.reserved)
	maps.DeleteFunc(pending, func(id string, _ *change.Record) bool { return m.knows(id) })
	var total, personal int
	count := func(asker change.Person) {
		if total++; asker.ID == record.Asker.ID {
			personal++
		}
	}
	for _, set := range []map[string]*change.Record{pending, m.open} {
		for _, other := range set {
			if l.counts(other, now) {
				count(other.Asker)
			}
		}
	}
	if l.countsClosed {
		for _, other := range m.closed {
			if !other.WroteNothing {
				count(other.Asker)
			}
		}
	}
	var whose string
	switch {
	case personal >= l.personal:
		whose = record.Asker.ID
		err = problem.New(fmt.Sprintf("You have %d %s, which is the most for one person, so nothing was changed.", personal, l.what), l.next)
	case total >= l.total && !record.IsFreeze(): // A freeze is how people stop a flood.
		err = problem.New(fmt.Sprintf("This cluster has %d %s, which is the most that I keep, so nothing was changed.", total, l.what), l.next)
	}
	if err != nil && l.makesRoom {
		if question := m.oldestQuestion(whose, now); question != nil {
			return question, nil
		}
	}
	return nil, err
}

// oldestQuestion returns the given person's or, with none given, that of whoever has the most. It needs m.mu held.
func (m *memory) oldestQuestion(whose string, now time.Time) *change.Record {
	asked, oldest := map[string]int{}, map[string]*change.Record{}
	var busiest string
	for _, record := range m.open {
		asker := record.Asker.ID
		if !record.State().Waiting() || !record.Expires.After(now) || whose != "" && whose != asker {
			continue
		}
		if asked[asker]++; asked[asker] > asked[busiest] {
			busiest = asker
		}
		if oldest[asker] == nil || record.Created.Before(oldest[asker].Created) {
			oldest[asker] = record
		}
	}
	return oldest[busiest]
}

// knows needs m.mu held.
func (m *memory) knows(id string) bool { return m.open[id] != nil || m.closed[id] != nil }
