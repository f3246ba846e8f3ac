package chat

import (
	"maps"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// remembered bounds each table that is keyed by a person, channel or event.
const remembered = 10_000

func newLRU[V any]() *lru.Cache[string, V] {
	table, _ := lru.New[string, V](remembered) // fails only for a size below 1
	return table
}

// share is this replica's part of a budget that Slack sets for the whole app.
func (c *Client) share(perMinute float64, burst, among int) (rate.Limit, int) {
	part := c.cfg.RateMultiplier / float64(among)
	return rate.Limit(perMinute * part / 60), scaled(burst, part)
}

// limiters gives each key a token bucket of its own.
type limiters struct {
	limit rate.Limit
	burst int
	byKey *lru.Cache[string, *rate.Limiter]
}

func newLimiters(perMinute float64, burst int) *limiters {
	return &limiters{limit: rate.Limit(perMinute / 60), burst: burst, byKey: newLRU[*rate.Limiter]()}
}

func (l *limiters) of(key string) *rate.Limiter {
	if limiter, ok := l.byKey.Get(key); ok {
		return limiter
	}
	fresh := rate.NewLimiter(l.limit, l.burst)
	if raced, ok, _ := l.byKey.PeekOrAdd(key, fresh); ok {
		return raced
	}
	return fresh
}

// pauses shares each Retry-After among all callers of the limit that it concerns.
type pauses struct {
	mu    sync.Mutex
	until map[string]time.Time
}

func (p *pauses) extend(limit string, by time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.until == nil {
		p.until = map[string]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(p.until, func(_ string, end time.Time) bool { return end.Before(now) })
	if end := now.Add(by); end.After(p.until[limit]) {
		p.until[limit] = end
	}
}

func (p *pauses) remaining(limit string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(0, time.Until(p.until[limit]))
}
