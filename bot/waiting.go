package bot

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// latch is a channel that closes once, however often it is opened.
type latch struct {
	done <-chan struct{}
	open func()
}

func newLatch() latch {
	done := make(chan struct{})
	return latch{done: done, open: sync.OnceFunc(func() { close(done) })}
}

// backoff spaces out attempts, more and more, up to a ceiling.
type backoff struct{ next wait.DelayFunc }

func newBackoff(ceiling time.Duration) backoff {
	return backoff{wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 20, Cap: ceiling}.DelayFunc()}
}

func (b backoff) wait(ctx context.Context) error {
	select {
	case <-time.After(b.next()):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// withGrace returns a context that ends a few seconds after ctx. It is for a step that is better
// finished than handed over half done.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	const grace = 5 * time.Second
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	release := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lasting, func() { release(); cancel() }
}
