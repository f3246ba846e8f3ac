package node

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// queue calls sync for each object that changed, and again until it succeeds.
type queue struct {
	workqueue.TypedRateLimitingInterface[cache.ObjectName]
	sync func(context.Context, cache.ObjectName) error
}

func newQueue(sync func(context.Context, cache.ObjectName) error) *queue {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](20*time.Millisecond, 2*time.Second)
	return &queue{workqueue.NewTypedRateLimitingQueue(backoff), sync}
}

func (q *queue) follow(informer cache.SharedInformer) error {
	add := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			q.Add(name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    add,
		UpdateFunc: func(_, object any) { add(object) },
		DeleteFunc: add,
	})
	return err
}

// run works until the context ends.
func (q *queue) run(ctx context.Context) {
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for q.next(ctx) {
				continue
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	workers.Wait()
}

func (q *queue) next(ctx context.Context) bool {
	name, closed := q.Get()
	if closed {
		return false
	}
	defer q.Done(name)
	err := q.sync(ctx, name)
	if err == nil || apierrors.IsNotFound(err) {
		q.Forget(name)
		return true
	}
	// Conflicts and a restarting API server pass. A refusal is a fault in the simulator.
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		utilruntime.HandleErrorWithContext(ctx, err, "The API server refused a simulated node's write", "object", name)
	}
	q.AddRateLimited(name)
	return true
}
