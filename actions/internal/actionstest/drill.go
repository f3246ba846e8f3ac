package actionstest

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
)

// Drill is a rig in which to work an incident, with only the chart's rights.
type Drill struct {
	*Rig
	// Writes counts the Cluster's requests that could change something.
	Writes atomic.Int32
	// answer, if set, answers those.
	Answer Interceptor
}

// NewDrill applies the manifests. It skips the test on a cluster whose nodes are not simulated.
func NewDrill(t *testing.T, manifests ...string) *Drill {
	t.Helper()
	d := &Drill{Rig: NewRig(t)}
	d.NeedsSimulator()
	d.UseChartRights()
	d.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
			if d.Writes.Add(1); d.Answer != nil {
				return d.Answer(request, next)
			}
		}
		return next.RoundTrip(request)
	})
	d.Apply(strings.Join(manifests, "\n---\n"))
	return d
}

// DrillWorkload is the manifest of a workload whose one container has sizes.
func DrillWorkload(kind actions.Kind, name string, replicas int, image string) string {
	count := fmt.Sprintf("replicas: %d", replicas)
	if kind == actions.KindDaemonSet {
		count = ""
	}
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  %s
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      containers: [{name: app, image: "%[4]s", resources: {requests: {cpu: 10m}, limits: {memory: 16Mi}}}]
`, kind, name, count, image)
}

// Target names an object in the drill's namespace.
func (d *Drill) Target(kind actions.Kind, name string) actions.Target {
	return actions.Target{Namespace: d.Name, Kind: kind, Name: name}
}

// ApplyPlan also checks that Landed tells before from after.
func (d *Drill) ApplyPlan(plan actions.Plan) actions.Watch {
	d.T.Helper()
	_, before, err := d.Cluster.Landed(d.T.Context(), plan)
	d.Must(err)
	receipt, err := d.Cluster.Apply(d.T.Context(), plan, nil)
	d.Must(err)
	_, after, err := d.Cluster.Landed(d.T.Context(), plan)
	if err != nil || before || !after {
		d.T.Fatalf("landed: %t before the write, %t after it, %v", before, after, err)
	}
	return actions.Watch{Plan: &plan, Receipt: receipt, Deadline: time.Now().Add(2 * time.Minute)}
}

// Wrote checks how many writes the client has sent.
func (d *Drill) Wrote(want int32) {
	d.T.Helper()
	if got := d.Writes.Load(); got != want {
		d.T.Errorf("the bot sent %d writes, want %d", got, want)
	}
}

// Pods describes a workload's pods.
func (d *Drill) Pods(kind actions.Kind, name string) []actions.Pod {
	d.T.Helper()
	pods, err := inspect.Pods(d.T.Context(), d.Kube, d.Target(kind, name))
	d.Must(err)
	return pods
}

// PatchPodMetadata merges JSON into a pod's metadata, as somebody else.
func (d *Drill) PatchPodMetadata(name, metadata string) {
	d.T.Helper()
	_, err := d.Client.CoreV1().Pods(d.Name).
		Patch(d.T.Context(), name, types.MergePatchType, []byte(`{"metadata":`+metadata+`}`), metav1.PatchOptions{})
	d.Must(err)
}
