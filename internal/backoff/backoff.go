// Package backoff spaces out the retries of something that keeps failing.
package backoff

import (
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// jitter is the largest share by which a delay is cut short, so that replicas do not retry in step.
const jitter = 0.2

// Backoff is a series of delays that double up to a ceiling. It is not safe for concurrent use.
type Backoff struct{ start, current wait.Backoff }

// New returns a series that starts at about first, and never exceeds ceiling.
func New(first, ceiling time.Duration) *Backoff {
	// wait.Backoff adds its jitter after the cap, so both are lowered to make room for it.
	lowered := func(delay time.Duration) time.Duration { return time.Duration(float64(delay) / (1 + jitter)) }
	start := wait.Backoff{Duration: lowered(min(first, ceiling)), Cap: lowered(ceiling), Factor: 2, Jitter: jitter, Steps: math.MaxInt}
	return &Backoff{start: start, current: start}
}

// Next returns the next delay.
func (b *Backoff) Next() time.Duration { return b.current.Step() }

// Wait sleeps for the next delay. It returns ctx's error, at once, if ctx ends.
func (b *Backoff) Wait(ctx context.Context) error {
	select {
	case <-time.After(b.Next()):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Reset starts the series again. Call it after a success.
func (b *Backoff) Reset() { b.current = b.start }
