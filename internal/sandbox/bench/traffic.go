package main

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

var (
	// background is what a bot sends whatever it is asked.
	background = regexp.MustCompile(`^WATCH |/leases`)
	// bookkeeping is a write that changes nothing of the user's.
	bookkeeping = regexp.MustCompile(`dryRun|/configmaps|/events|reviews`)
)

// traffic counts what one contender asks of the API server.
type traffic struct {
	mu    sync.Mutex
	calls []call
}

// call is a request that has been answered.
type call struct {
	line  string
	bytes int64
	at    time.Time
}

func countCalls(proxy *sandbox.Proxy) *traffic {
	t := new(traffic)
	proxy.OnAnswer(func(line string, bytes int64) {
		if !background.MatchString(line) {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.calls = append(t.calls, call{line, bytes, time.Now()})
		}
	})
	return t
}

// between returns the calls that were answered in a span of time.
func (t *traffic) between(from, to time.Time) (calls []call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, each := range t.calls {
		if !each.at.Before(from) && !each.at.After(to) {
			calls = append(calls, each)
		}
	}
	return calls
}

// written returns when so many writes had been answered, counting from a time.
func (t *traffic) written(from time.Time, writes int) (time.Time, bool) {
	for _, each := range t.between(from, time.Now()) {
		if !strings.HasPrefix(each.line, "GET ") && !bookkeeping.MatchString(each.line) {
			if writes--; writes == 0 {
				return each.at, true
			}
		}
	}
	return time.Time{}, false
}

// awaitQuiet returns once what an earlier command began has died down.
func (t *traffic) awaitQuiet(ctx context.Context, quiet time.Duration) error {
	return until(ctx, "the bot to fall quiet", func(context.Context) (bool, error) {
		return len(t.between(time.Now().Add(-quiet), time.Now())) == 0, nil
	})
}
