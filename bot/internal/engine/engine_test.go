package engine

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// inWorld runs a test on a clock that moves only while every goroutine waits, so that an hour passes at once.
func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t)) })
}

func TestASuccessorPutsAChangeBackOnTime(t *testing.T) {
	t.Parallel()
	inWorld(t, func(t *testing.T, w *world) {
		a, stopA := w.start("a")
		w.start("b")
		w.ask(a)
		time.Sleep(time.Minute)
		if record := w.expect(change.Applied, change.Armed, 5); record.Owner != "a" {
			t.Errorf("%s took a live replica's record", record.Owner)
		}
		stopA()
		w.with(func() { w.gone = []string{"a"} })
		time.Sleep(59*time.Minute - time.Second)
		w.expect(change.Applied, change.Armed, 5)
		time.Sleep(time.Second)
		if record := w.expect(change.Applied, change.Reverted, 5, 3); !record.Closed || record.Owner != "b" {
			t.Errorf("it ends as %+v", record.Header)
		}
	})
}

func TestASuccessorReadsBackAndNeverWrites(t *testing.T) {
	t.Parallel()
	for found, want := range map[int32]change.State{3: change.Failed, 5: change.Applied} {
		inWorld(t, func(t *testing.T, w *world) {
			record := timedScale()
			record.Owner, record.Revision = "a", "1"
			w.with(func() { w.records["web"], w.revision, w.replicas, w.gone = record, 1, found, []string{"a"} })
			w.start("b")
			time.Sleep(time.Minute)
			w.with(func() {
				if got := w.records["web"].State(); got != want || len(w.writes) > 0 {
					t.Errorf("with %d replicas it is %s after the writes %v", found, got, w.writes)
				}
			})
		})
	}
}

// stall holds the first write up until its replica has been taken for dead, and its successor has given the write up.
func stall(w *world, hold *func()) {
	resume := make(chan struct{})
	*hold = func() { <-resume }
	a, _ := w.start("a")
	w.start("b")
	w.ask(a)
	w.with(func() { w.gone = []string{"a"} })
	time.Sleep(21 * time.Second)
	w.expect(change.Failed, change.Unarmed)
	w.with(func() { w.gone, w.term = nil, w.term+1 })
	close(resume)
	time.Sleep(time.Minute)
}

func TestAnOwnerThatStalledDoesNotWrite(t *testing.T) {
	t.Parallel()
	inWorld(t, func(_ *testing.T, w *world) {
		stall(w, &w.beforeSend)
		w.expect(change.Failed, change.Unarmed)
	})
}

func TestAWriteThatLandsLateIsRecordedAndPutBack(t *testing.T) {
	t.Parallel()
	inWorld(t, func(t *testing.T, w *world) {
		stall(w, &w.inFlight)
		if record := w.expect(change.Applied, change.Armed, 5); !record.Main().LandedLate {
			t.Error("nobody would be told that it was made after all")
		}
		time.Sleep(time.Hour)
		w.expect(change.Applied, change.Reverted, 5, 3)
	})
}

func TestAWriteThatIsReadBackGivesWayOnlyToALaterOne(t *testing.T) {
	t.Parallel()
	const second = time.Second
	for name, test := range map[string]struct {
		// The other record is so much later, by its replica's clock and by the API server's.
		created, filed time.Duration
		over           bool
		want           change.TimerState
	}{
		"later":                          {second, 0, false, change.Superseded},
		"earlier":                        {-second, 0, false, change.Armed},
		"later, by a clock that is slow": {-16 * second, second, false, change.Superseded},
		"earlier, by one that is ahead":  {16 * second, -second, false, change.Armed},
		"later, and over":                {second, second, true, change.Superseded},
		"over, and perhaps earlier":      {second, 0, true, change.Armed},
		"over, and only seeming later":   {second, -second, true, change.Armed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inWorld(t, func(_ *testing.T, w *world) {
				orphan := timedScale()
				other := change.New(change.Header{ID: "other", Created: orphan.Created.Add(test.created)}, change.NewStep(scale(6, 5), 0))
				orphan.Owner, orphan.Filed = "a", orphan.Created
				other.Owner, other.Filed, other.Steps[0].State = "c", orphan.Filed.Add(test.filed), change.Applied
				if test.over {
					other.Steps[0].Plan, other.Steps[0].Progress.State, other.Closed = scale(5, 8), actions.Replaced, true
					other = other.Summary()
				}
				w.with(func() { w.records["web"], w.records["other"], w.replicas, w.gone = orphan, other, 5, []string{"a"} })
				w.start("b")
				time.Sleep(time.Minute)
				w.expect(change.Applied, test.want)
			})
		})
	}
}

func TestAFreezeStopsAWriteThatIsUnderWay(t *testing.T) {
	t.Parallel()
	inWorld(t, func(t *testing.T, w *world) {
		w.frozen = problem.New("shop is frozen.", "")
		a, _ := w.start("a")
		w.ask(a)
		if record := w.expect(change.Failed, change.Unarmed); record.Main().Failure.Cause != "shop is frozen." {
			t.Errorf("it failed with %+v", record.Main().Failure)
		}
	})
}

func TestARevertLeavesSomebodysLaterValue(t *testing.T) {
	t.Parallel()
	inWorld(t, func(_ *testing.T, w *world) {
		a, _ := w.start("a")
		w.ask(a)
		w.with(func() { w.replicas = 9 })
		time.Sleep(time.Hour)
		w.expect(change.Applied, change.Left, 5)
	})
}

func TestARevertThatAPersonMadeIsNotTheBots(t *testing.T) {
	t.Parallel()
	inWorld(t, func(t *testing.T, w *world) {
		a, _ := w.start("a")
		w.ask(a)
		w.with(func() { w.refusal = &actions.Refusal{Reason: actions.Denied, Cause: "A webhook refuses it."} })
		time.Sleep(time.Hour + time.Minute)
		w.expect(change.Applied, change.Failing, 5)
		w.with(func() { w.replicas, w.audit = 3, nil })
		time.Sleep(time.Minute)
		record := w.expect(change.Applied, change.Lapsed, 5)
		w.with(func() {
			if summary := record.Main().Progress.Summary; !strings.Contains(summary, "Someone else") || slices.Contains(w.audit, "wrote") {
				t.Errorf("it says %q, and audits %q", summary, w.audit)
			}
		})
	})
}
