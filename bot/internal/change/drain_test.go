package change

import (
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestADrainWaitsAnHourForEachPod(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	record := New(Header{Created: start}, NewDrain(make([]actions.Plan, 4))...)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	refuse := func(i int, after time.Duration, want State) {
		t.Helper()
		must(record.Begin(i, start.Add(after), nil))
		must(record.Postpone(i, start.Add(after), Failure{Cause: "No room."}))
		if got := record.Steps[i].State; got != want {
			t.Fatalf("after %s, step %d is %s, want %s", after, i, got, want)
		}
	}
	must(record.Land(0, actions.Receipt{At: start}, actions.Progress{}))
	refuse(1, 59*time.Minute, Cleared)
	must(record.Begin(1, start.Add(time.Hour), nil))
	must(record.Land(1, actions.Receipt{At: start.Add(time.Hour)}, actions.Progress{}))
	refuse(2, 119*time.Minute, Cleared)
	refuse(2, 121*time.Minute, Failed)
	if cause := record.Steps[2].Failure.Cause; !strings.Contains(cause, "gave up after an hour. No room.") || record.Unfinished() {
		t.Errorf("the drain ended with %q, and unfinished is %t", cause, record.Unfinished())
	}
}
