package engine

import (
	"slices"
	"strconv"
	"strings"
	"sync"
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
		if record := w.expect(change.Applied, change.Armed, 5); record.Replica != "a" {
			t.Errorf("%s took a live replica's record", record.Replica)
		}
		stopA()
		w.with(func() { w.gone = []string{"a"} })
		time.Sleep(59*time.Minute - time.Second)
		w.expect(change.Applied, change.Armed, 5)
		time.Sleep(time.Second)
		if record := w.expect(change.Applied, change.Reverted, 5, 3); !record.Closed || record.Replica != "b" {
			t.Errorf("it ends as %+v", record.Header)
		}
	})
}

func TestASuccessorReadsBackAndNeverWrites(t *testing.T) {
	t.Parallel()
	for found, want := range map[int32]change.State{3: change.Failed, 5: change.Applied} {
		inWorld(t, func(t *testing.T, w *world) {
			orphan(w, found)
			w.with(func() { w.gone = []string{"a"} })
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

// orphan stores a timed scale whose replica died during the write, and leaves the count at what that write or another made it.
func orphan(w *world, replicas int32) {
	record := timedScale()
	record.Replica, record.Revision = "a", "1"
	w.with(func() { w.records["web"], w.revision, w.replicas = record, 1, replicas })
}

func TestAChangeWaitsForAWriteInDoubt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		takeover, lasts time.Duration
		timer           change.TimerState
		later           change.State
		writes          []int32
	}{
		"and merges with it": {15 * time.Second, time.Minute, change.Merged, change.Applied, []int32{8, 3}},
		"and ends its timer": {15 * time.Second, 0, change.Superseded, change.Applied, []int32{8}},
		"but not for ever":   {2 * time.Minute, 0, change.Reverted, change.Failed, []int32{3}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inWorld(t, func(t *testing.T, w *world) {
				orphan(w, 5)
				b, _ := w.start("b")
				later := change.New(change.Header{ID: "later", Created: time.Now()}, change.NewStep(scale(5, 8), test.lasts))
				job, err := b.Start(t.Context(), later, nil)
				if err != nil {
					t.Fatal(err)
				}
				time.Sleep(test.takeover)
				w.expect(change.Applying, change.Unarmed)
				w.with(func() { w.gone = []string{"a"} })
				time.Sleep(2 * time.Hour)
				w.expect(change.Applied, test.timer, test.writes...)
				if later, _ = job.Snapshot(); later.State() != test.later {
					t.Errorf("the later change is %s", later.State())
				}
			})
		})
	}
}

func TestAReadBackDoesNotClaimAnotherChangesWrite(t *testing.T) {
	t.Parallel()
	inWorld(t, func(_ *testing.T, w *world) {
		orphan(w, 5)
		other := change.New(change.Header{ID: "other", Replica: "c"}, change.NewStep(scale(3, 5), 0))
		other.Steps[0].State = change.Applied
		w.with(func() { w.records["other"], w.gone = other, []string{"a"} })
		w.start("b")
		time.Sleep(2 * time.Hour)
		w.expect(change.Failed, change.Unarmed)
	})
}

func TestAReadBackThatIsForbiddenEndsAsUnknownAndStillGoesBack(t *testing.T) {
	t.Parallel()
	inWorld(t, func(_ *testing.T, w *world) {
		orphan(w, 5)
		w.with(func() { w.gone, w.blind = []string{"a"}, &actions.Refusal{Reason: actions.Forbidden} })
		w.start("b")
		time.Sleep(time.Minute)
		w.expect(change.Unknown, change.Armed)
		time.Sleep(time.Hour)
		w.expect(change.Applied, change.Reverted, 3)
	})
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

func TestARevertGoesByWhatItFindsDuringItsTurn(t *testing.T) {
	t.Parallel()
	inWorld(t, func(_ *testing.T, w *world) {
		a, _ := w.start("a")
		w.ask(a)
		time.Sleep(time.Hour - time.Second)
		// What stands in the way of the first plan is gone by the time that the turn is stored.
		w.with(func() { w.replicas, w.beforeSave = 9, sync.OnceFunc(func() { w.replicas = 5 }) })
		time.Sleep(time.Minute)
		w.expect(change.Applied, change.Reverted, 5, 3)
	})
}

func TestASlowJournalDoesNotHoldUpTheLastTakeover(t *testing.T) {
	t.Parallel()
	inWorld(t, func(t *testing.T, w *world) {
		w.with(func() {
			for i := range 100 {
				record := timedScale()
				record.ID, record.Replica, record.Expires = strconv.Itoa(i), "dead", time.Now().Add(time.Hour)
				record.Steps[0].State = change.Confirming
				w.records[record.ID] = record
			}
			w.gone, w.beforeSave = []string{"dead"}, func() { time.Sleep(time.Second / 2) }
		})
		w.start("b")
		time.Sleep(5 * time.Second)
		if left := w.Matching(func(record change.Record) bool { return record.Replica != "b" }); len(left) > 0 {
			t.Errorf("%d records still lie", len(left))
		}
	})
}

func TestARevertThatFindsItsValueAtTheWriteBlamesNobody(t *testing.T) {
	t.Parallel()
	inWorld(t, func(_ *testing.T, w *world) {
		a, _ := w.start("a")
		w.ask(a)
		w.with(func() {
			w.refusal = &actions.Refusal{Reason: actions.Conflict, Cause: "It was scaled since."}
			w.inFlight = func() { w.replicas = 3 }
		})
		time.Sleep(time.Hour)
		w.expect(change.Applied, change.Lapsed, 5)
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
