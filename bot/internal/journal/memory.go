package journal

import (
	"iter"
	"maps"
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

	mu     sync.RWMutex
	open   map[string]*change.Record
	closed map[string]*change.Packed
	// reserved are being created.
	reserved map[string]*change.Record
}

func newMemory() *memory {
	return &memory{open: map[string]*change.Record{}, closed: map[string]*change.Packed{}, reserved: map[string]*change.Record{}}
}

// Newer reports whether record was stored after other.
func Newer(record, other change.Record) bool { return isLater(record.Revision, other.Revision) }

func isLater(revision, other string) bool {
	if other == "" {
		return revision != ""
	}
	order, err := resourceversion.CompareResourceVersion(revision, other)
	return err == nil && order > 0
}

// Ready reports whether the listings have been filled.
func (m *memory) Ready() bool { return m.listed.Load() }

// Open lists the records that are not closed, newest first.
func (m *memory) Open() []change.Record {
	m.mu.RLock()
	open := slices.Collect(maps.Values(m.open))
	m.mu.RUnlock()
	slices.SortFunc(open, func(a, b *change.Record) int { return b.Created.Compare(a.Created) })
	records := slices.Grow([]change.Record(nil), len(open))
	for _, record := range open {
		records = append(records, *record)
	}
	return records
}

// All yields every record, newest first, as [change.Each] does. The closed ones are summaries, which must never be stored.
func (m *memory) All() iter.Seq[change.Record] { return change.Each(m.packed()) }

// Select lists those of [memory.All] that pass the filter, which must not keep them.
func (m *memory) Select(keep func(change.Record) bool) []*change.Packed {
	return change.Select(m.packed(), keep)
}

// Matching is [memory.Select] for a filter that few records pass.
func (m *memory) Matching(keep func(change.Record) bool) []change.Record {
	return change.Unpack(m.Select(keep))
}

func (m *memory) packed() []*change.Packed {
	m.mu.RLock()
	all := slices.AppendSeq(make([]*change.Packed, 0, len(m.closed)+len(m.open)), maps.Values(m.closed))
	open := slices.Collect(maps.Values(m.open))
	m.mu.RUnlock()
	for _, record := range open {
		all = append(all, change.Pack(*record))
	}
	slices.SortFunc(all, func(a, b *change.Packed) int { return b.Created.Compare(a.Created) })
	return all
}

// Known returns a record as it was last seen, without asking the cluster.
func (m *memory) Known(id string) (change.Record, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if record, ok := m.open[id]; ok {
		return *record, true
	}
	if packed, ok := m.closed[id]; ok {
		return packed.Record(), true
	}
	return change.Record{}, false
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
		m.closed[record.ID] = change.Pack(record.Summary())
	} else {
		m.open[record.ID] = new(record)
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
	if record, ok := m.open[id]; ok {
		return isLater(record.Revision, revision)
	}
	packed, ok := m.closed[id]
	return ok && isLater(packed.Revision, revision)
}
