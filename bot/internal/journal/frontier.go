package journal

import (
	"context"
	"sync"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// frontier is how far the watch has come. Memory has every write to the journal up to that revision.
type frontier struct {
	mu sync.Mutex
	// seen is the highest revision that was delivered. It counts as reached only while live, since a list delivers in no order.
	seen, reached string
	live          bool
	// moved is closed when reached moves, if anyone waits.
	moved chan struct{}
}

func isAfter(revision, other string) bool {
	return Newer(change.Record{Revision: revision}, change.Record{Revision: other})
}

func (f *frontier) see(revision string) {
	f.update(func() {
		if isAfter(revision, f.seen) {
			f.seen = revision
		}
	})
}

func (f *frontier) setLive(live bool) { f.update(func() { f.live = live }) }

func (f *frontier) update(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if edit(); !f.live {
		return
	}
	f.reached = f.seen
	if f.moved != nil {
		close(f.moved)
		f.moved = nil
	}
}

// awaiting returns nil if the revision has been reached, and otherwise a channel that closes when it may have been.
func (f *frontier) awaiting(revision string) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !isAfter(revision, f.reached) {
		return nil
	}
	if f.moved == nil {
		f.moved = make(chan struct{})
	}
	return f.moved
}

// CatchUp returns once the listings show every write to the journal that came before this copy of a record. It makes no request.
func (j *Journal) CatchUp(ctx context.Context, record change.Record) error {
	for {
		moved := j.watched.awaiting(record.Revision)
		if moved == nil {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
