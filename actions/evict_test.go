package actions

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// protect puts a budget on the pods of “web”, and waits until it has counted them.
func (d *drill) protect(name string, minAvailable, healthy int32) {
	d.t.Helper()
	d.Apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {minAvailable: %d, selector: {matchLabels: {app: web}}}}`, name, minAvailable))
	kubetest.Eventually(d.t, "the budget's status", func() bool {
		budget, err := d.Client.PolicyV1().PodDisruptionBudgets(d.Name).Get(d.t.Context(), name, metav1.GetOptions{})
		return err == nil && budget.Status.ObservedGeneration == budget.Generation && budget.Status.CurrentHealthy == healthy
	})
}

func TestEvictFollowsTheReplacement(t *testing.T) {
	t.Parallel()
	for _, kind := range []Kind{KindDeployment, KindStatefulSet, KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := newDrill(t, drillWorkload(kind, "web", 3, "web:1"))
			d.WaitReady(strings.ToLower(string(kind)), "web")
			before := d.pods(kind, "web")
			done := d.follow(d.apply(d.plan(before[0].Target, Evict{})))(Done)

			pod, err := d.bot.Pod(t.Context(), d.target(KindPod, strings.Fields(done.Summary)[1]))
			d.check(err)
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
	d := newDrill(t, drillWorkload(KindDeployment, "web", 2, "web:1"))
	d.WaitReady("deployment", "web")
	d.protect("guard", 2, 2)
	pod := d.pods(KindDeployment, "web")[0].Target
	plan := d.plan(pod, Evict{})
	d.says(plan.Warnings, "“guard”", "it will refuse")
	d.refusedApply(plan, Denied, "“guard”", "2 healthy, 2 required, 0 disruptions allowed")

	d.protect("second", 1, 2)
	d.refusedApply(plan, Denied, "more than one", "“guard”, “second”")
	d.wrote(2)
	if after, err := d.bot.Pod(t.Context(), pod); err != nil || !after.Healthy {
		t.Errorf("the pod is %+v, %v", after, err)
	}

	deletion := d.plan(pod, DeletePod{})
	d.says(deletion.Effects, "not consulted")
	d.follow(d.apply(deletion))(Done)
}

// A real budget lags only for moments, so the answer is played back, and a repeat would go through.
func TestLaggingBudgetNeverEvictsLate(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(KindDeployment, "web", 2, "web:1"))
	d.WaitReady("deployment", "web")
	d.protect("guard", 1, 2)
	d.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if d.writes.Load() > 1 {
			return next.RoundTrip(request)
		}
		return &http.Response{
			StatusCode: http.StatusTooManyRequests,
			Header:     http.Header{"Retry-After": {"10"}, "Content-Type": {"application/json"}},
			Body: io.NopCloser(strings.NewReader(`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"TooManyRequests","code":429,
				"details":{"retryAfterSeconds":10,"causes":[{"reason":"DisruptionBudget","message":"The disruption budget guard is still being processed by the server."}]}}`)),
		}, nil
	}
	plan := d.plan(d.pods(KindDeployment, "web")[0].Target, Evict{})
	d.refusedApply(plan, Busy, "guard is still being processed")
	d.wrote(1)
}

func TestOldButtonSparesARecreatedPod(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(KindStatefulSet, "db", 1, "db:1"))
	d.WaitReady("statefulset", "db")
	eviction, deletion := d.plan(d.target(KindPod, "db-0"), Evict{}), d.plan(d.target(KindPod, "db-0"), DeletePod{})
	d.says(deletion.Warnings, "identity", "only ready pod")
	d.follow(d.apply(deletion))(Done)

	d.refusedPlan(eviction.Change.Target, eviction.Change.Action, Gone, "different object")
	d.refusedApply(eviction, Gone, "different object")
	d.wrote(1)
	d.refusedApply(deletion, Gone, "different object")
	if pod := d.pods(KindStatefulSet, "db")[0]; !pod.Healthy {
		t.Errorf("the new db-0 is %s", pod.State)
	}
}

func TestReplacementStallsWithItsCause(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(KindDeployment, "web", 1, "web:1"))
	d.WaitReady("deployment", "web")
	d.Apply(drillWorkload(KindDeployment, "web", 1, "web:2-missing"))
	kubetest.Eventually(t, "the broken pod", func() bool { return d.pods(KindDeployment, "web")[0].Trouble != "" })
	stalled := d.follow(d.apply(d.plan(d.pods(KindDeployment, "web")[0].Target, Evict{})))(Stalled)
	d.says([]string{stalled.Cause}, "cannot pull its image “web:2-missing”")
}
