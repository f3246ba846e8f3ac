package journal

import (
	"fmt"
	"slices"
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
			_, err := m.reserve(&record, time.Now())
			m.release(&record)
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
			if err := journal.add(askedBy("alice", fmt.Sprint(i), rights.View)); err == nil {
				created.Add(1)
			} else if !problem.IsExpected(err) {
				t.Error(err)
			}
		})
	}
	burst.Wait()
	if created.Load() != 10 {
		t.Errorf("%d of 30 were created, want 10", created.Load())
	}
}

// add stores a record as the router does.
func (r *rig) add(record change.Record) error {
	release, err := r.Reserve(r.t.Context(), record)
	if err == nil {
		defer release()
		_, err = r.Create(r.t.Context(), record)
	}
	return err
}

func TestUnansweredQuestionsMakeRoom(t *testing.T) {
	t.Parallel()
	now := time.Now()
	journal := newRig(t, now)
	question := func(person string, number int) change.Record {
		record := askedBy(person, fmt.Sprint(person, number), "scale")
		record.Created = now.Add(time.Duration(number-1000) * time.Second)
		return change.NewConfirming(record.Header, now.Add(time.Minute), record.Steps...)
	}
	for person, count := range map[string]int{"alice": 250, "bob": 240, "carol": 10} {
		for number := range count {
			journal.put(question(person, number))
		}
	}
	journal.must(journal.add(askedBy("dave", "change", "scale")))
	journal.must(journal.add(question("carol", 10)))
	expired := journal.Matching(func(record change.Record) bool { return record.Next(now).Kind == change.Expire })
	if got := ids(expired); !slices.Equal(got, []string{"alice1", "alice0"}) {
		t.Errorf("%q gave way, want the oldest two of whoever has the most", got)
	}
}

func TestRecordsThatWroteNothingRefuseNoChange(t *testing.T) {
	t.Parallel()
	m, now := newMemory(), time.Now()
	for i := range maxRecords {
		record := ended(fmt.Sprint(i), now, change.Cancelled)
		record.Closed = i >= 1000 // the rest are owed their last card
		m.put(record)
	}
	if question, err := m.reserve(new(askedBy("alice", "new", "scale")), now); question != nil || err != nil {
		t.Errorf("got %v, %v", question, err)
	}
}
