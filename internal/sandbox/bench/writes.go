package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// writes notes when a new count becomes visible, by one watch that serves every contender alike.
type writes struct {
	mu      sync.Mutex
	counts  map[string]int32
	waiting map[string]chan<- time.Time
}

func watchWrites(ctx context.Context, client kubernetes.Interface) (*writes, error) {
	source := cache.NewFilteredListWatchFromClient(client.AppsV1().RESTClient(), "deployments", thousand, func(options *metav1.ListOptions) {
		options.LabelSelector = targetLabel
	})
	start, err := client.AppsV1().Deployments(thousand).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	watch, err := watchtools.NewRetryWatcherWithContext(ctx, start.ResourceVersion, source)
	if err != nil {
		return nil, err
	}
	w := &writes{counts: map[string]int32{}, waiting: map[string]chan<- time.Time{}}
	go func() {
		for event := range watch.ResultChan() {
			seen := time.Now()
			if object, ok := event.Object.(*appsv1.Deployment); ok {
				w.mu.Lock()
				if waiter := w.waiting[object.Name]; waiter != nil && *object.Spec.Replicas == w.counts[object.Name] {
					waiter <- seen
					delete(w.waiting, object.Name)
				}
				w.mu.Unlock()
			}
		}
	}()
	return w, nil
}

// scaler asks for a count, in one of the ways that are compared.
type scaler func(ctx context.Context, person int, name string, replicas int32) error

// time has the scaler move a workload to a new count, and returns when that became visible.
func (w *writes) time(ctx context.Context, scale scaler, target int) (began, visible time.Time, err error) {
	name, seen := workloadName(thousand, target), make(chan time.Time, 1)
	w.mu.Lock()
	replicas := max(w.counts[name], 3) + 1
	w.counts[name], w.waiting[name] = replicas, seen
	w.mu.Unlock()

	began = time.Now()
	if err := scale(ctx, target, name, replicas); err != nil {
		return began, visible, err
	}
	select {
	case visible = <-seen:
		return began, visible, nil
	case <-time.After(time.Minute):
		return began, visible, fmt.Errorf("%w: %s never got to %d", errLost, name, replicas)
	case <-ctx.Done():
		return began, visible, ctx.Err()
	}
}
