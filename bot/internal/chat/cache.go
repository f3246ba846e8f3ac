package chat

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// cache remembers successful lookups for a while. It never refreshes by itself.
type cache[V any] struct {
	entries *lru.Cache[string, cached[V]]
	flights singleflight.Group
}

type cached[V any] struct {
	value   V
	fetched time.Time
}

func newCache[V any]() *cache[V] { return &cache[V]{entries: newLRU[cached[V]]()} }

// get returns a value no older than maxAge. Callers that miss together share one
// fetch, which outlives any that give up: their next try then finds the answer.
func (c *cache[V]) get(ctx context.Context, key string, maxAge time.Duration, fetch func(context.Context) (V, error)) (V, error) {
	if value, ok := c.fresh(key, maxAge); ok {
		return value, nil
	}
	flight := c.flights.DoChan(key, func() (any, error) {
		if value, ok := c.fresh(key, maxAge); ok {
			return value, nil // another flight landed since the check above
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		value, err := fetch(ctx)
		if err == nil {
			c.entries.Add(key, cached[V]{value, time.Now()})
		}
		return value, err
	})
	var none V
	select {
	case result := <-flight:
		if result.Err != nil {
			return none, result.Err
		}
		return result.Val.(V), nil
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (c *cache[V]) fresh(key string, maxAge time.Duration) (V, bool) {
	entry, ok := c.entries.Get(key)
	return entry.value, ok && time.Since(entry.fetched) < maxAge
}

func (c *cache[V]) forget(key string) { c.entries.Remove(key) }
