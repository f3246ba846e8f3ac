package bulk

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyLargeReadsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := NewTurns()
		// waits reports whether Keep was still waiting after a second.
		waits := func(ctx context.Context, objects int) bool {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return errors.Is(Keep(ctx, objects), context.DeadlineExceeded)
		}
		var endOne func()
		for range AtOnce {
			ctx, end := turns.Begin(t.Context())
			if endOne = end; waits(ctx, Small) || waits(ctx, 1) {
				t.Fatal("a read waits although there is a turn, or it has one")
			}
		}
		late, endLate := turns.Begin(t.Context())
		if waits(late, Small-1) || waits(t.Context(), 10*Small) {
			t.Error("a small read waits, or something that is no read")
		}
		if !waits(late, 1) {
			t.Error("a read that has grown large goes on with no turn")
		}

		// Two goroutines of one read share its turn.
		done := make(chan error)
		for range 2 {
			go func() { done <- Keep(late, 1) }()
		}
		endOne()
		if err := errors.Join(<-done, <-done); err != nil {
			t.Fatal(err)
		}
		endLate()
		endLate()
		if waits(late, Small) || len(turns.slots) != AtOnce-1 {
			t.Errorf("%d turns are taken, and not %d: a read that has ended must have none", len(turns.slots), AtOnce-1)
		}
	})
}

func TestReadsShareAListOnlyWhileItIsBeingRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := NewTurns()
		var lists atomic.Int32
		// ask returns the number of the list that it got, or 0.
		ask := func(ctx context.Context, key string, fault error) int32 {
			ctx, end := turns.Begin(ctx)
			defer end()
			got, err := Share(ctx, key, func() ([]int32, error) {
				objects := slices.Repeat([]int32{lists.Add(1)}, Small)
				time.Sleep(time.Second)
				return objects, errors.Join(fault, Keep(ctx, len(objects)))
			})
			if err != nil {
				return 0
			}
			defer clear(got)
			return got[0]
		}
		var crowd sync.WaitGroup
		for range 20 {
			crowd.Go(func() {
				if got := ask(t.Context(), "pods", nil); got != 1 {
					t.Errorf("one of the crowd got list %d", got)
				}
			})
		}
		synctest.Wait()
		if got := ask(t.Context(), "other pods", nil); got != 2 {
			t.Errorf("another question got list %d", got)
		}
		crowd.Wait()
		if got := ask(t.Context(), "pods", nil); got != 3 {
			t.Errorf("a later question got list %d", got)
		}
		go ask(t.Context(), "pods", context.Canceled)
		synctest.Wait()
		if got := ask(t.Context(), "pods", nil); got != 5 {
			t.Errorf("behind a list that failed, a question got list %d", got)
		}
	})
}
