package journal

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// memory has the newest copy of each record that this replica has watched, read or written, so that its listings never contradict
// its own cards. Of a closed record it has only the summary.
type memory struct {
	listed atomic.Bool

	mu           sync.RWMutex
	open, closed map[string]*change.Record
	// reserved are being created.
	reserved map[string]*change.Record
}

func newMemory() *memory {
	return &memory{open: map[string]*change.Record{}, closed: map[string]*change.Record{}, reserved: map[string]*change.Record{}}
}

// Newer reports whether record was stored after other.
func Newer(record, other change.Record) bool {
	if other.Revision == "" {
		return record.Revision != ""
	}
	order, err := resourceversion.CompareResourceVersion(record.Revision, other.Revision)
	return err == nil && order > 0
}

// Ready reports whether the listings have been filled.
func (m *memory) Ready() bool { return m.listed.Load() }

// Open lists the records that are not closed, newest first.
func (m *memory) Open() []change.Record { return m.list(nil, m.open) }

// Matching lists the records that pass the filter, newest first. The closed ones are summaries, which must never be stored.
func (m *memory) Matching(keep func(change.Record) bool) []change.Record {
	return m.list(keep, m.open, m.closed)
}

// Known returns a record as it was last seen, without asking the cluster.
func (m *memory) Known(id string) (change.Record, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if record := cmp.Or(m.open[id], m.closed[id]); record != nil {
		return *record, true
	}
	return change.Record{}, false
}

func (m *memory) list(keep func(change.Record) bool, sets ...map[string]*change.Record) []change.Record {
	var all []*change.Record
	m.mu.RLock()
	for _, set := range sets {
		for _, record := range set {
			all = append(all, record)
		}
	}
	m.mu.RUnlock()
	slices.SortFunc(all, func(a, b *change.Record) int { return b.Created.Compare(a.Created) })
	all = slices.DeleteFunc(all, func(record *change.Record) bool { return keep != nil && !keep(*record) })
	kept := slices.Grow([]change.Record(nil), len(all))
	for _, record := range all {
		kept = append(kept, *record)
	}
	return kept
}

// Editors lists the replicas of the records whose cards are in motion or owed a last edit, each once.
func (m *memory) Editors() []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var editors []string
	for _, record := range m.open {
		if !slices.Contains(editors, record.Replica) && (record.InMotion() || record.Over()) {
			editors = append(editors, record.Replica)
		}
	}
	return editors
}

func (m *memory) openCopy(id string) (change.Record, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if record, ok := m.open[id]; ok {
		return *record, true
	}
	return change.Record{}, false
}

// put takes in a record, unless memory has a newer copy.
func (m *memory) put(record change.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isAhead(record.ID, record.Revision) {
		return
	}
	delete(m.open, record.ID)
	delete(m.closed, record.ID)
	if record.Closed {
		m.closed[record.ID] = new(record.Summary())
	} else {
		m.open[record.ID] = &record
	}
}

// forget drops a record whose given revision is gone or unreadable, and returns it if it was open. It keeps a newer copy.
func (m *memory) forget(id, revision string) (wasOpen *change.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isAhead(id, revision) {
		return nil
	}
	wasOpen = m.open[id]
	delete(m.open, id)
	delete(m.closed, id)
	return wasOpen
}

// isAhead needs m.mu held.
func (m *memory) isAhead(id, revision string) bool {
	known := m.open[id]
	if known == nil {
		known = m.closed[id]
	}
	return known != nil && Newer(*known, change.Record{Revision: revision})
}
