// Package catalog knows the names and the health of a cluster's workloads and autoscalers, without
// asking the API server each time.
//
// It watches Deployments, StatefulSets, DaemonSets, autoscalers, the pods of any other controller, and the kinds that its [kube.Options]
// switch on, and keeps a few hundred bytes of each. What it says can lag, so it serves to find and list: a change is planned against the
// live object.
//
// It watches no workload's pods. Its [Examiner] looks at them when a workload's counts give cause, and sweeps them all once at the start.
package catalog

import (
	"context"
	"slices"
	"sync"
	"time"
	"unique"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// mostAwake is the number of named namespaces above which quiet feeds sleep. A Role allows no watch across namespaces, so each takes about
// a dozen of its own.
const mostAwake = 10

// Entry is a workload or an autoscaler, as last seen.
type Entry struct {
	Target actions.Target
	// Ready of Replicas pods are ready. For a DaemonSet, Replicas counts the nodes that should run it.
	Replicas, Ready int32
	Verdict         health.Verdict
	// Revision changes with the template of a workload that has revisions. Settled is set once its status is of its present spec, and it
	// waits for no pod.
	Revision string
	Settled  bool
	Labels   Labels
	// Ended is set for a Job that has, and Scheduled for one of a CronJob's.
	Ended, Scheduled bool
	// Paused is also set for a Job or a CronJob that is suspended, and for a node that is cordoned.
	Paused bool
	// Autoscaled is set for a workload that an autoscaler points at.
	Autoscaled bool
	// Unmanaged is set for a controller that is known by its pods alone, as in [actions.Workload].
	Unmanaged bool
}

// Catalog is a cache of one cluster. It is safe for concurrent use.
type Catalog struct {
	// Examiner must be set before [Catalog.Run].
	Examiner Examiner

	cluster   string
	options   kube.Options
	discovery *kinds.Discovery
	feeds     []*feed
	places    map[string]*place
	// applications is nil unless the integration is on.
	applications *listwatch.Cache[application]
	// urgent has the looks that a change has prompted, and routine the rest.
	urgent, routine errands

	// mu guards the indexes, which the feeds keep in line with their caches.
	mu     sync.RWMutex
	byName map[string][]*record
	// controlled is by the controller's UID.
	controlled map[types.UID][]*record
	// parts are not in byName.
	parts map[partKey]*record
	// autoscalers is by namespace, then name.
	autoscalers map[string]map[string]*autoscalingv2.HorizontalPodAutoscaler
	// scaled has the autoscalers that point at each workload. Its keys have no UID.
	scaled map[actions.Target][]*record

	// looks has the workloads and the Jobs that are being followed. Sweeps is by namespace.
	looks  map[types.UID]*look
	sweeps map[string]*sweep
	syncs  map[unique.Handle[owners.Syncer]]knownSync

	// troubles are the episodes that last. They are kept for the logged namespaces.
	troubles    map[types.UID]*health.Episode
	ended       []health.Episode
	logged      map[string]bool
	loggedSince time.Time
	// deploys has the recent ones, oldest first.
	deploys []Deploy
}

// New returns an empty catalog of the given namespaces, or of all if there are none. It does no I/O.
func New(cluster string, client kubernetes.Interface, namespaces []string, options kube.Options) *Catalog {
	c := &Catalog{
		cluster:     cluster,
		options:     options,
		discovery:   kinds.NewDiscovery(client),
		controlled:  map[types.UID][]*record{},
		parts:       map[partKey]*record{},
		byName:      map[string][]*record{},
		autoscalers: map[string]map[string]*autoscalingv2.HorizontalPodAutoscaler{},
		scaled:      map[actions.Target][]*record{},
		places:      map[string]*place{},
		urgent:      workqueue.NewTypedDelayingQueue[errand](),
		routine:     workqueue.NewTypedDelayingQueue[errand](),
		looks:       map[types.UID]*look{},
		sweeps:      map[string]*sweep{},
		syncs:       map[unique.Handle[owners.Syncer]]knownSync{},
		troubles:    map[types.UID]*health.Episode{},
		logged:      map[string]bool{},
		loggedSince: time.Now(),
	}
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	// The catalog leaves a slot for commands, and a namespace that hangs leaves one for the others.
	limiter := options.Limiter.Share(listwatch.MaxLists - 1)
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		c.places[namespace] = newPlace(namespace)
		c.watchNamespace(client, limiter.Share(listwatch.MaxLists-2), namespace)
	}
	c.watchNodes(client, limiter)
	c.watchApplications(limiter)
	return c
}

// Run fills the catalog and keeps it fresh until ctx ends. Each namespace and kind syncs by itself,
// and one that fails or is forbidden is tried again. Call it once.
func (c *Catalog) Run(ctx context.Context) {
	var running sync.WaitGroup
	var sleeping []*listwatch.Cache[*record]
	for _, f := range c.feeds {
		if len(c.places) > mostAwake && c.places[f.namespace] != nil {
			sleeping = append(sleeping, f.cache)
		} else {
			running.Go(func() { f.cache.Run(ctx) })
		}
	}
	if len(sleeping) > 0 {
		running.Go(func() { listwatch.RunSleeping(ctx, sleeping) })
	}
	if c.applications != nil {
		running.Go(func() { c.applications.Run(ctx) })
	}
	slots := make(chan struct{}, parallelSweeps)
	for _, p := range c.places {
		running.Go(func() { c.keepSwept(ctx, p, slots) })
	}
	for range lookWorkers {
		running.Go(func() { c.runErrands(ctx, c.urgent, 0) })
		running.Go(func() { c.runErrands(ctx, c.routine, followPause) })
	}
	<-ctx.Done()
	c.urgent.ShutDown()
	c.routine.ShutDown()
	running.Wait()
}

// Entry returns what the catalog has of one target. Without a UID it means whatever bears the name.
func (c *Catalog) Entry(target actions.Target) (Entry, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if r := c.lookUp(target); r != nil {
		return c.entry(r), true
	}
	return Entry{}, false
}

// Ready reports whether every namespace and kind has been either listed or refused.
func (c *Catalog) Ready() bool {
	return !slices.ContainsFunc(c.feeds, func(f *feed) bool { return f.state() == listwatch.Pending })
}

// Unavailable lists the visible namespaces whose workloads are forbidden or not yet listed. A nil
// visible sees all. In a catalog of all namespaces, "*" stands for every one.
func (c *Catalog) Unavailable(visible func(namespace string) bool) []string {
	waiting, listed := map[string]bool{}, map[string]bool{}
	for _, f := range c.feeds {
		if state := f.state(); f.kind.Can(actions.KeepsPods) && !f.optional {
			waiting[f.namespace] = waiting[f.namespace] || state == listwatch.Pending
			listed[f.namespace] = listed[f.namespace] || state == listwatch.Live || state == listwatch.Stale
		}
	}

	var unavailable []string
	for namespace := range waiting {
		switch {
		case listed[namespace] && !waiting[namespace]:
		case namespace == metav1.NamespaceAll:
			unavailable = append(unavailable, "*")
		case visible == nil || visible(namespace):
			unavailable = append(unavailable, namespace)
		}
	}
	slices.Sort(unavailable)
	return unavailable
}

// Autoscalers serves [kube.Options]. It reports false unless the namespace's autoscalers are under
// watch right now. The objects are trimmed and shared: never change them or write them back.
func (c *Catalog) Autoscalers(namespace string) ([]*autoscalingv2.HorizontalPodAutoscaler, bool) {
	if c.liveFeed(actions.KindAutoscaler, namespace) == nil {
		return nil, false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	all := make([]*autoscalingv2.HorizontalPodAutoscaler, 0, len(c.autoscalers[namespace]))
	for _, hpa := range c.autoscalers[namespace] {
		all = append(all, hpa)
	}
	return all, true
}
