package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// volley has everyone scale a workload of their own, and returns the time until the last write.
func (l *lab) volley(ctx context.Context, scale scaler, workers int) (took time.Duration, lost int32, err error) {
	var missing atomic.Int32
	visible, began := make([]time.Time, people), time.Now()
	err = inParallel(ctx, people, workers, func(ctx context.Context, i int) (err error) {
		_, visible[i], err = l.writes.time(ctx, scale, i)
		if errors.Is(err, errLost) {
			missing.Add(1)
			return nil
		}
		return err
	})
	return slices.MaxFunc(visible, time.Time.Compare).Sub(began), missing.Load(), err
}

// botVolley uses a new bot each time, so that no volley pays for following the one before.
func (l *lab) botVolley(ctx context.Context, delay time.Duration) (took time.Duration, lost int32, acks samples, err error) {
	defer l.closeFrom(len(l.closers))
	in, err := l.install(ctx, setup{namespaces: []string{thousand}, proxied: delay > 0})
	if err != nil {
		return 0, 0, nil, err
	}
	if err := in.warm(ctx, people); err != nil {
		return 0, 0, nil, err
	}
	if delay > 0 {
		in.proxy.Inject(sandbox.Fault{Delay: delay})
	}
	time.Sleep(time.Second)
	took, lost, err = l.volley(ctx, in.scale, people)
	return took, lost, in.acks, err
}

func (l *lab) slowBurst(ctx context.Context) ([]row, error) {
	var lost int32
	var worst time.Duration
	for range 2 {
		_, missing, acks, err := l.botVolley(ctx, 5*time.Second)
		if err != nil {
			return nil, err
		}
		lost, worst = lost+missing, max(worst, acks.percentile(99))
	}
	return []row{{
		"Ack, p99, in a burst of 200, with every API call delayed by 5 s",
		fmt.Sprintf("%s; %d lost", ms(worst), lost), "under 50 ms; none lost", worst < 50*time.Millisecond && lost == 0,
	}}, nil
}

func (l *lab) burst(ctx context.Context) ([]row, error) {
	var bot samples
	for range 3 {
		took, lost, _, err := l.botVolley(ctx, 0)
		if err != nil || lost > 0 {
			return nil, fmt.Errorf("%d lost: %w", lost, errors.Join(err, errLost))
		}
		bot = append(bot, took)
	}
	// The first call fills kubectl's discovery cache.
	if _, _, err := l.writes.time(ctx, l.kubectl, 0); err != nil {
		return nil, err
	}
	kubectl, lost, err := l.volley(ctx, l.kubectl, 10)
	if err != nil || lost > 0 {
		return nil, fmt.Errorf("kubectl, %d lost: %w", lost, errors.Join(err, errLost))
	}
	faster := ratio(kubectl, bot.median())
	result := fmt.Sprintf("%.2f s against %.2f s: %.1f× faster", bot.median().Seconds(), kubectl.Seconds(), faster)
	return []row{{
		"That burst, healthy, until the last write, against kubectl with ten workers",
		result, "at least 4× faster", faster >= 4,
	}}, nil
}
