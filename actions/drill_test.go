package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// drill is a namespace in which to work an incident, with a Cluster that has only the chart's rights.
type drill struct {
	*kubetest.Namespace
	t   *testing.T
	bot *Cluster
	// writes counts the bot's requests that could change something.
	writes atomic.Int32
	// intercept, if set, answers the bot's writes.
	intercept func(*http.Request, http.RoundTripper) (*http.Response, error)
}

type drillTransport struct {
	drill *drill
	next  http.RoundTripper
}

func (t drillTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
		if t.drill.writes.Add(1); t.drill.intercept != nil {
			return t.drill.intercept(request, t.next)
		}
	}
	return t.next.RoundTrip(request)
}

func newDrill(t *testing.T, manifests ...string) *drill {
	t.Helper()
	d := &drill{Namespace: kubetest.New(t), t: t}
	d.NeedsSimulator()
	config, err := install.Apply(t.Context(), d.Config, d.Name, d.Name)
	d.check(err)
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return drillTransport{d, next} })
	d.bot = New("test", kubernetes.NewForConfigOrDie(config), Options{})
	d.Apply(strings.Join(manifests, "\n---\n"))
	return d
}

func drillWorkload(kind Kind, name string, replicas int, image string) string {
	count := fmt.Sprintf("replicas: %d", replicas)
	if kind == KindDaemonSet {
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

func (d *drill) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *drill) target(kind Kind, name string) Target {
	return Target{Namespace: d.Name, Kind: kind, Name: name}
}

// plan returns the plan as another process would read it.
func (d *drill) plan(target Target, action Action) Plan {
	d.t.Helper()
	plan, err := d.bot.Plan(d.t.Context(), Change{Target: target, Action: action})
	d.check(err)
	stored, err := json.Marshal(plan)
	d.check(err)
	var loaded Plan
	d.check(json.Unmarshal(stored, &loaded))
	return loaded
}

// apply also checks that Landed tells before from after.
func (d *drill) apply(plan Plan) Watch {
	d.t.Helper()
	_, before, err := d.bot.Landed(d.t.Context(), plan)
	d.check(err)
	receipt, err := d.bot.Apply(d.t.Context(), plan, nil)
	d.check(err)
	_, after, err := d.bot.Landed(d.t.Context(), plan)
	if err != nil || before || !after {
		d.t.Fatalf("landed: %t before the write, %t after it, %v", before, after, err)
	}
	return Watch{Plan: plan, Receipt: receipt, Deadline: time.Now().Add(2 * time.Minute)}
}

// follow returns a function that waits for the next report in a state, and fails if there is none.
func (d *drill) follow(watch Watch) func(State) Progress {
	ctx, cancel := context.WithCancel(d.t.Context())
	reports := make(chan Progress, 100)
	var following sync.WaitGroup
	following.Go(func() {
		defer close(reports)
		if err := d.bot.Follow(ctx, watch, func(progress Progress) { reports <- progress }); err != nil && ctx.Err() == nil {
			d.t.Error(err)
		}
	})
	d.t.Cleanup(func() { cancel(); following.Wait() })
	return func(state State) Progress {
		d.t.Helper()
		var seen []Progress
		for progress := range reports {
			if seen = append(seen, progress); progress.State == state {
				return progress
			}
		}
		d.t.Fatalf("no report was %s: %+v", state, seen)
		return Progress{}
	}
}

// refusedPlan checks that the change is refused at planning.
func (d *drill) refusedPlan(target Target, action Action, reason Reason, says ...string) {
	d.t.Helper()
	_, err := d.bot.Plan(d.t.Context(), Change{Target: target, Action: action})
	d.refused(err, reason, says...)
}

func (d *drill) refusedApply(plan Plan, reason Reason, says ...string) {
	d.t.Helper()
	_, err := d.bot.Apply(d.t.Context(), plan, nil)
	d.refused(err, reason, says...)
}

func (d *drill) refused(err error, reason Reason, says ...string) {
	d.t.Helper()
	var refusal *Refusal
	if !errors.As(err, &refusal) || refusal.Reason != reason || refusal.Next == "" {
		d.t.Fatalf("got %#v, want a refusal as %s with a next step", err, reason)
	}
	d.says([]string{refusal.Cause}, says...)
}

func (d *drill) says(sentences []string, parts ...string) {
	d.t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(sentences, "\n"), part) {
			d.t.Errorf("%q is not in %q", part, sentences)
		}
	}
}

func (d *drill) wrote(want int32) {
	d.t.Helper()
	if got := d.writes.Load(); got != want {
		d.t.Errorf("the bot sent %d writes, want %d", got, want)
	}
}

func (d *drill) pods(kind Kind, name string) []Pod {
	d.t.Helper()
	pods, err := d.bot.Pods(d.t.Context(), d.target(kind, name))
	d.check(err)
	return pods
}

func (d *drill) patchPodMetadata(name, metadata string) {
	d.t.Helper()
	_, err := d.Client.CoreV1().Pods(d.Name).Patch(d.t.Context(), name, types.MergePatchType, []byte(`{"metadata":`+metadata+`}`), metav1.PatchOptions{})
	d.check(err)
}
