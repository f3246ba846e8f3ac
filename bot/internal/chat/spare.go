package chat

import (
	"context"
	"time"
)

// keepSpare opens a second socket while this replica is alone. Slack may stop using a socket the
// moment that it asks for a new one, and drops commands while it has none. Replicas cover for each
// other and keep no spare, since an app may have only ten sockets.
func (l *link) keepSpare(ctx context.Context) {
	c := l.client
	for sleep(ctx, c.timing.spare) {
		if c.replicas() > 1 || !c.Connected() {
			continue
		}
		before := len(l.snapshot())
		s, err := c.dial(ctx)
		if err != nil {
			continue // maintain meets the same error, and reports it
		}
		s.spare = true
		// While the cluster is away every replica seems alone, so Slack's count has the last word.
		alone := s.connections <= max(before+1, l.adopt(s))
		for needed := alone; needed; {
			needed = s.lasts(ctx, c.timing.spare) && c.replicas() == 1
		}
		if ctx.Err() != nil {
			return // Run closes all sockets together
		}
		s.close()
		if !alone {
			sleep(ctx, c.timing.recount)
		}
	}
}

// lasts waits for d, and reports false as soon as the socket is on its way out or ctx ends.
func (s *socket) lasts(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.aging:
	case <-s.leaving:
	case <-s.done:
	case <-ctx.Done():
	}
	return false
}
