package actions_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// rig is a namespace on the shared control plane, and a Cluster whose requests it records.
type rig struct {
	*kubetest.Namespace
	t       *testing.T
	cluster *actions.Cluster

	mu        sync.Mutex
	requests  []string
	intercept interceptor
}

// interceptor stands between the Cluster and the API server.
type interceptor func(request *http.Request, next http.RoundTripper) (*http.Response, error)

type rigTransport struct {
	rig  *rig
	next http.RoundTripper
}

func (rt rigTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	_, path, _ := strings.Cut(request.URL.Path, rt.rig.Name+"/")
	rt.rig.mu.Lock()
	rt.rig.requests = append(rt.rig.requests, request.Method+" "+path)
	intercept := rt.rig.intercept
	rt.rig.mu.Unlock()
	if intercept != nil {
		return intercept(request, rt.next)
	}
	return rt.next.RoundTrip(request)
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Namespace: kubetest.New(t), t: t}
	r.connect("", actions.Options{})
	return r
}

// connect replaces the Cluster with one that acts as the user, or with every right.
func (r *rig) connect(user string, options actions.Options) {
	r.t.Helper()
	config := rest.CopyConfig(r.Config)
	config.Impersonate.UserName, config.QPS, config.RateLimiter = user, -1, nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return rigTransport{r, next} })
	client, err := kubernetes.NewForConfig(config)
	r.must(err)
	r.cluster = actions.New("test", client, options)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) interceptWith(intercept interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// takeRequests returns the Cluster's requests since the last call, as in "GET deployments/web".
func (r *rig) takeRequests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.requests
	r.requests = nil
	return taken
}

func (r *rig) expectNoWrite() {
	r.t.Helper()
	for _, request := range r.takeRequests() {
		if !strings.HasPrefix(request, "GET ") {
			r.t.Errorf("unexpected write: %s", request)
		}
	}
}

// workloadYAML is a workload of one container, app. Spec is further lines of its spec, not indented.
func workloadYAML(kind actions.Kind, name string, spec ...string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s}
spec:
  %[3]s
  selector: {matchLabels: {app: %[2]s, kind: %[1]s}}
  template:
    metadata: {labels: {app: %[2]s, kind: %[1]s}}
    spec:
      containers:
      - {name: app, image: "shop/app:1", readinessProbe: {tcpSocket: {port: 80}}}
`, kind, name, strings.Join(spec, "\n  "))
}

// create makes a workload without waiting for its pods.
func (r *rig) create(kind actions.Kind, name string, spec ...string) actions.Target {
	r.t.Helper()
	r.Apply(workloadYAML(kind, name, spec...))
	return actions.Target{Namespace: r.Name, Kind: kind, Name: name}
}

// run makes a workload and waits until it is ready.
func (r *rig) run(kind actions.Kind, name string, spec ...string) actions.Target {
	r.t.Helper()
	target := r.create(kind, name, spec...)
	r.WaitReady(string(kind), name)
	return target
}

func (r *rig) request(verb string, target actions.Target) *rest.Request {
	return r.Client.AppsV1().RESTClient().Verb(verb).Namespace(r.Name).Resource(strings.ToLower(string(target.Kind)) + "s").Name(target.Name)
}

// patchAs is somebody else's strategic merge patch.
func (r *rig) patchAs(manager string, target actions.Target, patch string) {
	r.t.Helper()
	request := r.request(http.MethodPatch, target).SetHeader("Content-Type", string(types.StrategicMergePatchType))
	r.must(request.Param("fieldManager", manager).Body([]byte(patch)).Do(r.t.Context()).Error())
}

func (r *rig) patch(target actions.Target, patch string) {
	r.t.Helper()
	r.patchAs("kubectl-patch", target, patch)
}

func (r *rig) setImage(target actions.Target, image string) {
	r.t.Helper()
	r.patch(target, fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}}`, image))
}

// release rolls an image out to the end.
func (r *rig) release(target actions.Target, image string) {
	r.t.Helper()
	r.setImage(target, image)
	r.WaitReady(string(target.Kind), target.Name)
}

func (r *rig) remove(target actions.Target) {
	r.t.Helper()
	r.must(r.request(http.MethodDelete, target).Do(r.t.Context()).Error())
}

func (r *rig) read(target actions.Target) actions.Workload {
	r.t.Helper()
	workload, err := actions.New("test", r.Client, actions.Options{}).Workload(r.t.Context(), target)
	r.must(err)
	return workload
}

func (r *rig) podUIDs() []types.UID {
	r.t.Helper()
	list, err := r.Client.CoreV1().Pods(r.Name).List(r.t.Context(), metav1.ListOptions{})
	r.must(err)
	var uids []types.UID
	for _, pod := range list.Items {
		if pod.DeletionTimestamp == nil {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}

// plan returns the plan as another process would get it, through JSON.
func (r *rig) plan(target actions.Target, action actions.Action) actions.Plan {
	r.t.Helper()
	plan, err := r.cluster.Plan(r.t.Context(), actions.Change{Target: target, Action: action})
	r.must(err)
	if button, err := json.Marshal(plan.Change); err != nil || len(button) > 500 {
		r.t.Errorf("the pinned change is too long for a button: %s, %v", button, err)
	}
	data, err := json.Marshal(plan)
	r.must(err)
	var stored actions.Plan
	r.must(json.Unmarshal(data, &stored))
	return stored
}

func (r *rig) refusePlan(target actions.Target, action actions.Action, reason actions.Reason, phrases ...string) *actions.Refusal {
	r.t.Helper()
	_, err := r.cluster.Plan(r.t.Context(), actions.Change{Target: target, Action: action})
	return r.expectRefusal(err, reason, phrases...)
}

func (r *rig) refuseApply(plan actions.Plan, reason actions.Reason, phrases ...string) *actions.Refusal {
	r.t.Helper()
	_, err := r.cluster.Apply(r.t.Context(), plan, nil)
	return r.expectRefusal(err, reason, phrases...)
}

func (r *rig) expectRefusal(err error, reason actions.Reason, phrases ...string) *actions.Refusal {
	r.t.Helper()
	var refusal *actions.Refusal
	if !errors.As(err, &refusal) || refusal.Reason != reason || refusal.Next == "" {
		r.t.Fatalf("got %#v, want a refusal for the reason %q with a next step", err, reason)
	}
	r.expectSaid([]string{refusal.Cause, refusal.Next}, phrases...)
	return refusal
}

func (r *rig) expectSaid(sentences []string, phrases ...string) {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(sentences, " "), phrase) {
			r.t.Errorf("%q does not say %q", sentences, phrase)
		}
	}
}

// write plans and applies, and returns what to follow.
func (r *rig) write(target actions.Target, action actions.Action) actions.Watch {
	r.t.Helper()
	plan := r.plan(target, action)
	receipt, err := r.cluster.Apply(r.t.Context(), plan, nil)
	r.must(err)
	return actions.Watch{Plan: plan, Receipt: receipt, Deadline: time.Now().Add(5 * time.Minute)}
}

// trail is the reports of one call to Follow, which runs in the background.
type trail struct {
	t       *testing.T
	mu      sync.Mutex
	reports []actions.Progress
	ended   bool
	err     error
}

func (r *rig) follow(watch actions.Watch) *trail {
	tr := &trail{t: r.t}
	var running sync.WaitGroup
	running.Go(func() {
		err := r.cluster.Follow(r.t.Context(), watch, func(progress actions.Progress) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.reports = append(tr.reports, progress)
		})
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.ended, tr.err = true, err
	})
	r.t.Cleanup(func() {
		running.Wait()
		if r.t.Failed() || tr.err != nil && !errors.Is(tr.err, context.Canceled) {
			r.t.Errorf("Follow returned %v after the reports %+v", tr.err, tr.reports)
		}
	})
	return tr
}

func (tr *trail) snapshot() (reports []actions.Progress, ended bool) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.reports), tr.ended
}

// reaches waits for a report in that state whose summary or cause has the phrase.
func (tr *trail) reaches(state actions.State, phrase string) actions.Progress {
	tr.t.Helper()
	var found actions.Progress
	kubetest.Eventually(tr.t, fmt.Sprintf("the report %s %q", state, phrase), func() bool {
		reports, ended := tr.snapshot()
		for _, found = range reports {
			if found.State == state && strings.Contains(found.Summary+" "+found.Cause, phrase) {
				return true
			}
		}
		if ended {
			tr.t.Fatalf("Follow ended without the report %s %q", state, phrase)
		}
		return false
	})
	return found
}

// endsIn waits for Follow to return, and checks its last report.
func (tr *trail) endsIn(state actions.State, summary string) actions.Progress {
	tr.t.Helper()
	var reports []actions.Progress
	kubetest.Eventually(tr.t, "Follow to return", func() (ended bool) {
		reports, ended = tr.snapshot()
		return ended
	})
	if len(reports) == 0 {
		tr.t.Fatal("Follow reported nothing")
	}
	last := reports[len(reports)-1]
	if last.State != state || summary != "" && last.Summary != summary {
		tr.t.Fatalf("the last report is %s %q, want %s %q", last.State, last.Summary, state, summary)
	}
	return last
}

func (tr *trail) never(state actions.State) {
	tr.t.Helper()
	reports, _ := tr.snapshot()
	if slices.ContainsFunc(reports, func(progress actions.Progress) bool { return progress.State == state }) {
		tr.t.Errorf("a report was %s", state)
	}
}

func offerLabels(offers []actions.Offer) string {
	var labels []string
	for _, offer := range offers {
		labels = append(labels, offer.Label)
	}
	return strings.Join(labels, ", ")
}
