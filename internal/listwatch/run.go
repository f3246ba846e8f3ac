package listwatch

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// RefusalGrace is how long a refusal may be the API server's own fault: one that has just started forbids everything.
const RefusalGrace = 10 * time.Second

const (
	firstRetry   = 100 * time.Millisecond
	longestRetry = 3 * time.Second
	// longestForbiddenRetry is longer, as it takes a person to grant a right.
	longestForbiddenRetry = 30 * time.Second

	// watchTimeout is the least time after which a watch is renewed.
	watchTimeout = 5 * time.Minute
	// steadyWatch is how long a watch must last for its end not to count as a failure.
	steadyWatch = time.Second
)

var (
	errQuiet        = errors.New("nothing has changed for a while")
	errResync       = errors.New("a reader asked for a fresh list")
	errWatchDropped = errors.New("the watch ended as soon as it began")
)

// Run keeps the cache current until ctx ends, and retries every failure. Call it once.
func (c *Cache[T]) Run(ctx context.Context) {
	for pace := newPace(); ctx.Err() == nil; {
		if version, retry := c.tryList(ctx, pace); retry != nil {
			c.pause(ctx, retry)
		} else {
			c.follow(ctx, version, pace.retry, 0)
		}
	}
}

// pace spaces out one cache's tries.
type pace struct {
	retry, forbiddenRetry *backoff.Backoff
	lastAway              time.Time
}

func newPace() *pace {
	return &pace{retry: backoff.New(firstRetry, longestRetry), forbiddenRetry: backoff.New(firstRetry, longestForbiddenRetry)}
}

// tryList returns the version from which to watch or, if the list fails, what to wait for before the next. A refusal that ends an
// outage counts as part of it.
func (c *Cache[T]) tryList(ctx context.Context, pace *pace) (version string, retry *backoff.Backoff) {
	version, err := c.relist(ctx)
	refused := apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
	if err != nil && !refused {
		pace.lastAway = time.Now()
	}
	switch {
	case ctx.Err() != nil:
		return "", pace.retry
	case refused && time.Since(pace.lastAway) > RefusalGrace:
		if c.options.ForgetWhenForbidden {
			c.replace(nil)
		}
		c.setState(Forbidden, err)
		return "", pace.forbiddenRetry
	case err != nil:
		c.markStale(err)
		retry = pace.retry
	}
	pace.forbiddenRetry.Reset()
	return version, retry
}

// follow watches from version, and returns when it is time to list again. Unless quiet is zero, it also returns once nothing has changed
// for that long, with the version to go on from.
func (c *Cache[T]) follow(ctx context.Context, version string, retry *backoff.Backoff, quiet time.Duration) (_ string, isQuiet bool) {
	var err error
	for err == nil {
		began := time.Now()
		version, err = c.watch(ctx, version, quiet)
		if time.Since(began) >= steadyWatch {
			retry.Reset()
		} else if err == nil {
			err = errWatchDropped
		}
	}
	if errors.Is(err, errResync) || errors.Is(err, errQuiet) {
		return version, errors.Is(err, errQuiet)
	}
	// The cache stays Live through the pause, so a role that may list and not watch makes do with the lists.
	c.pause(ctx, retry)
	if ctx.Err() == nil {
		c.markStale(nil)
	}
	return "", false
}

// watch applies events until the server ends the watch, and returns the version to resume from.
func (c *Cache[T]) watch(ctx context.Context, version string, quiet time.Duration) (string, error) {
	timeout := wait.Jitter(watchTimeout, 1)
	// The server's own timeout never arrives over a connection that has died silently.
	ctx, cancel := context.WithTimeout(ctx, timeout+pageTimeout)
	defer cancel()
	stream, err := c.source.watchFrom(ctx, version, timeout, true)
	if err != nil {
		return "", err
	}
	defer stream.Stop()
	var isQuiet <-chan time.Time
	noteChange := func() {
		if quiet > 0 {
			isQuiet = time.After(quiet)
		}
	}
	noteChange()
	for {
		select {
		case <-isQuiet:
			return version, errQuiet
		case <-ctx.Done():
			return "", ctx.Err()
		case <-c.wake:
			return "", errResync
		case event, open := <-stream.ResultChan():
			if !open {
				return version, nil
			}
			object, ok := event.Object.(metav1.Object)
			if event.Type == watch.Error || !ok {
				return "", apierrors.FromObject(event.Object)
			}
			version = object.GetResourceVersion()
			switch event.Type {
			case watch.Added, watch.Modified:
				c.put(object)
				noteChange()
			case watch.Deleted:
				c.remove(object)
				noteChange()
			}
		}
	}
}

// markStale turns a Live cache Stale. One that is Pending or Forbidden stays so.
func (c *Cache[T]) markStale(err error) {
	state := c.status.State
	if state == Live {
		state = Stale
	}
	c.setState(state, err)
}

func (c *Cache[T]) pause(ctx context.Context, retry *backoff.Backoff) {
	select {
	case <-time.After(retry.Next()):
	case <-c.wake:
	case <-ctx.Done():
	}
}
