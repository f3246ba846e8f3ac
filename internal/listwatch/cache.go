// Package listwatch keeps a trimmed copy of some Kubernetes objects current, by listing and then watching them.
//
// It stands in for client-go's informer, which holds the whole of its first list before trimming it, may start from
// a list that predates the caller's own write, waits up to a minute after an outage, and never says that it is stale.
package listwatch

import (
	"context"
	"iter"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// State says how far a cache can be trusted.
type State int

const (
	// Pending has not been listed yet.
	Pending State = iota
	// Live is under watch or, where a watch cannot be had, was listed within the last few seconds.
	Live
	// Stale holds what was last seen, and is trying to list again.
	Stale
	// Forbidden was refused its last list, by RBAC or because the server has no such resource. It too
	// tries again, since an API server that has just started forbids everything for a moment.
	Forbidden
)

// Status is a cache's state, with what led to it.
type Status struct {
	State State
	// Listed is set once any list has succeeded.
	Listed bool
	// Err is why the last list failed. It is nil if that list succeeded.
	Err error
}

// Options are a reader's hooks and choices, all optional. Hooks are called one at a time, on the goroutine
// of [Cache.Run], once the cache holds what they tell of. They may read the cache, and should not block.
type Options[T any] struct {
	// OnPut gets each object that is new or has changed. A relist repeats none that is unchanged.
	OnPut func(T)
	// OnDelete gets the last that was seen of an object that is gone, whether a watch or a relist found that out.
	OnDelete func(T)
	// OnStatus is called after each list, whether or not it failed, and on turning Stale. A list's puts and deletes come first.
	OnStatus func(Status)
	// ForgetWhenForbidden treats every object as deleted when a list is forbidden. Otherwise they are kept.
	ForgetWhenForbidden bool
}

// Cache holds a T for each object of a source. It is safe for concurrent use. The values are shared between its readers.
type Cache[T any] struct {
	source  Source
	trim    func(metav1.Object) T
	options Options[T]
	// wake cuts short the watch or the pause, for a resync.
	wake chan struct{}

	// mu guards the rest. Only Run's goroutine writes items and status, so it reads them without the lock.
	mu     sync.RWMutex
	items  map[types.NamespacedName]item[T]
	status Status
	// resyncs are closed by the next list to begin, when it succeeds.
	resyncs []chan struct{}
}

type item[T any] struct {
	version string
	value   T
}

// New returns an empty cache, and does no I/O. Trim makes what is kept of each object as it arrives, and may change
// the object. Object is the source's own type, such as *corev1.Pod or *unstructured.Unstructured, or an interface of it.
func New[Object metav1.Object, T any](source Source, trim func(Object) T, options Options[T]) *Cache[T] {
	return &Cache[T]{
		source:  source,
		trim:    func(object metav1.Object) T { return trim(object.(Object)) },
		options: options,
		wake:    make(chan struct{}, 1),
	}
}

// Status returns the cache's present status.
func (c *Cache[T]) Status() Status {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.status
}

// Get returns one object's value.
func (c *Cache[T]) Get(namespace, name string) (T, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	found, ok := c.items[types.NamespacedName{Namespace: namespace, Name: name}]
	return found.value, ok
}

// All yields every value, in no order. The cache is locked meanwhile, so the loop's body must not call it.
func (c *Cache[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		c.mu.RLock()
		defer c.mu.RUnlock()
		for _, each := range c.items {
			if !yield(each.value) {
				return
			}
		}
	}
}

// Resync asks for a fresh list. The channel closes once the cache holds one that began after the call, and so shows
// every write that was made before it; OnStatus follows. Calls that come close together share a list.
func (c *Cache[T]) Resync() <-chan struct{} {
	done := make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resyncs = append(c.resyncs, done)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return done
}

// relist replaces the content with a fresh list, and returns the version from which to watch.
func (c *Cache[T]) relist(ctx context.Context) (version string, err error) {
	c.mu.Lock()
	served := len(c.resyncs)
	select {
	case <-c.wake:
	default:
	}
	c.mu.Unlock()

	items := make(map[types.NamespacedName]item[T], len(c.items))
	var changed []T
	version, err = each(ctx, c.source, func(object metav1.Object) {
		key := keyOf(object)
		kept, ok := c.items[key]
		if !ok || kept.version == "" || kept.version != object.GetResourceVersion() {
			kept = c.itemOf(object)
			changed = append(changed, kept.value)
		}
		items[key] = kept
	})
	if err != nil {
		return "", err
	}
	c.replace(items)
	for _, value := range changed {
		tell(c.options.OnPut, value)
	}

	c.mu.Lock()
	c.status = Status{State: Live, Listed: true}
	for _, done := range c.resyncs[:served] {
		close(done)
	}
	c.resyncs = c.resyncs[served:]
	c.mu.Unlock()
	tell(c.options.OnStatus, c.status)
	return version, nil
}

// replace makes items the whole content, and tells of the objects that are not among them.
func (c *Cache[T]) replace(items map[types.NamespacedName]item[T]) {
	c.mu.Lock()
	before := c.items
	c.items = items
	c.mu.Unlock()
	for key, old := range before {
		if _, ok := items[key]; !ok {
			tell(c.options.OnDelete, old.value)
		}
	}
}

func (c *Cache[T]) put(object metav1.Object) {
	key, fresh := keyOf(object), c.itemOf(object)
	c.mu.Lock()
	c.items[key] = fresh
	c.mu.Unlock()
	tell(c.options.OnPut, fresh.value)
}

func (c *Cache[T]) remove(object metav1.Object) {
	key := keyOf(object)
	old, ok := c.items[key]
	if !ok {
		return
	}
	c.mu.Lock()
	delete(c.items, key)
	c.mu.Unlock()
	tell(c.options.OnDelete, old.value)
}

func (c *Cache[T]) setState(state State, err error) {
	c.mu.Lock()
	c.status.State, c.status.Err = state, err
	c.mu.Unlock()
	tell(c.options.OnStatus, c.status)
}

func (c *Cache[T]) itemOf(object metav1.Object) item[T] {
	version := object.GetResourceVersion()
	return item[T]{version, c.trim(object)}
}

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func tell[T any](hook func(T), value T) {
	if hook != nil {
		hook(value)
	}
}
