package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// whys has five people diagnose one workload of 3,000 pods at once.
func (l *lab) whys(ctx context.Context) ([]row, error) {
	if err := l.adopt(ctx, "everything", 0, podSets...); err != nil {
		return nil, err
	}
	in, err := l.install(ctx, setup{namespaces: []string{hundred}})
	if err != nil {
		return nil, err
	}
	err = inParallel(ctx, 5, 5, func(ctx context.Context, i int) error {
		_, err := in.ask(ctx, i, "/kube why everything", "/3000")
		return err
	})
	if err != nil {
		return nil, err
	}
	peak, err := in.peak()
	return []row{under("Memory, five `why`s at once on 3,000 pods", peak, 100)}, err
}

// followed evicts pods that no kubelet ever stops, so that each change stays under watch.
func (l *lab) followed(ctx context.Context) ([]row, error) {
	const changes = 40
	if err := l.adopt(ctx, "large", 0, evicted); err != nil {
		return nil, err
	}
	in, err := l.install(ctx, setup{namespaces: []string{hundred}, quickCards: true})
	if err != nil {
		return nil, err
	}
	if err := inParallel(ctx, changes, 4, func(ctx context.Context, i int) error { return in.evict(ctx, i, evicted.podName(i)) }); err != nil {
		return nil, err
	}
	peak, err := l.takeOver(ctx, in, changes, regexp.MustCompile(`^WATCH .*/pods\?.*not-large`), 1)
	return []row{under("Memory, 40 changes under watch on one workload of 1,000 pods, and their takeover", peak, 100)}, err
}

// evict returns once the card shows that the bot has looked at the pods.
func (in *installation) evict(ctx context.Context, person int, pod string) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	seat := in.seat(person)
	if _, err := seat.Command(ctx, "/evict "+pod); err != nil {
		return err
	}
	if _, err := seat.WaitModal(ctx, "[Evict]"); err != nil {
		return err
	}
	if _, err := seat.Submit(ctx); err != nil {
		return err
	}
	_, err := seat.WaitMessage(ctx, pod, "terminating")
	return err
}

// timers arms many long timers on workloads that are ready, and then has them taken over.
func (l *lab) timers(ctx context.Context) ([]row, error) {
	const changes = 200
	in, err := l.install(ctx, setup{namespaces: []string{hundred}, quickCards: true})
	if err != nil {
		return nil, err
	}
	for i := range changes {
		name := fmt.Sprintf("timed-%03d", i)
		if err := l.adopt(ctx, name, 1, scaled); err != nil {
			return nil, err
		}
		if _, err := in.ask(ctx, i, "/scale deployment/"+name+" 100 for 3 days", name, "100/100 ready"); err != nil {
			return nil, err
		}
	}
	peak, err := l.takeOver(ctx, in, changes, regexp.MustCompile(`^WATCH .*/deployments\?.*timed-`), changes)
	if err != nil {
		return nil, err
	}
	unpaged := count(in.proxy.Requests(), func(line string) bool {
		return sandbox.ListRequest.MatchString(line) && !strings.Contains(line, "limit=")
	})
	most := in.proxy.MostLists()
	return []row{
		under("Memory, 200 finished `for 3 days` scales of 100 pods each, and their takeover", peak, 80),
		{
			"Lists in flight during that takeover", fmt.Sprintf("%d at most; %d unpaged", most, unpaged),
			"at most four; none", most <= 4 && unpaged == 0,
		},
	}, nil
}

// takeOver replaces the bot with a new process, which fills its caches and takes the records over at the same time. It waits
// for so many of the successor's watches, and returns the higher of the two peaks of memory.
func (l *lab) takeOver(ctx context.Context, in *installation, records int, watch *regexp.Regexp, watches int) (float64, error) {
	first, err := in.peak()
	if err != nil {
		return 0, err
	}
	if err := in.Stop(ctx); err != nil {
		return 0, err
	}
	if err := l.addProxy(in); err != nil {
		return 0, err
	}
	// Lists that took no time would never be seen to overlap.
	in.proxy.Inject(sandbox.Fault{Match: sandbox.ListRequest, Delay: 50 * time.Millisecond})
	if err := l.start(ctx, in); err != nil {
		return 0, err
	}
	err = until(ctx, "the successor to follow every record", func(context.Context) (bool, error) {
		return strings.Count(in.Log(), "took over a record") >= records && count(in.proxy.Requests(), watch.MatchString) >= watches, nil
	})
	if err != nil {
		return 0, err
	}
	second, err := in.peak()
	return max(first, second), err
}

func count(lines []string, matches func(string) bool) int {
	return len(slices.DeleteFunc(lines, func(line string) bool { return !matches(line) }))
}
