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
	client  kubernetes.Interface
	// pageSlots bounds how many pages of whole objects are in memory at once.
	pageSlots chan struct{}

	mu     sync.RWMutex
	feeds  []*feed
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
		client:      client,
		pageSlots:   make(chan struct{}, pagesAtOnce),
		byName:      map[string][]*record{},
		autoscalers: map[string]map[string]*autoscalingv2.HorizontalPodAutoscaler{},
		scaled:      map[actions.Target]int{},
	}
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet, actions.KindAutoscaler} {
			c.feeds = append(c.feeds, &feed{namespace: namespace, kind: kind, records: map[key]*record{}})
		}
	}
	return c
}

// Run fills the catalog and keeps it fresh until ctx ends. Each namespace and kind syncs by itself,
// and one that fails or is forbidden is tried again. Call it once.
func (c *Catalog) Run(ctx context.Context) {
	var feeds sync.WaitGroup
	for _, f := range c.feeds {
		feeds.Go(func() { c.keepFresh(ctx, f) })
	}
	feeds.Wait()
}

// Ready reports whether every namespace and kind has been either listed or refused.
func (c *Catalog) Ready() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return !slices.ContainsFunc(c.feeds, func(f *feed) bool { return f.state == pending })
}

// Unavailable lists the visible namespaces whose workloads are forbidden or not yet listed. A nil
// visible sees all. In a catalog of all namespaces, "*" stands for every one.
func (c *Catalog) Unavailable(visible func(namespace string) bool) []string {
	c.mu.RLock()
	waiting, listed := map[string]bool{}, map[string]bool{}
	for _, f := range c.feeds {
		if f.kind != actions.KindAutoscaler {
			waiting[f.namespace] = waiting[f.namespace] || f.state == pending
			listed[f.namespace] = listed[f.namespace] || f.state == live || f.state == stale
		}
	}
	c.mu.RUnlock()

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
	c.mu.RLock()
	defer c.mu.RUnlock()
	watched := slices.ContainsFunc(c.feeds, func(f *feed) bool {
		return f.kind == actions.KindAutoscaler && f.state == live && f.covers(namespace)
	})
	if !watched {
		return nil, false
	}
	all := make([]*autoscalingv2.HorizontalPodAutoscaler, 0, len(c.autoscalers[namespace]))
	for _, hpa := range c.autoscalers[namespace] {
		all = append(all, hpa)
	}
	return all, true
}

// put and remove keep the indexes in step with the feed. Their caller holds the lock.
func (c *Catalog) put(f *feed, r *record) {
	c.remove(f, r.key)
	f.records[r.key] = r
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

func (c *Catalog) remove(f *feed, k key) {
	r, ok := f.records[k]
	if !ok {
		return
	}
	delete(f.records, k)
	c.byName[k.name] = slices.DeleteFunc(c.byName[k.name], func(other *record) bool { return other == r })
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

// replace makes records the feed's whole content.
func (c *Catalog) replace(f *feed, records []*record, state feedState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for k := range f.records {
		c.remove(f, k)
	}
	for _, r := range records {
		c.put(f, r)
	}
	f.state = state
}
