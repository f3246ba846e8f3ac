package catalog

import (
	"cmp"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// feed is one kind in one namespace, or in all.
type feed struct {
	namespace string
	// kind is empty where the records say it themselves.
	kind  actions.Kind
	cache *listwatch.Cache[*record]
	// An optional feed is waited for only until its first try ends, so that an add-on that is broken delays nothing else.
	optional bool
	// last is the cache's state, for each verdict to read without a lock. Listed is set once a first list has been taken in.
	last   atomic.Int32
	listed atomic.Bool
}

// place is one of the catalog's namespaces, or all.
type place struct {
	namespace string
	// wake is signalled when one of its feeds has been listed, or has failed to be.
	wake       chan struct{}
	needsSweep atomic.Bool
}

func newPlace(namespace string) *place {
	p := &place{namespace: namespace, wake: make(chan struct{}, 1)}
	p.needsSweep.Store(true)
	return p
}

// noteStatus takes a feed's status. Dips go unseen while its lists fail, so the pods are swept again afterwards.
func (c *Catalog) noteStatus(f *feed, status listwatch.Status) {
	f.last.Store(int32(status.State))
	f.listed.Store(status.Listed)
	p := c.places[f.namespace]
	if p == nil {
		return
	}
	if status.State == listwatch.Stale && status.Err != nil {
		p.needsSweep.Store(true)
		return
	}
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (f *feed) covers(namespace string) bool {
	return f.namespace == metav1.NamespaceAll || f.namespace == namespace
}

func (f *feed) state() listwatch.State {
	status := f.cache.Status()
	if f.optional && status.State == listwatch.Pending && status.Err != nil {
		return listwatch.Forbidden
	}
	return status.State
}

// liveFeed returns the feed that has a kind under watch in the namespace right now, or nil.
func (c *Catalog) liveFeed(kind actions.Kind, namespace string) *feed {
	for _, f := range c.feeds {
		if f.kind == kind && f.covers(namespace) && f.state() == listwatch.Live {
			return f
		}
	}
	return nil
}

// hasNone reports whether a kind is under watch in the namespace right now, and none of its objects there matches.
func (c *Catalog) hasNone(kind actions.Kind, namespace string, matches func(*record) bool) bool {
	live := c.liveFeed(kind, namespace)
	if live == nil {
		return false
	}
	for r := range live.cache.All() {
		if r.namespace == namespace && matches(r) {
			return false
		}
	}
	return true
}

// watchNamespace adds a feed for each kind that the catalog keeps: its client, and what is kept of its objects.
func (c *Catalog) watchNamespace(client kubernetes.Interface, limiter *listwatch.Limiter, namespace string) {
	apps, autoscaling, all := client.AppsV1(), client.AutoscalingV2(), metav1.ListOptions{}
	addFeed(c, namespace, actions.KindDeployment, listwatch.From(limiter, apps.Deployments(namespace), all), deploymentRecord)
	addFeed(c, namespace, actions.KindStatefulSet, listwatch.From(limiter, apps.StatefulSets(namespace), all), statefulSetRecord)
	addFeed(c, namespace, actions.KindDaemonSet, listwatch.From(limiter, apps.DaemonSets(namespace), all), daemonSetRecord)
	autoscalers := listwatch.From(limiter, autoscaling.HorizontalPodAutoscalers(namespace), all)
	addFeed(c, namespace, actions.KindAutoscaler, autoscalers, c.autoscalerRecord)
	c.watchCustom(limiter, namespace)
	c.watchJobs(client, limiter, namespace)
	c.watchQuotas(client, limiter, namespace)
	c.watchControlled(client, limiter, namespace)
}

// addFeed has the catalog index what describe says of each object of source. It fills in the record's identity itself.
func addFeed[Object metav1.Object](
	c *Catalog, namespace string, kind actions.Kind, source listwatch.Source, describe func(Object) record,
) *feed {
	f := &feed{namespace: namespace, kind: kind}
	trim := func(object Object) *record {
		r := describe(object)
		r.key, r.kind, r.uid = key{object.GetNamespace(), object.GetName()}, cmp.Or(kind, r.kind), object.GetUID()
		r.controller, r.aliases = controllerOf(object), aliasesOf(object)
		r.feed, r.syncer, r.generation = f, syncerOf(object, r.kind), object.GetGeneration()
		if r.hasPods() || r.schedule != nil {
			r.labels = labelsOf(object)
		}
		return &r
	}
	f.cache = listwatch.New(source, trim, listwatch.Options[*record]{
		OnPut: c.put, OnDelete: c.remove, OnStatus: func(status listwatch.Status) { c.noteStatus(f, status) }, ForgetWhenForbidden: true,
	})
	c.feeds = append(c.feeds, f)
	return f
}
