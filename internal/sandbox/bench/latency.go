package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const (
	warmUps = 5
	// breather lets a contender finish what it does after the write, so that the next does not pay for it.
	breather = 60 * time.Millisecond
)

// race returns each contender's median. Every round has each of them once, in a shuffled order, one at a time.
func (l *lab) race(ctx context.Context, rounds int, contenders ...scaler) ([]time.Duration, error) {
	times, order := make([]samples, len(contenders)), rand.New(rand.NewPCG(1, 2))
	for round := range warmUps + rounds {
		for _, i := range order.Perm(len(contenders)) {
			began, visible, err := l.writes.time(ctx, contenders[i], i)
			if err != nil {
				return nil, err
			}
			if round >= warmUps {
				times[i] = append(times[i], visible.Sub(began))
			}
			time.Sleep(breather)
		}
	}
	var medians []time.Duration
	for _, each := range times {
		medians = append(medians, each.median())
	}
	return medians, nil
}

func (l *lab) latency(ctx context.Context) ([]row, error) {
	var bots []scaler
	var bare scaler
	for i, size := range []struct {
		namespaces []string
		records    int
	}{{[]string{thousand}, 200}, {[]string{thousand, nineThousand}, 200}, {[]string{thousand}, 2000}} {
		in, err := l.install(ctx, setup{namespaces: size.namespaces})
		if err != nil {
			return nil, err
		}
		if err := l.seedScales(ctx, in, i, size.records); err != nil {
			return nil, err
		}
		client, err := unthrottled(in.site.Config)
		if err != nil {
			return nil, err
		}
		bots, bare = append(bots, in.scale), floor(client)
	}
	medians, err := l.race(ctx, 60, append(bots, bare, l.kubectl)...)
	if err != nil {
		return nil, err
	}
	bot, wide, deep, least, kubectl := medians[0], medians[1], medians[2], medians[3], medians[4]
	faster := ratio(kubectl, bot)
	return []row{
		within("`/scale` to write visible, median, against the floor", bot, least, 1.75),
		{"The same, against kubectl", fmt.Sprintf("%s: %.1f× faster", ms(kubectl), faster), "at least 3× faster", faster >= 3},
		within("With 10,000 workloads, against 1,000", wide, bot, 1.25),
		within("With 2,000 records, against 200", deep, bot, 1.25),
	}, nil
}

// remote finds how many calls a command makes in a row, from what a delay on each call adds to it.
func (l *lab) remote(ctx context.Context) ([]row, error) {
	const delay = 40 * time.Millisecond
	var bots []scaler
	for _, added := range []time.Duration{0, delay} {
		in, err := l.install(ctx, setup{namespaces: []string{thousand}, proxied: true})
		if err != nil {
			return nil, err
		}
		in.proxy.Inject(sandbox.Fault{Delay: added})
		bots = append(bots, in.scale)
	}
	medians, err := l.race(ctx, 15, bots...)
	if err != nil {
		return nil, err
	}
	near, far := medians[0], medians[1]
	calls := math.Round(ratio(far-near, delay))
	result := fmt.Sprintf("%s more: %.0f calls in a row", ms(far-near), calls)
	return []row{{"`/scale` with 40 ms added to each API call", result, "at most three", calls <= 3}}, nil
}

// typeAhead times keystrokes in the picker, from the envelope to the ack that holds the options.
func (l *lab) typeAhead(ctx context.Context) ([]row, error) {
	in, err := l.install(ctx, setup{namespaces: []string{thousand, nineThousand}})
	if err != nil {
		return nil, err
	}
	times, err := in.typeNames(ctx, 1000)
	if err != nil {
		return nil, err
	}
	worst := times.percentile(99)
	return []row{{"Type-ahead over 10,000 workloads, p99", ms(worst), "under 20 ms", worst < 20*time.Millisecond}}, nil
}

// typeNames types names letter by letter, from the empty menu on.
func (in *installation) typeNames(ctx context.Context, keystrokes int) (samples, error) {
	seat := in.slack.As(personID(0), slack.Ops)
	if _, err := seat.Command(ctx, "/scale"); err != nil {
		return nil, err
	}
	picker, err := seat.WaitMessage(ctx, "which one")
	if err != nil {
		return nil, err
	}
	var times samples
	for i := 0; len(times) < keystrokes; i++ {
		name := workloadName(thousand, i*37%1000)
		for typed := range len(name) + 1 {
			options, delivery, err := seat.TypeAhead(ctx, picker, "", name[:typed])
			if err != nil || len(options) == 0 {
				return nil, fmt.Errorf("no options for %q: %w", name[:typed], err)
			}
			times = append(times, delivery.Latency)
		}
	}
	return times, nil
}
