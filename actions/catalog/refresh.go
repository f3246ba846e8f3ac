package catalog

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"golang.org/x/sync/errgroup"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/internal/bulk"
)

// These bound what one listing reads from the cluster, and how long it waits for that.
const (
	refreshTimeout    = 2 * time.Second
	refreshNamespaces = 20
	refreshPods       = 1000
	refreshLooks      = 20
	refreshSyncers    = 20
	parallelRefreshes = 4
	// fresh is how long a reading serves the listings that follow it.
	fresh = 2 * time.Second
)

// Gaps are the checks that the verdicts of a listing lack.
type Gaps struct {
	// Use stands for CPU use and resizes, and Syncs for what Argo CD and Flux say.
	Use, Syncs bool
	// PastPods stands for Services, volumes and the conditions of operators' objects.
	PastPods bool
}

// Survey is [Catalog.List] for a person who wants to know how things are. It first reads what no watch shows: CPU use, resizes and Flux's
// syncs. It also takes the looks that are due. A listing that is too large for that goes by the watches and the looks alone.
func (c *Catalog) Survey(ctx context.Context, q Query) ([]Entry, Gaps) {
	// A Job or a CronJob that is not listed may be after its look.
	wide := q
	if len(q.Kinds) == 0 {
		wide.Kinds, wide.Custom = slices.Concat(actions.Kinds(actions.KeepsPods), actions.Kinds(actions.RunsToEnd)), true
	}
	const entriesToAPod = 4
	_ = bulk.Keep(ctx, c.count(wide)/entriesToAPod) // Once ctx has ended, the rest is quick.
	gaps := c.refresh(ctx, c.List(wide))
	return c.List(q), gaps
}

// count returns at most how many entries [Catalog.List] would, without making them.
func (c *Catalog) count(q Query) (matches int) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := newMatcher(q)
	c.best(m, 1, func(r *record) (int, bool) {
		if _, ok := m.match(r.key); ok && m.sees(r) {
			matches++
		}
		return 0, false
	})
	return matches
}

func (c *Catalog) refresh(ctx context.Context, entries []Entry) Gaps {
	if c.options.IsAway() || !slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Verdict.Code != health.Away }) {
		return Gaps{}
	}
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	namespaces, syncers, pods := c.surveyListing(entries)
	var useGap, syncGap, pastPodsGap atomic.Bool
	if len(namespaces) > refreshNamespaces || pods > refreshPods {
		useGap.Store(true)
		pastPodsGap.Store(true)
		namespaces = nil
	}
	if len(syncers) > refreshSyncers {
		syncGap.Store(true)
		syncers = nil
	}
	var reads sync.WaitGroup
	reads.Go(func() {
		inParallel(syncers, func(syncer unique.Handle[owners.Syncer]) {
			syncGap.CompareAndSwap(false, c.readSync(ctx, syncer) != nil)
		})
	})
	if namespaces != nil {
		reads.Go(func() { c.takeLooks(ctx, entries) })
		reads.Go(func() {
			inParallel(namespaces, func(namespace string) { pastPodsGap.CompareAndSwap(false, c.lookPastPods(ctx, namespace) != nil) })
		})
		inParallel(namespaces, func(namespace string) { useGap.CompareAndSwap(false, c.refreshNamespace(ctx, namespace) != nil) })
	}
	reads.Wait()
	if namespaces != nil {
		c.takeLooks(ctx, entries) // The sweeps may have found more to look at.
	}
	return Gaps{Use: useGap.Load(), Syncs: syncGap.Load(), PastPods: pastPodsGap.Load()}
}

// surveyListing returns the namespaces in which the entries run pods, the syncers that have to be read, and the number of pods.
func (c *Catalog) surveyListing(entries []Entry) (namespaces []string, syncers []unique.Handle[owners.Syncer], pods int) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, entry := range entries {
		r := c.lookUp(entry.Target)
		if r == nil {
			continue
		}
		if r.hasPods() && r.replicas > 0 && !r.ended || r.schedule != nil {
			pods += int(r.replicas)
			if len(namespaces) <= refreshNamespaces && !slices.Contains(namespaces, r.namespace) {
				namespaces = append(namespaces, r.namespace)
			}
		}
		if len(syncers) <= refreshSyncers && c.needsReading(r.syncer) && !slices.Contains(syncers, r.syncer) {
			syncers = append(syncers, r.syncer)
		}
	}
	// A sweep reads the whole namespace, however few of its workloads are listed.
	if len(namespaces) > 0 && len(namespaces) <= refreshNamespaces && pods <= refreshPods {
		pods = 0
		for _, namesakes := range c.byName {
			for _, r := range namesakes {
				if r.hasPods() && !r.ended && slices.Contains(namespaces, r.namespace) {
					pods += int(r.replicas)
				}
			}
		}
	}
	return namespaces, syncers, pods
}

// refreshNamespace sweeps it, unless another listing just has.
func (c *Catalog) refreshNamespace(ctx context.Context, namespace string) error {
	c.mu.Lock()
	s := c.sweepOf(namespace)
	c.mu.Unlock()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c.mu.RLock()
	age := time.Since(s.withUse)
	c.mu.RUnlock()
	if age < fresh {
		return nil
	}
	return c.sweep(ctx, namespace, true)
}

// takeLooks looks at those of the entries, and of their runs, that are followed and have no fresh verdict. The oldest come first.
func (c *Catalog) takeLooks(ctx context.Context, entries []Entry) {
	var due []actions.Target
	c.mu.RLock()
	for _, entry := range entries {
		for _, r := range append(slices.Clone(c.controlled[entry.Target.UID]), c.lookUp(entry.Target)) {
			if r == nil {
				continue
			}
			if l := c.looks[r.uid]; l != nil && (time.Since(l.began) > fresh || l.changed.After(l.began)) {
				due = append(due, c.targetOf(r))
			}
		}
	}
	slices.SortFunc(due, func(a, b actions.Target) int { return c.looks[a.UID].began.Compare(c.looks[b.UID].began) })
	c.mu.RUnlock()
	inParallel(due[:min(len(due), refreshLooks)], func(target actions.Target) { c.lookAt(ctx, target) })
}

func inParallel[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(parallelRefreshes)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // None returns an error.
}
