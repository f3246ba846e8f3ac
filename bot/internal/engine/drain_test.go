package engine

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

var errNoRoom = &actions.Refusal{Reason: actions.Denied, Code: actions.CodeBudget, Cause: "No room."}

// leaveDrain stores the steps of a drain whose replica died after the first. The others write the counts 1 and 2.
func leaveDrain(w *world) {
	record := change.New(change.Header{ID: "web", Created: time.Now()}, change.NewDrain([]actions.Plan{
		scale(3, 0), scale(0, 1), scale(1, 2),
	})...)
	if err := record.Land(0, actions.Receipt{At: time.Now()}, actions.Progress{}); err != nil {
		w.t.Fatal(err)
	}
	record.Replica, record.Revision = "a", "1"
	w.with(func() { w.records["web"], w.revision, w.gone = record, 1, []string{"a"} })
}

func TestADrainWaitsForAnHourAndNoLonger(t *testing.T) {
	t.Parallel()
	const soon, late = 59 * time.Minute, 61 * time.Minute
	for name, test := range map[string]struct {
		refusal, barred error
		lasts           time.Duration
		// cause is empty if the drain goes on to its end.
		cause string
	}{
		"a budget that makes room":      {refusal: errNoRoom, lasts: soon},
		"a budget that makes none":      {refusal: errNoRoom, lasts: late, cause: "I gave up after an hour. No room."},
		"a gate that is slow for a bit": {barred: context.DeadlineExceeded, lasts: soon},
		"a gate that says no":           {barred: problem.New("It is frozen.", ""), lasts: time.Minute, cause: "It is frozen."},
		"no replica for a while":        {lasts: soon},
		"no replica for too long":       {lasts: late, cause: "I gave up after an hour."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inWorld(t, func(t *testing.T, w *world) {
				leaveDrain(w)
				w.with(func() { w.refusal, w.barred = test.refusal, test.barred })
				away := test.refusal == nil && test.barred == nil
				if !away {
					w.start("b")
				}
				time.Sleep(test.lasts)
				w.with(func() { w.refusal, w.barred = nil, nil })
				if away {
					w.start("b")
				}
				time.Sleep(time.Minute)
				w.with(func() {
					record, want := w.records["web"], []int32{1, 2}
					if test.cause != "" {
						want = nil
					}
					if cause := record.Steps[1].Failure.Cause; !slices.Equal(w.writes, want) || cause != test.cause || !record.Closed {
						t.Errorf("it wrote %v, failed with %q, and closed is %t", w.writes, cause, record.Closed)
					}
				})
			})
		})
	}
}
