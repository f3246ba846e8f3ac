package actions_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// protect puts a budget on the pods of “web”, and waits until it has counted them.
func (d *drill) protect(name string, minAvailable, healthy int32) {
	d.t.Helper()
	d.Apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s},
		spec: {minAvailable: %d, selector: {matchLabels: {app: web}}}}`, name, minAvailable))
	kubetest.Eventually(d.t, "the budget's status", func() bool {
		budget, err := d.Client.PolicyV1().PodDisruptionBudgets(d.Name).Get(d.t.Context(), name, metav1.GetOptions{})
		return err == nil && budget.Status.ObservedGeneration == budget.Generation && budget.Status.CurrentHealthy == healthy
	})
}

func TestEvictFollowsTheReplacement(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := newDrill(t, drillWorkload(kind, "web", 3, "web:1"))
			d.WaitReady(strings.ToLower(string(kind)), "web")
			before := d.pods(kind, "web")
			done := d.follow(d.apply(d.plan(before[0].Target, actions.Evict{}))).reaches(actions.Done, "")

			pod, err := d.cluster.Pod(t.Context(), d.target(actions.KindPod, strings.Fields(done.Summary)[1]))
			d.must(err)
			for _, old := range before {
				if !pod.Healthy || pod.Target == old.Target {
					t.Errorf("%q, but that pod is not new and ready: %+v", done.Summary, pod)
				}
			}
		})
	}
}

func TestBudgetsRefuseEviction(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 2, "web:1"))
	d.WaitReady("deployment", "web")
	d.protect("guard", 2, 2)
	pod := d.pods(actions.KindDeployment, "web")[0].Target
	plan := d.plan(pod, actions.Evict{})
	d.expectSaid(plan.Warnings, "“guard”", "it will refuse")
	d.refuseApply(plan, actions.Denied, "“guard”", "2 healthy, 2 required, 0 disruptions allowed")

	d.protect("second", 1, 2)
	d.refuseApply(plan, actions.Denied, "more than one", "“guard”, “second”")
	d.wrote(2)
	if after, err := d.cluster.Pod(t.Context(), pod); err != nil || !after.Healthy {
		t.Errorf("the pod is %+v, %v", after, err)
	}

	deletion := d.plan(pod, actions.DeletePod{})
	d.expectSaid(deletion.Effects, "not consulted")
	d.follow(d.apply(deletion)).reaches(actions.Done, "")
}

// A real budget lags only for moments, so the answer is played back, and a repeat would go through.
func TestLaggingBudgetNeverEvictsLate(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 2, "web:1"))
	d.WaitReady("deployment", "web")
	d.protect("guard", 1, 2)
	d.answer = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if d.writes.Load() > 1 {
			return next.RoundTrip(request)
		}
		return &http.Response{
			StatusCode: http.StatusTooManyRequests,
			Header:     http.Header{"Retry-After": {"10"}, "Content-Type": {"application/json"}},
			Body: io.NopCloser(strings.NewReader(`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"TooManyRequests","code":429,
				"details":{"retryAfterSeconds":10,"causes":[{"reason":"DisruptionBudget",
					"message":"The disruption budget guard is still being processed by the server."}]}}`)),
		}, nil
	}
	plan := d.plan(d.pods(actions.KindDeployment, "web")[0].Target, actions.Evict{})
	d.refuseApply(plan, actions.Busy, "guard is still being processed")
	d.wrote(1)
}

func TestOldButtonSparesARecreatedPod(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindStatefulSet, "db", 1, "db:1"))
	d.WaitReady("statefulset", "db")
	eviction, deletion := d.plan(d.target(actions.KindPod, "db-0"), actions.Evict{}),
		d.plan(d.target(actions.KindPod, "db-0"), actions.DeletePod{})
	d.expectSaid(deletion.Warnings, "identity", "only ready pod")
	d.follow(d.apply(deletion)).reaches(actions.Done, "")

	d.refusePlan(eviction.Change.Target, eviction.Change.Action, actions.Gone, "different object")
	d.refuseApply(eviction, actions.Gone, "different object")
	d.wrote(1)
	d.refuseApply(deletion, actions.Gone, "different object")
	if pod := d.pods(actions.KindStatefulSet, "db")[0]; !pod.Healthy {
		t.Errorf("the new db-0 is %s", pod.State)
	}
}

func TestReplacementStallsWithItsCause(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 1, "web:1"))
	d.WaitReady("deployment", "web")
	d.Apply(drillWorkload(actions.KindDeployment, "web", 1, "web:2-missing"))
	kubetest.Eventually(t, "the broken pod", func() bool { return d.pods(actions.KindDeployment, "web")[0].Trouble != "" })
	stalled := d.follow(d.apply(d.plan(d.pods(actions.KindDeployment, "web")[0].Target, actions.Evict{}))).reaches(actions.Stalled, "")
	d.expectSaid([]string{stalled.Cause}, "cannot pull its image “web:2-missing”")
}
