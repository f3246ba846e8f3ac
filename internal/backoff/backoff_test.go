package backoff

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestDelaysDoubleUpToTheCeiling(t *testing.T) {
	const first, ceiling = 100 * time.Millisecond, time.Second
	retry := New(first, ceiling)
	for range 2 {
		seen := map[time.Duration]bool{}
		for attempt, most := 0, first; attempt < 100; attempt, most = attempt+1, min(2*most, ceiling) {
			delay := retry.Next()
			if delay > most || delay < most*4/5 {
				t.Fatalf("delay %d is %v, want a little under %v", attempt, delay, most)
			}
			seen[delay] = true
		}
		if len(seen) < 50 {
			t.Errorf("only %d of 100 delays differ", len(seen))
		}
		retry.Reset()
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if err := New(time.Microsecond, time.Hour).Wait(ctx); err != nil {
		t.Error(err)
	}
	cancel()
	if err := New(time.Hour, time.Hour).Wait(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
