package listwatch

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pool runs one cache for each selection, however many read it, and only while any does.
// Its zero value is ready to use. It is safe for concurrent use.
type Pool[T metav1.Object] struct {
	mu     sync.Mutex
	shared map[poolKey]*sharedCache[T]
}

type poolKey struct{ collection, labels, fields string }

type sharedCache[T metav1.Object] struct {
	key   poolKey
	cache *Cache[T]
	// stop returns once the cache has stopped.
	stop func()

	// mu guards the rest, and each subscription's err.
	mu            sync.Mutex
	subscriptions []*Subscription[T]
	// sorted is the cache's content in order, or nil if that has changed since it was last asked for.
	sorted []T
}

// Subscription is one reader's hold on a shared cache. A nil subscription is empty and current.
type Subscription[T metav1.Object] struct {
	pool    *Pool[T]
	shared  *sharedCache[T]
	changed chan<- struct{}
	// listed is closed once the cache holds a list that began after the subscription did.
	listed <-chan struct{}
	err    error
}

// Subscribe joins the cache of source, or starts it. Collection tells the source's client from the pool's others, as in
// "pods/shop". Only the first subscriber's trim is used. Changed, which should have room for one, is signalled after each change.
func (p *Pool[T]) Subscribe(collection string, source Source, trim func(T) T, changed chan<- struct{}) *Subscription[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := poolKey{collection, source.selection.LabelSelector, source.selection.FieldSelector}
	shared, running := p.shared[key]
	if !running {
		shared = &sharedCache[T]{key: key}
		shared.cache = New(source, trim, Options[T]{OnPut: shared.onChange, OnDelete: shared.onChange, OnStatus: shared.onStatus})
		if p.shared == nil {
			p.shared = map[poolKey]*sharedCache[T]{}
		}
		p.shared[key] = shared
	}
	shared.mu.Lock()
	defer shared.mu.Unlock()
	subscription := &Subscription[T]{pool: p, shared: shared, changed: changed, listed: shared.cache.Resync()}
	shared.subscriptions = append(shared.subscriptions, subscription)
	if !running {
		shared.start()
	}
	return subscription
}

func (s *sharedCache[T]) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.cache.Run(ctx) })
	s.stop = func() { cancel(); running.Wait() }
}

func (s *sharedCache[T]) onChange(T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sorted = nil
	for _, subscription := range s.subscriptions {
		subscription.signal()
	}
}

func (s *sharedCache[T]) onStatus(status Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, subscription := range s.subscriptions {
		subscription.err = nil
		if status.State == Forbidden && !subscription.Listed() {
			subscription.err = status.Err
		}
		subscription.signal()
	}
}

// Objects returns the objects by namespace and name, and whether they are current: under watch, and
// no older than the subscription. The slice and the objects are shared, and must not be changed.
func (s *Subscription[T]) Objects() (objects []T, current bool) {
	if s == nil {
		return nil, true
	}
	shared := s.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	current = s.Listed() && shared.cache.Status().State == Live
	if shared.sorted == nil {
		shared.sorted = slices.SortedFunc(shared.cache.All(), func(a, b T) int {
			return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
		})
	}
	return shared.sorted, current
}

// Forbidden returns the server's refusal, if this subscription has never been allowed a list.
// Later refusals pass, as when a restarted API server has yet to load its roles.
func (s *Subscription[T]) Forbidden() error {
	if s == nil {
		return nil
	}
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	return s.err
}

// Close ends the subscription. The last one stops the cache, and waits for that. Call it once.
func (s *Subscription[T]) Close() {
	if s != nil && s.leave() {
		s.shared.stop()
	}
}

func (s *Subscription[T]) leave() (last bool) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	shared := s.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.subscriptions = slices.DeleteFunc(shared.subscriptions, func(other *Subscription[T]) bool { return other == s })
	if len(shared.subscriptions) > 0 {
		return false
	}
	delete(s.pool.shared, shared.key)
	return true
}

// Listed reports whether a list has succeeded that began after the subscription did.
func (s *Subscription[T]) Listed() bool {
	if s == nil {
		return true
	}
	select {
	case <-s.listed:
		return true
	default:
		return false
	}
}

func (s *Subscription[T]) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
