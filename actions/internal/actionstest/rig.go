package actionstest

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
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/actions/why"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// Rig is a namespace on the shared control plane, and a Cluster whose requests it records.
type Rig struct {
	*kubetest.Namespace
	T *testing.T
	// Cluster and Why work through Kube, whose requests are recorded.
	Kube    *kube.Client
	Cluster *operate.Cluster
	Why     *why.Diagnoser

	mu        sync.Mutex
	requests  []string
	intercept Interceptor
}

// Interceptor stands between the Cluster and the API server.
type Interceptor func(request *http.Request, next http.RoundTripper) (*http.Response, error)

type rigTransport struct {
	rig  *Rig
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

// NewRig returns a rig whose client has every right.
func NewRig(t *testing.T) *Rig {
	t.Helper()
	r := &Rig{Namespace: kubetest.New(t), T: t}
	r.Connect("", kube.Options{})
	return r
}

// Connect replaces the Cluster with one that acts as the user, or with every right.
func (r *Rig) Connect(user string, options kube.Options) {
	r.T.Helper()
	config := rest.CopyConfig(r.Config)
	config.Impersonate.UserName = user
	r.connectWith(config, options)
}

// UseChartRights replaces the Cluster with one that has the chart's account.
func (r *Rig) UseChartRights() {
	r.T.Helper()
	config, err := install.Apply(r.T.Context(), r.Config, r.Name, r.Name)
	r.Must(err)
	r.connectWith(config, kube.Options{})
}

func (r *Rig) connectWith(config *rest.Config, options kube.Options) {
	r.T.Helper()
	config.QPS, config.RateLimiter = -1, nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return rigTransport{r, next} })
	client, err := kubernetes.NewForConfig(config)
	r.Must(err)
	options.Dynamic, err = dynamic.NewForConfig(config)
	r.Must(err)
	r.Kube = kube.New("test", client, options)
	r.Cluster, r.Why = operate.New(r.Kube), why.New(r.Kube)
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// InterceptWith sends the client's requests through intercept from now on.
func (r *Rig) InterceptWith(intercept Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// TakeRequests returns the Cluster's requests since the last call, as in "GET deployments/web".
func (r *Rig) TakeRequests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.requests
	r.requests = nil
	return taken
}

// ExpectNoWrite checks that the requests since [Rig.TakeRequests] were reads and dry runs.
func (r *Rig) ExpectNoWrite() {
	r.T.Helper()
	for _, request := range r.TakeRequests() {
		if !strings.HasPrefix(request, "GET ") && !strings.HasPrefix(request, "DRY-RUN ") {
			r.T.Errorf("unexpected write: %s", request)
		}
	}
}

// WorkloadYAML is a workload of one container, app. Spec is further lines of its spec, not indented.
func WorkloadYAML(kind actions.Kind, name string, spec ...string) string {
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

// Create makes a workload without waiting for its pods.
func (r *Rig) Create(kind actions.Kind, name string, spec ...string) actions.Target {
	r.T.Helper()
	r.Apply(WorkloadYAML(kind, name, spec...))
	return actions.Target{Namespace: r.Name, Kind: kind, Name: name}
}

// Start makes a workload and waits until it is ready.
func (r *Rig) Start(kind actions.Kind, name string, spec ...string) actions.Target {
	r.T.Helper()
	target := r.Create(kind, name, spec...)
	r.WaitReady(string(kind), name)
	return target
}

// Request starts somebody else's request about a built-in workload.
func (r *Rig) Request(verb string, target actions.Target) *rest.Request {
	return r.Client.AppsV1().RESTClient().Verb(verb).Namespace(r.Name).Resource(strings.ToLower(string(target.Kind)) + "s").Name(target.Name)
}

// PatchAs is somebody else's strategic merge patch.
func (r *Rig) PatchAs(manager string, target actions.Target, patch string) {
	r.T.Helper()
	request := r.Request(http.MethodPatch, target).SetHeader("Content-Type", string(types.StrategicMergePatchType))
	r.Must(request.Param("fieldManager", manager).Body([]byte(patch)).Do(r.T.Context()).Error())
}

// Patch is [Rig.PatchAs] for a person who runs kubectl.
func (r *Rig) Patch(target actions.Target, patch string) {
	r.T.Helper()
	r.PatchAs("kubectl-patch", target, patch)
}

// SetImage starts a rollout, and does not wait for it.
func (r *Rig) SetImage(target actions.Target, image string) {
	r.T.Helper()
	r.Patch(target, fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}}`, image))
}

// Release rolls an image out to the end.
func (r *Rig) Release(target actions.Target, image string) {
	r.T.Helper()
	r.SetImage(target, image)
	r.WaitReady(string(target.Kind), target.Name)
}

// Remove deletes a workload as somebody else.
func (r *Rig) Remove(target actions.Target) {
	r.T.Helper()
	r.Must(r.Request(http.MethodDelete, target).Do(r.T.Context()).Error())
}

// Read describes a workload, with requests that are not recorded.
func (r *Rig) Read(target actions.Target) actions.Workload {
	r.T.Helper()
	workload, err := inspect.Workload(r.T.Context(), kube.New("test", r.Client, kube.Options{}), target)
	r.Must(err)
	return workload
}

// PodUIDs lists the namespace's pods that are not terminating.
func (r *Rig) PodUIDs() []types.UID {
	r.T.Helper()
	list, err := r.Client.CoreV1().Pods(r.Name).List(r.T.Context(), metav1.ListOptions{})
	r.Must(err)
	var uids []types.UID
	for _, pod := range list.Items {
		if pod.DeletionTimestamp == nil {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}

// Plan returns the plan as another process would get it, through JSON.
func (r *Rig) Plan(target actions.Target, action actions.Action) actions.Plan {
	r.T.Helper()
	plan, err := r.Cluster.Plan(r.T.Context(), actions.Change{Target: target, Action: action})
	r.Must(err)
	_, isManifest := action.(actions.EditAutoscaler) // which only ever travels in a form
	if button, err := json.Marshal(plan.Change); err != nil || len(button) > 1000 && !isManifest {
		r.T.Errorf("the pinned change is too long for a button: %s, %v", button, err)
	}
	data, err := json.Marshal(plan)
	r.Must(err)
	var stored actions.Plan
	r.Must(json.Unmarshal(data, &stored))
	return stored
}

// RefusePlan expects the plan to be refused: see [Rig.ExpectRefusal].
func (r *Rig) RefusePlan(target actions.Target, action actions.Action, reason actions.Reason, phrases ...string) *actions.Refusal {
	r.T.Helper()
	_, err := r.Cluster.Plan(r.T.Context(), actions.Change{Target: target, Action: action})
	return r.ExpectRefusal(err, reason, phrases...)
}

// RefuseApply expects the write to be refused: see [Rig.ExpectRefusal].
func (r *Rig) RefuseApply(plan actions.Plan, reason actions.Reason, phrases ...string) *actions.Refusal {
	r.T.Helper()
	_, err := r.Cluster.Apply(r.T.Context(), plan, nil)
	return r.ExpectRefusal(err, reason, phrases...)
}

// ExpectRefusal checks that err is a refusal for that reason, which says what to do next and has all the phrases.
func (r *Rig) ExpectRefusal(err error, reason actions.Reason, phrases ...string) *actions.Refusal {
	r.T.Helper()
	var refusal *actions.Refusal
	if !errors.As(err, &refusal) || refusal.Reason != reason || refusal.Next == "" {
		r.T.Fatalf("got %#v, want a refusal for the reason %q with a next step", err, reason)
	}
	r.ExpectSaid([]string{refusal.Cause, refusal.Next}, phrases...)
	return refusal
}

// ExpectSaid checks that each phrase is in the sentences.
func (r *Rig) ExpectSaid(sentences []string, phrases ...string) {
	r.T.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(sentences, " "), phrase) {
			r.T.Errorf("%q does not say %q", sentences, phrase)
		}
	}
}

// Write plans and applies, and returns what to follow.
func (r *Rig) Write(target actions.Target, action actions.Action) actions.Watch {
	r.T.Helper()
	plan := r.Plan(target, action)
	receipt, err := r.Cluster.Apply(r.T.Context(), plan, nil)
	r.Must(err)
	return actions.Watch{Plan: &plan, Receipt: receipt, Deadline: time.Now().Add(5 * time.Minute)}
}

// OfferLabels joins the labels with commas.
func OfferLabels(offers []actions.Offer) string {
	var labels []string
	for _, offer := range offers {
		labels = append(labels, offer.Label)
	}
	return strings.Join(labels, ", ")
}
