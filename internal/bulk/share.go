package bulk

import (
	"context"
	"slices"
)

// flight is a list that is being read, for everyone who wants it meanwhile.
type flight struct {
	done chan struct{}
	// objects is nil if it failed.
	objects any
}

// Share returns what list does, unless another read is getting a list of the same key right now: then it waits for a copy of that one. In
// an incident, many people ask the same thing at once. The copies are shallow, so nothing that the objects point to may be changed.
//
// The key must be comparable, and of a type that is the caller's own. Outside a read, nothing is shared.
func Share[T any](ctx context.Context, key any, list func() ([]T, error)) ([]T, error) {
	r, ok := ctx.Value(readKey{}).(*read)
	// A read that has a turn must not wait for one that may be waiting for that turn.
	if !ok || r.kept.Load() >= Small {
		return list()
	}
	own := &flight{done: make(chan struct{})}
	if other, found := r.turns.flights.LoadOrStore(key, own); found {
		return join(ctx, r, other.(*flight), list)
	}
	defer close(own.done)
	defer r.turns.flights.Delete(key)
	objects, err := list()
	if err == nil {
		own.objects = objects
	}
	return slices.Clone(objects), err
}

func join[T any](ctx context.Context, r *read, other *flight, list func() ([]T, error)) ([]T, error) {
	select {
	case <-other.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	objects, ok := other.objects.([]T)
	if !ok {
		return list() // The other read may only have run out of time.
	}
	if err := r.keep(ctx, len(objects), r.turns.copies); err != nil {
		return nil, err
	}
	return slices.Clone(objects), nil
}
