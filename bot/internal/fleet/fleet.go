// Package fleet has the bot's clusters, each with its own client, catalog, journal, leases, gate and engine. They share nothing that
// one of them could block, so a sick cluster costs only itself.
package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// overdueAfter is how long after its deadline a timed change that is still in force counts as overdue.
const overdueAfter = time.Minute

// Fleet is fixed once it is made.
type Fleet struct {
	shared   Shared
	names    []string
	clusters []*Cluster
	// sites has every cluster in which Argo CD may run, also those that are joined for that alone.
	sites []*kube.Client
}

// New wires the clusters, of which the first is the bot's home. It does no I/O.
func New(specs []Spec, shared Shared) (*Fleet, error) {
	f := &Fleet{shared: shared}
	var served []Spec
	for _, spec := range specs {
		if !spec.ArgoCDOnly {
			served, f.names = append(served, spec), append(f.names, spec.Name)
		} else if err := f.joinForArgoCD(spec); err != nil {
			return nil, err
		}
	}
	for _, spec := range served {
		cluster, err := newCluster(f, spec, shared)
		if err != nil {
			return nil, err
		}
		f.clusters, f.sites = append(f.clusters, cluster), append(f.sites, cluster.Kube)
	}
	return f, nil
}

// Run runs every cluster until ctx ends, and returns once each has handed over its records.
func (f *Fleet) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, cluster := range f.clusters {
		group.Go(func() { cluster.run(ctx) })
		group.Go(func() { f.watchCredentials(ctx, cluster) })
		group.Go(func() { f.noteInForce(ctx, cluster) })
	}
	group.Wait()
}

// Home returns the cluster that the bot's own settings describe.
func (f *Fleet) Home() *Cluster { return f.clusters[0] }

// All returns every cluster, home first. Callers must not change the slice.
func (f *Fleet) All() []*Cluster { return f.clusters }

// Several reports whether there is more than the home cluster.
func (f *Fleet) Several() bool { return len(f.names) > 1 }

// Scene draws for everyone, with every button that is switched on: each tap is authorized when it comes. With no cluster, it names none.
func (f *Fleet) Scene(cluster *Cluster) view.Scene {
	scene := view.Scene{
		Home: f.names[0], Several: f.Several(), Prefix: f.shared.CommandPrefix, Links: f.shared.Links, Now: f.shared.Clock.Now(),
	}
	if cluster == nil && !f.Several() {
		cluster = f.Home()
	}
	scene.Can = func(right actions.Right, target actions.Target) bool {
		return cluster != nil && cluster.Offers(right, target)
	}
	scene.OverwrittenByOthers = func(step change.Step) bool { return cluster != nil && cluster.overwrittenByOthers(step) }
	if cluster != nil {
		scene.Cluster, scene.AccessEnds = cluster.Name, cluster.RecentCredentials().Ends
	}
	return scene
}

// Replicas counts the bot's live processes, by the cluster that sees the most.
func (f *Fleet) Replicas() int {
	most := 1
	for _, cluster := range f.clusters {
		most = max(most, cluster.Peers.Count())
	}
	return most
}

// OtherEditors counts the other replicas that have a card in motion, in any cluster.
func (f *Fleet) OtherEditors() int {
	others := map[string]bool{}
	for _, cluster := range f.clusters {
		for _, replica := range cluster.Journal.Editors() {
			others[replica] = true
		}
	}
	delete(others, f.shared.Replica)
	return len(others)
}

// OverdueReverts counts the timed changes that are still in force well after their deadline.
func (f *Fleet) OverdueReverts() int {
	count := 0
	for _, cluster := range f.clusters {
		for _, record := range cluster.Journal.Open() {
			timer := record.Timer()
			allowed := overdueAfter
			if record.IsPark() { // Its steps go back one after another.
				allowed += change.StatefulSetWait + time.Duration(len(record.Steps))*time.Second
			}
			due := timer.State.InForce() && !timer.Deadline.IsZero() && f.shared.Clock.Since(timer.Deadline) > allowed
			// The timer that it waits for is counted, if that is late.
			if due && !record.IsFreeze() && !record.WaitsForATimer() {
				count++
			}
		}
	}
	return count
}
