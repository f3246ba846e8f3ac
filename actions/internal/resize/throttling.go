package resize

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const (
	// throttlingBaseline is the window before the resize.
	throttlingBaseline = 5 * time.Minute
	// The share after the resize is read at firstThrottlingLook, and again each time that the window
	// has doubled: how soon there are two samples depends on the scrape interval.
	firstThrottlingLook = 15 * time.Second
	lastThrottlingLook  = 2 * time.Minute
	// throttlingTimeout bounds one query.
	throttlingTimeout = 5 * time.Second
	// noticeableThrottling is the least share that a higher limit could be expected to help with.
	noticeableThrottling = 0.05
	// helpedThrottling is the most that may be left of that share for the limit to have helped.
	helpedThrottling = 0.8
)

// throttlingGauge compares CPU throttling before and after a resize. It works beside the follower,
// which never waits for it. A nil gauge has nothing to say.
type throttlingGauge struct {
	// measure starts the queries, the first time that it is called.
	measure func()
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	note  string
	final bool
}

func gaugeThrottling(ctx context.Context, c *kube.Client, r actions.Resize, watch actions.Watch) *throttlingGauge {
	if c.Options.Throttling == nil || r.Back || highest(r, corev1.ResourceCPU) == nil {
		return nil
	}
	g := &throttlingGauge{}
	ctx, g.cancel = context.WithCancel(ctx)
	share := func(end time.Time, window time.Duration) (float64, error) {
		ctx, cancel := context.WithTimeout(ctx, throttlingTimeout)
		defer cancel()
		return c.Options.Throttling(ctx, watch.Plan.Change.Target.Namespace, namesOfParts(r.Each), r.Container, end, window)
	}
	g.measure = sync.OnceFunc(func() {
		applied := time.Now()
		g.running.Go(func() {
			defer g.update(func() { g.final = true })
			written := watch.Receipt.At
			if written.IsZero() {
				// After a lost answer, nobody knows where "before" ends.
				return
			}
			before, err := share(written, throttlingBaseline)
			if err != nil {
				return
			}
			for window := firstThrottlingLook; window <= lastThrottlingLook && kube.Sleep(ctx, time.Until(applied.Add(window))); window *= 2 {
				if after, err := share(applied.Add(window), window); err == nil {
					g.update(func() { g.note = describeThrottling(r, before, after) })
				}
			}
		})
	})
	return g
}

func (g *throttlingGauge) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// read starts the measuring, and returns the note so far. Call it once the resize is applied. Final means that the note will not change
// again.
func (g *throttlingGauge) read() (note string, final bool) {
	if g == nil {
		return "", true
	}
	g.measure()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.note, g.final
}

// extend returns an [actions.Watch.Linger] that leaves time for the queries, however late the verdict comes.
func (g *throttlingGauge) extend(watch actions.Watch) time.Time {
	if g == nil {
		return watch.Linger
	}
	verdict := slices.MaxFunc([]time.Time{watch.Deadline, time.Now()}, time.Time.Compare)
	return slices.MaxFunc([]time.Time{watch.Linger, verdict.Add(lastThrottlingLook + 2*throttlingTimeout)}, time.Time.Compare)
}

func (g *throttlingGauge) stop() {
	if g != nil {
		g.cancel()
		g.running.Wait()
	}
}

func describeThrottling(r actions.Resize, before, after float64) string {
	note := fmt.Sprintf("Throttled CPU periods: %.0f%% before, %.0f%% after.", 100*before, 100*after)
	limit := sizes.Limit(corev1.ResourceCPU)
	raised := slices.ContainsFunc(r.Each, func(part actions.PodResize) bool { return limit.Rises(part.From, part.To) })
	changed := slices.ContainsFunc(r.Each, func(part actions.PodResize) bool { return limit.In(part.To) != nil })
	persists := before >= noticeableThrottling && after > helpedThrottling*before
	switch {
	case raised && persists:
		return note + " The higher limit did not help."
	case raised && before < noticeableThrottling:
		return note + " The old limit was hardly holding it back."
	case !changed && persists:
		return note + " Throttling comes from the limit, which did not change."
	}
	return note
}
