package removal_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// protect puts a budget on the pods of “web”, and waits until it has counted them.
func protect(d *actionstest.Drill, name string, minAvailable, healthy int32) {
	d.T.Helper()
	d.Apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s},
		spec: {minAvailable: %d, selector: {matchLabels: {app: web}}}}`, name, minAvailable))
	kubetest.Eventually(d.T, "the budget's status", func() bool {
		budget, err := d.Client.PolicyV1().PodDisruptionBudgets(d.Name).Get(d.T.Context(), name, metav1.GetOptions{})
		return err == nil && budget.Status.ObservedGeneration == budget.Generation && budget.Status.CurrentHealthy == healthy
	})
}

func TestEvictFollowsTheReplacement(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := actionstest.NewDrill(t, actionstest.DrillWorkload(kind, "web", 3, "web:1"))
			d.WaitReady(strings.ToLower(string(kind)), "web")
			before := d.Pods(kind, "web")
			done := d.Follow(d.ApplyPlan(d.Plan(before[0].Target, actions.Evict{}))).Reaches(actions.Done, "")

			pod, err := inspect.Pod(t.Context(), d.Kube, d.Target(actions.KindPod, strings.Fields(done.Summary)[1]))
			d.Must(err)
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
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 2, "web:1"))
	d.WaitReady("deployment", "web")
	protect(d, "guard", 2, 2)
	pod := d.Pods(actions.KindDeployment, "web")[0].Target
	plan := d.Plan(pod, actions.Evict{})
	d.ExpectSaid(plan.Warnings, "“guard”", "it will refuse")
	d.RefuseApply(plan, actions.Denied, "“guard”", "2 healthy, 2 required, 0 disruptions allowed")

	protect(d, "second", 1, 2)
	d.RefuseApply(plan, actions.Denied, "more than one", "“guard”, “second”")
	d.Wrote(2)
	if after, err := inspect.Pod(t.Context(), d.Kube, pod); err != nil || !after.Healthy {
		t.Errorf("the pod is %+v, %v", after, err)
	}

	deletion := d.Plan(pod, actions.DeletePod{})
	d.ExpectSaid(deletion.Effects, "not consulted")
	d.Follow(d.ApplyPlan(deletion)).Reaches(actions.Done, "")
}

// A real budget lags only for moments, so the answer is played back, and a repeat would go through.
func TestLaggingBudgetNeverEvictsLate(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 2, "web:1"))
	d.WaitReady("deployment", "web")
	protect(d, "guard", 1, 2)
	d.Answer = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if d.Writes.Load() > 1 {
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
	plan := d.Plan(d.Pods(actions.KindDeployment, "web")[0].Target, actions.Evict{})
	d.RefuseApply(plan, actions.Busy, "guard is still being processed")
	d.Wrote(1)
}

func TestOldButtonSparesARecreatedPod(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindStatefulSet, "db", 1, "db:1"))
	d.WaitReady("statefulset", "db")
	eviction, deletion := d.Plan(d.Target(actions.KindPod, "db-0"), actions.Evict{}),
		d.Plan(d.Target(actions.KindPod, "db-0"), actions.DeletePod{})
	d.ExpectSaid(deletion.Warnings, "identity", "only ready pod")
	d.Follow(d.ApplyPlan(deletion)).Reaches(actions.Done, "")

	d.RefusePlan(eviction.Change.Target, eviction.Change.Action, actions.Gone, "different object")
	d.RefuseApply(eviction, actions.Gone, "different object")
	d.Wrote(1)
	d.RefuseApply(deletion, actions.Gone, "different object")
	if pod := d.Pods(actions.KindStatefulSet, "db")[0]; !pod.Healthy {
		t.Errorf("the new db-0 is %s", pod.State)
	}
}

func TestReplacementStallsWithItsCause(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 1, "web:1"))
	d.WaitReady("deployment", "web")
	d.Apply(actionstest.DrillWorkload(actions.KindDeployment, "web", 1, "web:2-missing"))
	kubetest.Eventually(t, "the broken pod", func() bool { return d.Pods(actions.KindDeployment, "web")[0].Trouble != "" })
	stalled := d.Follow(d.ApplyPlan(d.Plan(d.Pods(actions.KindDeployment, "web")[0].Target, actions.Evict{}))).Reaches(actions.Stalled, "")
	d.ExpectSaid([]string{stalled.Cause}, "cannot pull its image “web:2-missing”")
}
