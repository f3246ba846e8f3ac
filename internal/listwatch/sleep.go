package listwatch

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/deckhand-bot/deckhand/internal/tripwire"
)

const (
	// sleepAfter is how long a cache stays awake after a change. It outlasts the period of an autoscaler, which would cost a list each time.
	sleepAfter = time.Minute
	// sleepTimeout is the least time after which a wire is renewed, which takes a list.
	sleepTimeout = 30 * time.Minute
	// listers outnumber the caches of a namespace, so that one which hangs leaves some for the others.
	listers = 16
)

// RunSleeping is [Cache.Run] for thousands of caches, most of which seldom change. They must not be asked to resync.
//
// A quiet cache sleeps: it has no goroutine, and only a [tripwire] for a watch. It is Live all the same, since its first change wakes it
// to list again. It then watches in the ordinary way until it is quiet once more. One that can get no wire stays awake.
func RunSleeping[T any](ctx context.Context, caches []*Cache[T]) {
	q := sleepQueues[T]{due: workqueue.NewTypedDelayingQueue[*sleeper[T]](), woken: workqueue.NewTyped[*sleeper[T]]()}
	for _, cache := range caches {
		q.due.Add(&sleeper[T]{cache: cache, pace: newPace(), sleepQueues: q})
	}
	var running sync.WaitGroup
	for range listers {
		running.Go(func() {
			drain(ctx, q.due, func(s *sleeper[T]) {
				if version, listed := s.list(ctx); listed && !s.sleep(ctx, version) {
					running.Go(func() { s.stayAwake(ctx, version, 0) })
				}
			})
		})
	}
	running.Go(func() {
		drain(ctx, q.woken, func(s *sleeper[T]) {
			running.Go(func() {
				if version, listed := s.list(ctx); listed {
					s.stayAwake(ctx, version, sleepAfter)
				}
			})
		})
	})
	<-ctx.Done()
	q.due.ShutDown()
	q.woken.ShutDown()
	running.Wait()
}

func drain[T comparable](ctx context.Context, queue workqueue.TypedInterface[T], do func(T)) {
	for item, over := queue.Get(); !over && ctx.Err() == nil; item, over = queue.Get() {
		do(item)
		queue.Done(item)
	}
}

// sleepQueues have the caches that need a list. Those that a change has woken do not wait behind the rest.
type sleepQueues[T any] struct {
	due   workqueue.TypedDelayingInterface[*sleeper[T]]
	woken workqueue.TypedInterface[*sleeper[T]]
}

// sleeper is in one place at a time: a queue, a goroutine or a wire. Whoever has handed it on leaves it alone.
type sleeper[T any] struct {
	cache *Cache[T]
	pace  *pace
	sleepQueues[T]
}

// list hands the sleeper on if it fails.
func (s *sleeper[T]) list(ctx context.Context) (version string, listed bool) {
	version, retry := s.cache.tryList(ctx, s.pace)
	if retry != nil {
		s.due.AddAfter(s, retry.Next())
	}
	return version, retry == nil
}

// stayAwake watches until the cache has been quiet for that long, unless that is zero, and then hands the sleeper on.
func (s *sleeper[T]) stayAwake(ctx context.Context, version string, quiet time.Duration) {
	version, isQuiet := s.cache.follow(ctx, version, s.pace.retry, quiet)
	switch {
	case !isQuiet:
		s.due.Add(s)
	case !s.sleep(ctx, version):
		s.stayAwake(ctx, version, 0)
	}
}

// sleep hands the sleeper to a wire, if it can get one.
func (s *sleeper[T]) sleep(ctx context.Context, version string) bool {
	began, timeout := time.Now(), wait.Jitter(sleepTimeout, 1).Truncate(time.Second)
	send := func(ctx context.Context) {
		// It asks for no bookmarks, which would trip the wire.
		if stream, err := s.cache.source.watchFrom(ctx, version, timeout, false); err == nil {
			stream.Stop()
		}
	}
	return tripwire.Set(ctx, send, func(cause tripwire.Cause) {
		slept := time.Since(began)
		if slept >= steadyWatch {
			s.pace.retry.Reset()
		}
		switch {
		case ctx.Err() != nil:
		case cause == tripwire.Event:
			s.woken.Add(s)
		case slept >= timeout:
			s.due.Add(s)
		default:
			// A lost connection ends many wires at once, so it may be a while until this one's list.
			s.cache.markStale(nil)
			s.due.AddAfter(s, s.pace.retry.Next())
		}
	})
}
