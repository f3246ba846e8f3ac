package listwatch

import "context"

// MaxLists is how many lists may be in flight to one cluster. It bounds the bot's peak of memory, and
// spares an API server that may be unwell when every cache lists at once.
const MaxLists = 4

// Limiter bounds the pages that are being fetched and trimmed. It serves waiters in their order of arrival. A nil one bounds nothing.
type Limiter struct {
	slots  chan struct{}
	parent *Limiter
}

// NewLimiter returns a limiter of [MaxLists] slots.
func NewLimiter() *Limiter { return &Limiter{slots: make(chan struct{}, MaxLists)} }

// Share returns a limiter that takes at most so many of l's slots, so that slow lists leave some for others.
func (l *Limiter) Share(slots int) *Limiter {
	return &Limiter{slots: make(chan struct{}, slots), parent: l}
}

func (l *Limiter) acquire(ctx context.Context) (release func(), err error) {
	if l == nil {
		return func() {}, nil
	}
	select {
	case l.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	releaseParent, err := l.parent.acquire(ctx)
	if err != nil {
		<-l.slots
		return nil, err
	}
	return func() { releaseParent(); <-l.slots }, nil
}
