package inspect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/logs"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestReadingAPod(t *testing.T) {
	t.Parallel()
	const said = "``` <!here> ```"
	d := actionstest.NewDrill(t, `
apiVersion: v1
kind: Pod
metadata: {name: bare, annotations: {sandbox.deckhand.dev/log: "`+said+`"}}
spec:
  initContainers: [{name: setup, image: "app:1"}, {name: proxy, image: "app:1", restartPolicy: Always}]
  containers: [{name: app, image: "app:1", resources: {requests: {cpu: 10m}}}]`)
	d.WaitReady("pod", "bare")

	found, err := inspect.FindPods(t.Context(), d.Kube, []string{"forbidden", d.Name}, "bare")
	if err != nil || len(found) != 1 || found[0].UID == "" {
		t.Fatalf("found %v, %v", found, err)
	}
	_, err = inspect.FindPods(t.Context(), d.Kube, []string{"forbidden"}, "bare")
	d.ExpectRefusal(err, actions.Forbidden, "list pods")
	if none, err := inspect.FindPods(t.Context(), d.Kube, []string{d.Name}, "bare,x=y"); err != nil || none != nil {
		t.Errorf("a name that cannot be finds %v, %v", none, err)
	}

	pod, err := inspect.Pod(t.Context(), d.Kube, found[0])
	d.Must(err)
	if pod.State != "Running" || !pod.Healthy || pod.Workload != nil || pod.Node == "" || len(pod.Containers) != 2 ||
		pod.Containers[0].Resources.Requests.Cpu().String() != "10m" || !pod.Containers[1].Sidecar {
		t.Errorf("got %+v", pod)
	}

	log, err := logs.Read(t.Context(), d.Kube, found[0], actions.LogQuery{})
	if err != nil || log.Containers[0] != "app" || !strings.HasSuffix(log.Text(), said) {
		t.Errorf("the log is %+v, %v", log, err)
	}
	_, err = logs.Read(t.Context(), d.Kube, found[0], actions.LogQuery{Previous: true})
	d.ExpectRefusal(err, actions.Invalid, "has not restarted")
	_, err = logs.Read(t.Context(), d.Kube, found[0], actions.LogQuery{Container: "nope"})
	d.ExpectRefusal(err, actions.Invalid, "no container “nope”")

	stale := found[0]
	stale.UID = "an-earlier-one"
	_, podErr := inspect.Pod(t.Context(), d.Kube, stale)
	_, whyErr := d.Why.Diagnose(t.Context(), stale)
	_, eventsErr := inspect.Events(t.Context(), d.Kube, stale)
	_, logsErr := logs.Read(t.Context(), d.Kube, stale, actions.LogQuery{})
	for _, err := range []error{podErr, whyErr, eventsErr, logsErr} {
		d.ExpectRefusal(err, actions.Gone, "different object")
	}
}

func TestEventsAreTheWorkloadsOwn(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 1, "web:1"),
		actionstest.DrillWorkload(actions.KindDeployment, "web-api", 1, "web:1"))
	d.WaitReady("deployment", "web-api")
	kubetest.Eventually(t, "events of all three kinds", func() bool {
		events, err := inspect.Events(t.Context(), d.Kube, d.Target(actions.KindDeployment, "web"))
		d.Must(err)
		kinds := map[string]bool{}
		for _, event := range events {
			if kinds[strings.Fields(event.Object)[0]] = true; strings.Contains(event.Object, "web-api") || event.At.IsZero() {
				t.Fatalf("got %+v", event)
			}
		}
		return len(kinds) == 3 && slices.IsSortedFunc(events, func(a, b actions.Event) int { return a.At.Compare(b.At) })
	})
}
