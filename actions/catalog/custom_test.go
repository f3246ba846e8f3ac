package catalog

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/why"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func startWith(t *testing.T, config *rest.Config, namespace string, options kube.Options) *Catalog {
	t.Helper()
	options.Dynamic = dynamic.NewForConfigOrDie(config)
	client := kubernetes.NewForConfigOrDie(config)
	c := New("test", client, []string{namespace}, options)
	c.Examiner = why.New(kube.New("test", client, options))
	var running sync.WaitGroup
	running.Go(func() { c.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return c
}

// awaitEntries waits until the entries read as in "Rollout api 0/2!", where "!" marks one that is not OK.
func awaitEntries(t *testing.T, want string, entries func() []Entry) {
	t.Helper()
	last := ""
	kubetest.Eventually(t, want, func() bool {
		var lines []string
		for _, entry := range entries() {
			line := fmt.Sprintf("%s %s %d/%d", entry.Target.Kind, entry.Target.Name, entry.Ready, entry.Replicas)
			if entry.Verdict.Level != health.OK {
				line += "!"
			}
			lines = append(lines, line)
		}
		if got := strings.Join(lines, ", "); got != last {
			last = got
			t.Log(got)
		}
		return last == want
	})
}

func TestControllersOfPodsAreFoundWithNoRightOnThem(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	owner := func(name string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: db.example.com/v1, kind: Base, name: %[1]s, uid: %[2]s-%[1]s, controller: true}]",
			name, ns.Name)
	}
	pod := "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {%s containers: [{name: app, image: 'db:1'}]}}\n"
	ns.Apply(fmt.Sprintf(pod, "orders-1", owner("orders"), "") + fmt.Sprintf(pod, "orders-2", owner("orders"), "nodeSelector: {no: where},") +
		strings.Replace(manifest("StatefulSet", "cache", "replicas: 1", "db:1"), "name: cache", "name: cache, "+owner("cache"), 1) +
		strings.Replace(manifest("StatefulSet", "store-k8s", "replicas: 1", "db:1"), "name: store-k8s", "name: store-k8s, "+owner("k8s"), 1))
	c := startWith(t, ns.Config, ns.Name, kube.Options{})

	list := func() []Entry { return c.List(Query{}) }
	awaitEntries(t, "Base.db.example.com orders 1/2!, StatefulSet cache 1/1, StatefulSet store-k8s 1/1", list)
	awaitEntries(t, "Base.db.example.com k8s 1/1", func() []Entry { return c.Find(Query{Text: "k8s"}) })
	awaitEntries(t, "StatefulSet cache 1/1", func() []Entry { return c.Find(Query{Text: "cache"}) })
	if found := c.Find(Query{Text: "orders", Kinds: actions.Kinds(0)}); len(found) > 0 {
		t.Errorf("a query without Custom found %v", found)
	}

	for _, name := range []string{"orders-1", "orders-2"} {
		if err := ns.Client.CoreV1().Pods(ns.Name).Delete(t.Context(), name, *metav1.NewDeleteOptions(0)); err != nil {
			t.Fatal(err)
		}
	}
	awaitEntries(t, "StatefulSet cache 1/1, StatefulSet store-k8s 1/1", list)
}

func TestCatalogListsRolloutsAndScaledObjects(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	ns.InstallCRDs(addons.KEDA, addons.Rollouts)
	ns.Apply(manifest("Deployment", "api", "replicas: 0", "api:1") + `
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: api},
 spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api}}}
---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: queue},
 spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: api}, triggers: [{type: cron, metadata: {}}]}}`)
	c := startWith(t, ns.Config, ns.Name, kube.Options{
		Integrations: []actions.Integration{actions.IntegrationKEDA, actions.IntegrationRollouts},
	})
	awaitEntries(t, "Rollout api 0/2!", func() []Entry { return c.Find(Query{Text: "api"}) })

	scaled := dynamic.NewForConfigOrDie(ns.Config).Resource(actions.KindScaledObject.Resource()).Namespace(ns.Name)
	queue, err := scaled.Get(t.Context(), "queue", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	ns.Apply(fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler,
 metadata: {name: keda-hpa-queue,
  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: queue, uid: %s, controller: true}]},
 spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: missing}, maxReplicas: 100}}`, queue.GetUID()))
	await := func(what string, passes func(actions.Autoscaler) bool) {
		t.Helper()
		kubetest.Eventually(t, "one ScaledObject that is "+what, func() bool {
			all := c.ListAutoscalers(Query{})
			return len(all) == 1 && all[0].Target.Name == "queue" && all[0].Min == 0 && all[0].Max == 100 && all[0].Replicas == 2 && passes(all[0])
		})
	}
	await("limited as its autoscaler is", func(a actions.Autoscaler) bool { return strings.HasPrefix(a.Limited, "unable to scale") })
	idle := []byte(`{"status":{"conditions":[{"type":"Active","status":"False"}]}}`)
	if _, err := scaled.Patch(t.Context(), "queue", types.MergePatchType, idle, metav1.PatchOptions{}, "status"); err != nil {
		t.Fatal(err)
	}
	await("idle", func(a actions.Autoscaler) bool { return a.Limited == "" && a.Resting == "idle" })
	if found := c.Find(Query{Text: "api"}); !found[0].Autoscaled {
		t.Errorf("got %+v, want it autoscaled", found)
	}
	for _, kind := range []actions.Kind{actions.KindRollout, actions.KindScaledObject} {
		unreferenced := func(namespace, name string) bool {
			return c.Unreferenced(actions.Target{Namespace: namespace, Name: name}, kind)
		}
		if unreferenced(ns.Name, "api") || !unreferenced(ns.Name, "web") || unreferenced("unwatched", "web") {
			t.Errorf("only web, in a namespace under watch, is sure to have no %s", kind)
		}
	}
}

func TestAMissingKindIsNeverListedAndDelaysNothing(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	config := rest.CopyConfig(ns.Config)
	var lists atomic.Int32
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return interceptor{func(request *http.Request) (*http.Request, error) {
			switch path := request.URL.Path; {
			case strings.HasSuffix(path, "/things"):
				lists.Add(1)
			case strings.Contains(path, "broken.example.com"):
				return nil, http.ErrServerClosed
			}
			return request, nil
		}, next}
	})
	listed := []schema.GroupResource{{Group: "missing.example.com", Resource: "things"}, {Group: "broken.example.com", Resource: "things"}}
	c := startWith(t, config, ns.Name, kube.Options{ScalableKinds: listed})
	kubetest.Eventually(t, "the catalog to be ready", c.Ready)
	if unavailable := c.Unavailable(nil); len(unavailable) > 0 || lists.Load() > 0 {
		t.Errorf("unavailable: %v; lists: %d", unavailable, lists.Load())
	}
}
