package journal

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

func askedBy(person, id string, right actions.Right) change.Record {
	record := scale(change.Header{ID: id, Asker: change.Person{ID: person}}, "staging")
	record.Steps[0].Plan.Right = right
	return record
}

func TestLimits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		right           actions.Right
		closed          bool
		total, personal int
		what            string
	}{
		{rights.View, false, 100, 10, "rollouts under watch"},
		{"scale", false, 500, 250, "open changes"},
		{"scale", true, 10_000, 2_500, "changes on record"},
	} {
		m, count := newMemory(), 0
		fill := func(person string, upTo int) {
			for ; count < upTo; count++ {
				record := askedBy(person, fmt.Sprint(count), c.right)
				record.Closed = c.closed
				m.put(record)
			}
		}
		expect := func(record change.Record, refusal string) {
			t.Helper()
			release, err := m.reserve(record)
			if err == nil {
				release()
			}
			if (err != nil) != (refusal != "") || err != nil && !strings.Contains(err.Error(), refusal) {
				t.Errorf("%d %s, then %s: got %v, want %q", count, c.what, record.Asker.ID, err, refusal)
			}
		}
		fill("alice", c.personal-1)
		expect(askedBy("alice", "new", c.right), "")
		fill("alice", c.personal)
		expect(askedBy("alice", "new", c.right), fmt.Sprintf("You have %d %s", c.personal, c.what))
		expect(askedBy("alice", "0", c.right), "")
		fill("others", c.total-1)
		expect(askedBy("bob", "new", c.right), "")
		fill("others", c.total)
		expect(askedBy("bob", "new", c.right), fmt.Sprintf("This cluster has %d %s", c.total, c.what))
		expect(askedBy("bob", "new", rights.Freeze), "")
		if c.right == rights.View {
			expect(askedBy("alice", "new", "scale"), "")
		}
	}
}

func TestABurstStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	journal := newRig(t, time.Now())
	var created atomic.Int32
	var burst sync.WaitGroup
	for i := range 30 {
		burst.Go(func() {
			if _, err := journal.Create(t.Context(), askedBy("alice", fmt.Sprint(i), rights.View)); err == nil {
				created.Add(1)
			} else if !problem.IsDeliberate(err) {
				t.Error(err)
			}
		})
	}
	burst.Wait()
	if created.Load() != 10 {
		t.Errorf("%d of 30 were created, want 10", created.Load())
	}
}

func TestOnlyTheNewestWatchesAreKept(t *testing.T) {
	t.Parallel()
	now := time.Now()
	isPrunable := prunable(now)
	ended := func(right actions.Right) change.Record {
		record := askedBy("alice", "", right)
		record.Created, record.Closed = now, true
		return record.Summary()
	}
	for i := range maxWatches + 2 {
		if got := isPrunable(ended(rights.View)); got != (i >= maxWatches) {
			t.Errorf("watch %d is prunable: %t", i, got)
		}
	}
	if isPrunable(ended("scale")) || isPrunable(askedBy("alice", "", rights.View)) {
		t.Error("a young change or an open watch is prunable")
	}
}
