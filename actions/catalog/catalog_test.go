package catalog

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/actions/why"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func manifest(kind, name, spec, image string) string {
	return fmt.Sprintf(`
---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  %s
  selector: {matchLabels: {app: %[1]s-%[2]s}}
  template:
    metadata: {labels: {app: %[1]s-%[2]s}}
    spec: {containers: [{name: app, image: "%[4]s"}]}
`, kind, name, spec, image)
}

// start runs a catalog until the test ends. Intercept, if given, sees each request first.
func start(t testing.TB, config *rest.Config, intercept func(*http.Request) (*http.Request, error), namespaces ...string) *Catalog {
	t.Helper()
	config = rest.CopyConfig(config)
	config.QPS = -1
	if intercept != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return interceptor{intercept, next} })
	}
	client := kubernetes.NewForConfigOrDie(config)
	c := New("test", client, namespaces, kube.Options{})
	c.Examiner = why.New(kube.New("test", client, kube.Options{}))
	var running sync.WaitGroup
	running.Go(func() { c.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return c
}

type interceptor struct {
	before func(*http.Request) (*http.Request, error)
	next   http.RoundTripper
}

func (i interceptor) RoundTrip(request *http.Request) (*http.Response, error) {
	request, err := i.before(request)
	if err != nil {
		return nil, err
	}
	return i.next.RoundTrip(request)
}

func TestCatalogFollowsTheCluster(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	ns.Apply(manifest("Deployment", "db", "replicas: 1", "db:1") + manifest("StatefulSet", "db", "replicas: 2", "db:1"))
	c := start(t, ns.Config, nil)
	ns.Apply(manifest("Deployment", "web", "replicas: 1", "web:1-unready") + `
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: auto
  labels: {scaledobject.keda.sh/name: db, team: data}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  minReplicas: 2
  maxReplicas: 5
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: custom}
spec:
  scaleTargetRef: {apiVersion: example.com/v1, kind: Deployment, name: web}
  maxReplicas: 5
`)
	listing := func() string {
		var lines []string
		for _, e := range c.List(Query{Namespace: ns.Name}) {
			lines = append(lines, fmt.Sprintf("%s %s %d/%d healthy=%t autoscaled=%t",
				e.Target.Kind, e.Target.Name, e.Ready, e.Replicas, e.Verdict.Level == health.OK || e.Verdict.Code.OfNeighbor(), e.Autoscaled))
		}
		return strings.Join(lines, "\n")
	}
	kubetest.Eventually(t, "the listing", func() bool {
		return len(c.ListAutoscalers(Query{Namespace: ns.Name})) == 2 && listing() == `Deployment web 0/1 healthy=false autoscaled=false
Deployment db 1/1 healthy=true autoscaled=false
StatefulSet db 2/2 healthy=true autoscaled=true`
	})
	got := c.ListAutoscalers(Query{Namespace: ns.Name, Text: "db"})
	if len(got) != 1 || got[0].Target.Name != "auto" || got[0].Max != 5 || *got[0].CPU != 80 {
		t.Errorf("autoscalers of db: %+v", got)
	}

	set := c.Find(Query{Namespace: ns.Name, Text: "db", Kinds: []actions.Kind{actions.KindStatefulSet}})[0].Target
	cluster := operate.New(kube.New("test", ns.Client, kube.Options{Autoscalers: c.Autoscalers}))
	plan, err := cluster.Plan(t.Context(), actions.Change{Target: set, Action: actions.Scale{To: 9}})
	warnings := strings.Join(plan.AllWarnings(), " ")
	if err != nil || !strings.Contains(warnings, "between 2 and 5") || !strings.Contains(warnings, "KEDA") {
		t.Errorf("a plan from the cache warns %q, %v", warnings, err)
	}

	if err := ns.Client.AutoscalingV2().HorizontalPodAutoscalers(ns.Name).Delete(t.Context(), "auto", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := ns.Client.AppsV1().Deployments(ns.Name).Delete(t.Context(), "web", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	kubetest.Eventually(t, "the deletions", func() bool {
		return listing() == "Deployment db 1/1 healthy=true autoscaled=false\nStatefulSet db 2/2 healthy=true autoscaled=false"
	})
}

func TestNoNamespaceDelaysAnother(t *testing.T) {
	t.Parallel()
	allowed, forbidden := kubetest.New(t), kubetest.New(t)
	allowed.Apply(manifest("Deployment", "web", "replicas: 0", "web:1"))
	forbidden.Apply(manifest("Deployment", "web", "replicas: 0", "web:1"))
	config, err := install.Apply(t.Context(), allowed.Config, allowed.Name, allowed.Name)
	if err != nil {
		t.Fatal(err)
	}
	answer := make(chan struct{})
	c := start(t, config, func(request *http.Request) (*http.Request, error) {
		if strings.Contains(request.URL.Path, "/a-slow-one/") {
			select {
			case <-answer:
			case <-request.Context().Done():
			}
		}
		return request, nil
	}, "a-slow-one", "missing", forbidden.Name, allowed.Name)

	kubetest.Eventually(t, "the allowed namespace", func() bool { return !slices.Contains(c.Unavailable(nil), allowed.Name) })
	if got := namesOf(c.Find(Query{Text: "web"})); got != allowed.Name+"/web" || c.Ready() {
		t.Errorf("while one namespace hangs: found %q, ready %t", got, c.Ready())
	}
	close(answer)
	kubetest.Eventually(t, "readiness", c.Ready)
	visible := func(namespace string) bool { return namespace != "a-slow-one" }
	if diff := cmp.Diff([]string{"missing", forbidden.Name}, c.Unavailable(visible)); diff != "" {
		t.Error(diff)
	}
	if _, cached := c.Autoscalers(forbidden.Name); cached {
		t.Error("a forbidden namespace passes for one without autoscalers")
	}
}

func TestFirstListIsPaged(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	var manifests strings.Builder
	for i := range listwatch.PageSize + 1 {
		manifests.WriteString(manifest("Deployment", fmt.Sprint("web-", i), "paused: true", "web:1"))
	}
	ns.Apply(manifests.String())
	var pages atomic.Int32
	c := start(t, ns.Config, func(request *http.Request) (*http.Request, error) {
		if strings.HasSuffix(request.URL.Path, "/deployments") && !request.URL.Query().Has("watch") {
			pages.Add(1)
		}
		return request, nil
	}, ns.Name)
	kubetest.Eventually(t, "readiness", c.Ready)
	if got := c.List(Query{}); len(got) != listwatch.PageSize+1 || !got[0].Paused || pages.Load() != 2 {
		t.Errorf("got %d entries in %d pages", len(got), pages.Load())
	}
}

func TestCatalogCatchesUpAfterAnOutage(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	ns.Apply(manifest("Deployment", "old", "replicas: 0", "web:1"))
	outage, begin := context.WithCancel(t.Context())
	defer begin()
	var over atomic.Bool
	c := start(t, ns.Config, func(request *http.Request) (*http.Request, error) {
		if over.Load() {
			return request, nil
		}
		return request.WithContext(outage), outage.Err()
	}, ns.Name)
	kubetest.Eventually(t, "readiness", c.Ready)

	begin()
	kubetest.Eventually(t, "the cache to stop vouching for autoscalers", func() bool {
		_, cached := c.Autoscalers(ns.Name)
		return !cached
	})
	if got := namesOf(c.List(Query{})); got != ns.Name+"/old" || len(c.Unavailable(nil)) > 0 {
		t.Errorf("during the outage: listed %q, unavailable %v", got, c.Unavailable(nil))
	}
	if err := ns.Client.AppsV1().Deployments(ns.Name).Delete(t.Context(), "old", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	ns.Apply(manifest("Deployment", "new", "replicas: 0", "web:1"))
	over.Store(true)
	kubetest.Eventually(t, "the catalog to catch up", func() bool {
		_, cached := c.Autoscalers(ns.Name)
		return cached && namesOf(c.List(Query{})) == ns.Name+"/new"
	})
}
