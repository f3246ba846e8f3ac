package actions_test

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
)

// drill is a rig in which to work an incident, with only the chart's rights.
type drill struct {
	*rig
	// writes counts the Cluster's requests that could change something.
	writes atomic.Int32
	// answer, if set, answers those.
	answer interceptor
}

func newDrill(t *testing.T, manifests ...string) *drill {
	t.Helper()
	d := &drill{rig: newRig(t)}
	d.NeedsSimulator()
	d.useChartRights()
	d.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
			if d.writes.Add(1); d.answer != nil {
				return d.answer(request, next)
			}
		}
		return next.RoundTrip(request)
	})
	d.Apply(strings.Join(manifests, "\n---\n"))
	return d
}

func drillWorkload(kind actions.Kind, name string, replicas int, image string) string {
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

func (d *drill) target(kind actions.Kind, name string) actions.Target {
	return actions.Target{Namespace: d.Name, Kind: kind, Name: name}
}

// apply also checks that Landed tells before from after.
func (d *drill) apply(plan actions.Plan) actions.Watch {
	d.t.Helper()
	_, before, err := d.cluster.Landed(d.t.Context(), plan)
	d.must(err)
	receipt, err := d.cluster.Apply(d.t.Context(), plan, nil)
	d.must(err)
	_, after, err := d.cluster.Landed(d.t.Context(), plan)
	if err != nil || before || !after {
		d.t.Fatalf("landed: %t before the write, %t after it, %v", before, after, err)
	}
	return actions.Watch{Plan: plan, Receipt: receipt, Deadline: time.Now().Add(2 * time.Minute)}
}

func (d *drill) wrote(want int32) {
	d.t.Helper()
	if got := d.writes.Load(); got != want {
		d.t.Errorf("the bot sent %d writes, want %d", got, want)
	}
}

func (d *drill) pods(kind actions.Kind, name string) []actions.Pod {
	d.t.Helper()
	pods, err := d.cluster.Pods(d.t.Context(), d.target(kind, name))
	d.must(err)
	return pods
}

func (d *drill) patchPodMetadata(name, metadata string) {
	d.t.Helper()
	_, err := d.Client.CoreV1().Pods(d.Name).
		Patch(d.t.Context(), name, types.MergePatchType, []byte(`{"metadata":`+metadata+`}`), metav1.PatchOptions{})
	d.must(err)
}
