// Package catalog knows the names and the health of a cluster's workloads and autoscalers, without
// asking the API server each time.
//
// It watches Deployments, StatefulSets, DaemonSets and autoscalers, never pods, and keeps a few
// hundred bytes of each. What it says can lag, so it serves to find and list: a change is planned
// against the live object.
package catalog

import (
	"context"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Entry is a workload or an autoscaler, as last seen.
type Entry struct {
	Target actions.Target
	// Ready of Replicas pods are ready. For a DaemonSet, Replicas counts the nodes that should run it.
	Replicas, Ready int32
	// Healthy is set when every wanted pod is ready or, for an autoscaler, when it is not limited.
	Healthy bool
	Paused  bool
	// Autoscaled is set for a workload that an autoscaler points at.
	Autoscaled bool
}

// Catalog is a cache of one cluster. It is safe for concurrent use.
type Catalog struct {
	cluster string
	feeds   []*feed

	// mu guards the indexes, which the feeds keep in step with their caches.
	mu     sync.RWMutex
	byName map[string][]*record
	// autoscalers is by namespace, then name.
	autoscalers map[string]map[string]*autoscalingv2.HorizontalPodAutoscaler
	// scaled counts the autoscalers that point at each workload. Its keys have no UID.
	scaled map[actions.Target]int
}

// New returns an empty catalog of the given namespaces, or of all if there are none. It does no I/O.
func New(cluster string, client kubernetes.Interface, namespaces []string) *Catalog {
	c := &Catalog{
		cluster:     cluster,
		byName:      map[string][]*record{},
		autoscalers: map[string]map[string]*autoscalingv2.HorizontalPodAutoscaler{},
		scaled:      map[actions.Target]int{},
	}
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	// The catalog leaves a slot for commands, and a namespace that hangs leaves one for the others.
	limiter := listwatch.LimiterOf(client).Share(listwatch.MaxLists - 1)
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		c.watchNamespace(client, limiter.Share(listwatch.MaxLists-2), namespace)
	}
	return c
}

// Run fills the catalog and keeps it fresh until ctx ends. Each namespace and kind syncs by itself,
// and one that fails or is forbidden is tried again. Call it once.
func (c *Catalog) Run(ctx context.Context) {
	var feeds sync.WaitGroup
	for _, f := range c.feeds {
		feeds.Go(func() { f.cache.Run(ctx) })
	}
	feeds.Wait()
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
		if state := f.state(); f.kind.Can(actions.OwnsPods) {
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

// Autoscalers serves [actions.Options]. It reports false unless the namespace's autoscalers are under
// watch right now. The objects are trimmed and shared: never change them or write them back.
func (c *Catalog) Autoscalers(namespace string) ([]*autoscalingv2.HorizontalPodAutoscaler, bool) {
	watched := slices.ContainsFunc(c.feeds, func(f *feed) bool {
		return f.kind == actions.KindAutoscaler && f.covers(namespace) && f.state() == listwatch.Live
	})
	if !watched {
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

// put indexes a record, in place of any earlier one of the same object.
func (c *Catalog) put(r *record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unindex(r.kind, r.key)
	c.byName[r.name] = append(c.byName[r.name], r)
	if r.autoscaler == nil {
		return
	}
	if c.autoscalers[r.namespace] == nil {
		c.autoscalers[r.namespace] = map[string]*autoscalingv2.HorizontalPodAutoscaler{}
	}
	c.autoscalers[r.namespace][r.name] = r.autoscaler.trimmed
	c.scaled[r.autoscaler.Workload]++
}

func (c *Catalog) remove(r *record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unindex(r.kind, r.key)
}

// unindex needs the catalog's lock.
func (c *Catalog) unindex(kind actions.Kind, k key) {
	at := slices.IndexFunc(c.byName[k.name], func(r *record) bool { return r.key == k && r.kind == kind })
	if at < 0 {
		return
	}
	r := c.byName[k.name][at]
	c.byName[k.name] = slices.Delete(c.byName[k.name], at, at+1)
	if len(c.byName[k.name]) == 0 {
		delete(c.byName, k.name)
	}
	if r.autoscaler == nil {
		return
	}
	delete(c.autoscalers[k.namespace], k.name)
	if len(c.autoscalers[k.namespace]) == 0 {
		delete(c.autoscalers, k.namespace)
	}
	c.scaled[r.autoscaler.Workload]--
	if c.scaled[r.autoscaler.Workload] == 0 {
		delete(c.scaled, r.autoscaler.Workload)
	}
}
