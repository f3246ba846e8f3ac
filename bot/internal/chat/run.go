package chat

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// stableAfter is the age from which a connection's end is not a failure to connect.
const stableAfter = 10 * time.Second

const surplusWarning = "Slack counts more connections than there are replicas, and each takes a share of the commands. " +
	"Either another process uses this Slack app (stop it, or give it an app of its own), " +
	"or Slack still counts a connection that was lost without a close"

// Run connects to Slack and passes every event to handler until ctx ends. It keeps
// trying for as long as Slack is unreachable, and fails only when a token or the
// API's address is wrong, with an error that says how to fix it.
//
// Either way it first stops taking envelopes, and then waits for work in flight,
// whose context ends 20 seconds after ctx does.
func (c *Client) Run(ctx context.Context, handler Handler) error {
	defer c.http.CloseIdleConnections()
	self, err := retryStep(ctx, c, c.newBackoff(), c.Identify)
	if err != nil || ctx.Err() != nil {
		return err
	}

	workCtx, cancelWork := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelWork()
	l := &link{client: c}
	d := c.newDispatcher(handler, self.UserID, l.send)
	l.deliver = func(from *socket, f frame) { d.dispatch(workCtx, from, f) }

	connected, disconnect := context.WithCancel(ctx)
	var spare sync.WaitGroup
	if c.cfg.Replicas != nil {
		spare.Go(func() { l.keepSpare(connected) })
	}
	err = l.maintain(connected)
	disconnect()
	spare.Wait()

	defer time.AfterFunc(c.timing.grace, cancelWork).Stop()
	l.closeAll()
	d.work.Wait()
	return err
}

// retryStep repeats a step of connecting until it works or a setting proves wrong.
// If ctx ends first, it returns the zero value and no error.
func retryStep[T any](ctx context.Context, c *Client, retry *backoff.Backoff, step func(context.Context) (T, error)) (T, error) {
	for live := ctx.Err() == nil; live; live = retry.Wait(ctx) == nil {
		result, err := step(ctx)
		if err == nil || misconfigured(err) {
			return result, err
		}
		if ctx.Err() == nil {
			c.log.Warn("cannot reach Slack; trying again", "error", err)
		}
	}
	var none T
	return none, nil
}

// link is the sockets of one Run: one, a second while it replaces the first, and a spare.
type link struct {
	client  *Client
	deliver func(*socket, frame)
	running sync.WaitGroup

	mu   sync.Mutex
	open []*socket // oldest first
}

// maintain keeps a socket open. Each new one is open before the last is closed.
func (l *link) maintain(ctx context.Context) error {
	c := l.client
	var previous *socket
	retry, endedEarly, recounting := c.newBackoff(), false, false
	for {
		current, err := retryStep(ctx, c, retry, c.dial)
		if current == nil {
			return err
		}
		opened := time.Now()
		own := l.adopt(current)
		if previous != nil {
			c.metrics.reconnects.Inc()
			l.retire(previous, current)
		}
		previous = current
		c.log.Info("connected to Slack", "connections", current.connections)

		// Slack gives its count only in a hello. A refresh or a rolling upgrade
		// raises it for a moment, so a surplus is confirmed by a later hello.
		var recount <-chan time.Time
		if explained := c.replicas() - 1 + own; current.connections > explained && recounting {
			c.log.Warn(surplusWarning, "connections", current.connections, "explained", explained)
		} else if current.connections > explained {
			recount = time.After(c.timing.recount)
		}
		recounting = false

		select {
		case <-ctx.Done():
			return nil
		case err := <-c.badToken:
			return err
		case <-recount:
			recounting = true
		case <-current.aging:
			// Slack's notice can come too late to open another socket in time.
		case reason := <-current.leaving:
			c.log.Info("Slack asked for a new connection", "reason", reason)
		case <-current.done:
		}
		// One early end is no pattern, so only the second in a row waits.
		early := time.Since(opened) < stableAfter
		if !early || !endedEarly {
			retry.Reset()
		} else if retry.Wait(ctx) != nil {
			return nil
		}
		endedEarly = early
	}
}

// adopt starts reading s, and returns how many sockets are now open.
func (l *link) adopt(s *socket) int {
	open := l.update(func() { l.open = append(l.open, s) })
	l.running.Go(s.keepAlive)
	l.running.Go(func() {
		err := s.read(func(f frame) { l.deliver(s, f) })
		left := l.update(func() { l.open = slices.DeleteFunc(l.open, func(o *socket) bool { return o == s }) })
		l.client.log.Info("a connection to Slack ended", "cause", l.client.describe("socket", err), "remaining", left)
	})
	return open
}

// update changes the set of open sockets, publishes its size and returns it.
func (l *link) update(change func()) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.client.sockets.Store(int32(len(l.open)))
	l.client.metrics.connected.Set(float64(min(len(l.open), 1)))
	return len(l.open)
}

func (l *link) snapshot() []*socket {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.open)
}

// retire gives Slack time to close a replaced socket, since only Slack knows when
// nothing is on its way. Any older one goes at once: an app may have only ten.
func (l *link) retire(replaced, current *socket) {
	for _, s := range l.snapshot() {
		if s != replaced && s != current && !s.spare {
			l.running.Go(s.close)
		}
	}
	l.running.Go(func() {
		if !replaced.endsWithin(l.client.timing.linger) {
			replaced.close()
		}
	})
}

// send writes an ack on the socket that brought its envelope, or failing that on another.
func (l *link) send(from *socket, ack []byte) error {
	err := from.write(ack)
	if err == nil {
		return nil
	}
	for _, s := range slices.Backward(l.snapshot()) {
		if s != from && s.write(ack) == nil {
			return nil
		}
	}
	return err
}

func (l *link) closeAll() {
	for _, s := range l.snapshot() {
		l.running.Go(s.close)
	}
	l.running.Wait()
}
