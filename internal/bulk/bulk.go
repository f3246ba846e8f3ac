// Package bulk makes large reads take turns, so that the memory which reads hold does not grow with the number of people who ask.
//
// Nobody knows beforehand that a read will be large. So each starts at once and counts what it keeps, and only one that passes [Small]
// waits for a turn. It then has that turn until it ends.
package bulk

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	// Small is how many objects a read may keep without a turn.
	Small = 300
	// AtOnce is how many large reads go on at a time.
	AtOnce = 2
)

// Turns are given in order of arrival.
type Turns struct {
	// slots are for reads that fetch their objects, and copies for those that get another's. Were these to wait behind those, each list
	// that is shared would stay in memory meanwhile.
	slots, copies chan struct{}
	// flights has a *flight for each key of [Share] that is being read.
	flights sync.Map
}

// NewTurns returns [AtOnce] turns.
func NewTurns() *Turns {
	return &Turns{slots: make(chan struct{}, AtOnce), copies: make(chan struct{}, 1)}
}

type readKey struct{}

type read struct {
	turns *Turns
	kept  atomic.Int64
	// mu is held while the read waits, so that all of its goroutines wait for one turn.
	mu sync.Mutex
	// turn is the channel in which the read has a slot, if any.
	turn  chan struct{}
	ended bool
}

// Begin returns the context of one read. Call end once what the read has kept is no longer needed.
func (t *Turns) Begin(ctx context.Context) (_ context.Context, end func()) {
	r := &read{turns: t}
	return context.WithValue(ctx, readKey{}, r), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.turn != nil {
			<-r.turn
		}
		r.turn, r.ended = nil, true
	}
}

// Keep counts so many more objects towards the read of ctx, and waits for a turn if that makes it large. It fails only if ctx ends first.
// Outside a read, as for a change or a cache, it never waits.
func Keep(ctx context.Context, objects int) error {
	r, ok := ctx.Value(readKey{}).(*read)
	if !ok {
		return nil
	}
	return r.keep(ctx, objects, r.turns.slots)
}

func (r *read) keep(ctx context.Context, objects int, slots chan struct{}) error {
	if r.kept.Add(int64(objects)) < Small {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != nil || r.ended {
		return nil
	}
	select {
	case slots <- struct{}{}:
		r.turn = slots
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
