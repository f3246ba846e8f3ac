package actions_test

import (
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
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// rig is a namespace on the shared control plane, and a Cluster whose requests it records.
type rig struct {
	*kubetest.Namespace
	t       *testing.T
	cluster *actions.Cluster
	// client is the Cluster's own.
	client kubernetes.Interface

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
	method := request.Method
	if request.URL.Query().Has("dryRun") {
		method = "DRY-RUN"
	}
	rt.rig.mu.Lock()
	rt.rig.requests = append(rt.rig.requests, method+" "+path)
	intercept := rt.rig.intercept
	rt.rig.mu.Unlock()
	if intercept != nil {
		return intercept(request, rt.next)
	}
	response, err := rt.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusConflict && strings.HasSuffix(path, "/scale") {
		// A scale is first sent at the version that its plan saw, and that is how it learns of a newer one.
		rt.rig.mu.Lock()
		defer rt.rig.mu.Unlock()
		if i := slices.Index(rt.rig.requests, method+" "+path); i >= 0 {
			rt.rig.requests = slices.Delete(rt.rig.requests, i, i+1)
		}
	}
	return response, err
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
	config.Impersonate.UserName = user
	r.connectWith(config, options)
}

// useChartRights replaces the Cluster with one that has the chart's account.
func (r *rig) useChartRights() {
	r.t.Helper()
	config, err := install.Apply(r.t.Context(), r.Config, r.Name, r.Name)
	r.must(err)
	r.connectWith(config, actions.Options{})
}

func (r *rig) connectWith(config *rest.Config, options actions.Options) {
	r.t.Helper()
	config.QPS, config.RateLimiter = -1, nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return rigTransport{r, next} })
	client, err := kubernetes.NewForConfig(config)
	r.must(err)
	options.Dynamic, err = dynamic.NewForConfig(config)
	r.must(err)
	r.client, r.cluster = client, actions.New("test", client, options)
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
		if !strings.HasPrefix(request, "GET ") && !strings.HasPrefix(request, "DRY-RUN ") {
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
	_, isManifest := action.(actions.EditAutoscaler) // which only ever travels in a form
	if button, err := json.Marshal(plan.Change); err != nil || len(button) > 1000 && !isManifest {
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

func offerLabels(offers []actions.Offer) string {
	var labels []string
	for _, offer := range offers {
		labels = append(labels, offer.Label)
	}
	return strings.Join(labels, ", ")
}
