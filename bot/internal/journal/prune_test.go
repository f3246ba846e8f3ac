package journal

import (
	"slices"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

func neverIdle(change.Step) bool { return false }

func ended(id string, created time.Time, state change.State) change.Record {
	record := askedBy("alice", id, "scale")
	record.Created, record.Closed, record.Steps[0].State = created, true, state
	return record
}

func ids(records []change.Record) (all []string) {
	for _, record := range records {
		all = append(all, record.ID)
	}
	return all
}

func TestOnlyTheNewestWatchesAreKept(t *testing.T) {
	t.Parallel()
	now := time.Now()
	watch := func(id string) change.Record {
		record := ended(id, now, change.Applied)
		record.Steps[0].Plan.Right = rights.View
		return record.Summary()
	}
	records := slices.Repeat([]change.Record{watch("new")}, maxWatches)
	open := watch("open")
	open.Closed = false
	records = append(records, watch("old"), ended("change", now, change.Applied), open)
	if got := ids(change.Unpack(prunable(slices.Values(records), now, neverIdle))); !slices.Equal(got, []string{"old"}) {
		t.Errorf("%q would be pruned", got)
	}
}

func TestAFullJournalDropsTheOldestThatWroteNothing(t *testing.T) {
	t.Parallel()
	now := time.Now()
	earlier := now.Add(-time.Hour)
	oldest := []change.Record{
		ended("cancelled", earlier, change.Cancelled), ended("expired", earlier, change.Expired), ended("written", earlier, change.Applied),
	}
	for count, want := range map[int][]string{maxRecords - 3: nil, maxRecords - 2: {"expired"}, maxRecords + 5: {"expired", "cancelled"}} {
		records := append(slices.Repeat([]change.Record{ended("just now", now, change.Cancelled)}, count), oldest...)
		if got := ids(change.Unpack(prunable(slices.Values(records), now, neverIdle))); !slices.Equal(got, want) {
			t.Errorf("of %d records, %q would be pruned, want %q", len(records), got, want)
		}
	}
}

func TestARecordStaysWhileItsWorkloadIsIdle(t *testing.T) {
	t.Parallel()
	now := time.Now()
	old := func(id string, action actions.Action) change.Record {
		record := ended(id, now.Add(-maxAge-24*time.Hour), change.Applied)
		record.Steps[0].Plan.Change.Action, record.Steps[0].Plan.Right = action, actions.Change{Action: action}.Right()
		return record.Summary()
	}
	zero, paused := old("zero", actions.Scale{To: 0}), old("paused", actions.Pause{Paused: true})
	timed := ended("timed", now, change.Applied)
	timed.Closed, timed.Steps[0].Timer.State = false, change.Armed
	for name, c := range map[string]struct {
		newestFirst []change.Record
		idle        bool
		pruned      []string
	}{
		"still idle":       {[]change.Record{zero, paused}, true, nil},
		"started by hand":  {[]change.Record{zero, paused}, false, []string{"zero", "paused"}},
		"not the latest":   {[]change.Record{old("five", actions.Scale{To: 5}), zero}, true, []string{"five", "zero"}},
		"woken for a time": {[]change.Record{timed, zero}, false, nil},
	} {
		pruned := prunable(slices.Values(c.newestFirst), now, func(change.Step) bool { return c.idle })
		if got := ids(change.Unpack(pruned)); !slices.Equal(got, c.pruned) {
			t.Errorf("%s: %q would be pruned, want %q", name, got, c.pruned)
		}
	}
}
