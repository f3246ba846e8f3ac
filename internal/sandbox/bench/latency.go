package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const (
	rounds, warmUps = 100, 5
	// breather lets a contender finish what it does after the write, so that the next does not pay for it.
	breather = 60 * time.Millisecond
)

// latency times one command at a time. Every round has each contender once, in a shuffled order.
func (l *lab) latency(ctx context.Context) ([]row, error) {
	var scalers []scaler
	var bare scaler
	for i, size := range []struct {
		namespaces []string
		records    int
	}{{[]string{thousand}, 200}, {[]string{thousand, nineThousand}, 200}, {[]string{thousand}, 2000}} {
		in, err := l.install(ctx, setup{namespaces: size.namespaces})
		if err != nil {
			return nil, err
		}
		defer in.Kill()
		if err := l.seedJournal(ctx, in, i, size.records); err != nil {
			return nil, err
		}
		client, err := unthrottled(in.site.Config)
		if err != nil {
			return nil, err
		}
		scalers, bare = append(scalers, in.scale), floor(client)
	}
	scalers = append(scalers, bare, l.kubectl)

	times, order := make([]samples, len(scalers)), rand.New(rand.NewPCG(1, 2))
	for round := range warmUps + rounds {
		for _, i := range order.Perm(len(scalers)) {
			began, visible, err := l.writes.time(ctx, scalers[i], i)
			if err != nil {
				return nil, err
			}
			if round >= warmUps {
				times[i] = append(times[i], visible.Sub(began))
			}
			time.Sleep(breather)
		}
	}
	bot, wide, deep, least, kubectl := times[0].median(), times[1].median(), times[2].median(), times[3].median(), times[4].median()
	return []row{
		{
			"`/scale` to write visible, median, against the floor",
			fmt.Sprintf("%s against %s: %.2f×", ms(bot), ms(least), ratio(bot, least)), "at most 2×", ratio(bot, least) <= 2,
		},
		{
			"The same, against kubectl",
			fmt.Sprintf("%s against %s: %.1f× faster", ms(bot), ms(kubectl), ratio(kubectl, bot)), "at least 6× faster", ratio(kubectl, bot) >= 6,
		},
		{"From 1,000 to 10,000 workloads", fmt.Sprintf("%s: %.2f×", ms(wide), ratio(wide, bot)), "within 1.25×", ratio(wide, bot) <= 1.25},
		{"From 200 to 2,000 journal records", fmt.Sprintf("%s: %.2f×", ms(deep), ratio(deep, bot)), "within 1.25×", ratio(deep, bot) <= 1.25},
	}, nil
}

// seedJournal has the bot make one record, and stores finished copies of it.
func (l *lab) seedJournal(ctx context.Context, in *installation, target, count int) error {
	if _, _, err := l.writes.time(ctx, in.scale, target); err != nil {
		return err
	}
	configMaps := l.admin.CoreV1().ConfigMaps(in.state)
	stored, err := configMaps.List(ctx, metav1.ListOptions{LabelSelector: "deckhand.dev/record"})
	if err != nil || len(stored.Items) != 1 {
		return fmt.Errorf("find the one record to copy: %w", err)
	}
	first := stored.Items[0]
	err = inParallel(ctx, count-1, 8, func(ctx context.Context, i int) error {
		id, record := fmt.Sprintf("%020x", i), first.DeepCopy()
		record.ObjectMeta = metav1.ObjectMeta{Name: "deckhand-" + id, Labels: first.Labels}
		edits := strings.NewReplacer(strings.TrimPrefix(first.Name, "deckhand-"), id, `"owner":`, `"closed":true,"owner":`)
		record.Data["record.json"] = edits.Replace(first.Data["record.json"])
		_, err := configMaps.Create(ctx, record, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	// The bot's own count shows that it has read them all.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for seat := in.slack.As(personID(target), slack.Ops); ; time.Sleep(breather) {
		if _, err := seat.Command(ctx, "/kube history"); err != nil {
			return fmt.Errorf("wait for the bot to count %d records: %w", count, err)
		}
		if _, found := seat.Find(fmt.Sprint(count, " changes on record")); found {
			return nil
		}
	}
}

// typeAhead times keystrokes in the picker, from the envelope to the ack that holds the options.
func (l *lab) typeAhead(ctx context.Context) ([]row, error) {
	in, err := l.install(ctx, setup{namespaces: []string{thousand, nineThousand}})
	if err != nil {
		return nil, err
	}
	defer in.Kill()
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
