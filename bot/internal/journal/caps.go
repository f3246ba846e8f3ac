package journal

import (
	"fmt"
	"maps"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// limit caps one sort of record in a journal. One person may have only a part, and so cannot lock the others out.
type limit struct {
	counts          func(*change.Record) bool
	total, personal int
	// what is the sort, in the plural, and next is what to do about too many.
	what, next string
}

// limits keep the journal within the memory that docs/performance.md gives for it.
var limits = []limit{
	{
		func(r *change.Record) bool { return !r.Closed && r.OnlyWatches() }, 100, 10,
		"rollouts under watch", "Use a card that is still following, or ask again once one has ended.",
	},
	{
		func(r *change.Record) bool { return !r.Closed }, 500, 250,
		"open changes", "Keep or put back some timed changes, or ask again once some cards have ended.",
	},
	{
		func(*change.Record) bool { return true }, 10_000, 2_500,
		"changes on record", "Each is kept for eight days. Whoever runs me can delete records sooner, as the manual’s page on performance says.",
	},
}

// reserve makes room for a new record until release is called, or says which limit it would pass. It knows of other replicas'
// records only once the watch has shown them.
func (m *memory) reserve(record change.Record) (release func(), err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.knows(record.ID) || m.reserved[record.ID] != nil {
		return func() {}, nil // a repeat, which adds nothing
	}
	for _, each := range limits {
		if err := m.check(each, &record); err != nil {
			return nil, err
		}
	}
	m.reserved[record.ID] = &record
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.reserved, record.ID)
	}, nil
}

// check needs m.mu held.
func (m *memory) check(l limit, record *change.Record) error {
	if !l.counts(record) {
		return nil
	}
	pending := maps.Clone(m.reserved)
	maps.DeleteFunc(pending, func(id string, _ *change.Record) bool { return m.knows(id) })
	var total, personal int
	for _, set := range []map[string]*change.Record{pending, m.open, m.closed} {
		for _, other := range set {
			if l.counts(other) {
				total++
				if other.Asker.ID == record.Asker.ID {
					personal++
				}
			}
		}
	}
	switch {
	case personal >= l.personal:
		return problem.New(fmt.Sprintf("You have %d %s, which is the most for one person, so nothing was changed.", personal, l.what), l.next)
	case total >= l.total && !record.IsFreeze(): // A freeze is how people stop a flood.
		return problem.New(fmt.Sprintf("This cluster has %d %s, which is the most that I keep, so nothing was changed.", total, l.what), l.next)
	}
	return nil
}

// knows needs m.mu held.
func (m *memory) knows(id string) bool { return m.open[id] != nil || m.closed[id] != nil }
