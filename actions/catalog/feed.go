package catalog

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// feed is one kind in one namespace, or in all.
type feed struct {
	namespace string
	kind      actions.Kind
	cache     *listwatch.Cache[*record]
}

func (f *feed) covers(namespace string) bool {
	return f.namespace == metav1.NamespaceAll || f.namespace == namespace
}

func (f *feed) state() listwatch.State { return f.cache.Status().State }

// watchNamespace adds a feed for each kind that the catalog holds: its client, and what is kept of its objects.
func (c *Catalog) watchNamespace(client kubernetes.Interface, limiter *listwatch.Limiter, namespace string) {
	apps, autoscaling, all := client.AppsV1(), client.AutoscalingV2(), metav1.ListOptions{}
	addFeed(c, namespace, actions.KindDeployment, listwatch.From(limiter, apps.Deployments(namespace), all), deploymentRecord)
	addFeed(c, namespace, actions.KindStatefulSet, listwatch.From(limiter, apps.StatefulSets(namespace), all), statefulSetRecord)
	addFeed(c, namespace, actions.KindDaemonSet, listwatch.From(limiter, apps.DaemonSets(namespace), all), daemonSetRecord)
	autoscalers := listwatch.From(limiter, autoscaling.HorizontalPodAutoscalers(namespace), all)
	addFeed(c, namespace, actions.KindAutoscaler, autoscalers, c.autoscalerRecord)
}

// addFeed has the catalog index what describe says of each object of source. It fills in the record's identity itself.
func addFeed[Object metav1.Object](c *Catalog, namespace string, kind actions.Kind, source listwatch.Source, describe func(Object) record) {
	trim := func(object Object) *record {
		r := describe(object)
		r.key, r.kind, r.uid = key{object.GetNamespace(), object.GetName()}, kind, object.GetUID()
		return &r
	}
	cache := listwatch.New(source, trim, listwatch.Options[*record]{OnPut: c.put, OnDelete: c.remove, ForgetWhenForbidden: true})
	c.feeds = append(c.feeds, &feed{namespace: namespace, kind: kind, cache: cache})
}
