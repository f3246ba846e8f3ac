package kube

import (
	"context"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

type firstReadKey struct{}

// WithFirstRead returns the context of one plan, which remembers the first workload that is read with it, so that the plan need not read it
// twice. Each read is a round trip, and the cluster may be far away.
func WithFirstRead(ctx context.Context) context.Context {
	return context.WithValue(ctx, firstReadKey{}, new(atomic.Pointer[Workload]))
}

func noteRead(ctx context.Context, w *Workload) {
	if first, ok := ctx.Value(firstReadKey{}).(*atomic.Pointer[Workload]); ok {
		first.CompareAndSwap(nil, w)
	}
}

// PlannedObject returns the target as [owners.Of] takes it, and reads it only if this plan has not.
func (c *Client) PlannedObject(ctx context.Context, target actions.Target) (owners.Subject, error) {
	if first, ok := ctx.Value(firstReadKey{}).(*atomic.Pointer[Workload]); ok {
		if w := first.Load(); w != nil && w.Target == target {
			return owners.Workload(appsv1.SchemeGroupVersion.WithKind(string(target.Kind)), w, w.Replicas), nil
		}
	}
	object, err := c.GetObject(ctx, target)
	if err != nil {
		return owners.Subject{}, err
	}
	return owners.Decode(object), nil
}

// Read runs a read of the target with the checks that a change gets: it refuses a target of another cluster, and turns the API's errors
// into refusals.
func Read[T any](c *Client, target actions.Target, look func() (T, error)) (result T, err error) {
	if err = c.CheckCluster(target); err == nil {
		result, err = look()
	}
	return result, Explain(err, target)
}

// ParallelLookups bounds the requests that one read of pods has in flight.
const ParallelLookups = 16

// AdviceTimeout bounds the reads that only add warnings. Their APIs may be absent or down.
const AdviceTimeout = 3 * time.Second

type revertKey struct{}

// ForRevert returns the context in which to plan a revert, which nobody reads before it is applied.
func ForRevert(ctx context.Context) context.Context { return context.WithValue(ctx, revertKey{}, true) }

// WantsAdvice reports whether a person will read the plan that is being made. A revert is promised, so it does without the reads that
// only lead to warnings, and cannot fail on them.
func WantsAdvice(ctx context.Context) bool { return ctx.Value(revertKey{}) == nil }

// FirstLookTimeout bounds one look at a cluster that a follower cannot go on without.
const FirstLookTimeout = 10 * time.Second
