package removal_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestDeleteWithoutWaiting(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, `
apiVersion: v1
kind: Pod
metadata: {name: bare, annotations: {sandbox.deckhand.dev/stop-after: never}}
spec: {containers: [{name: app, image: "app:1"}]}`)
	d.WaitReady("pod", "bare")
	d.PatchPodMetadata("bare", `{"finalizers":["example.com/hold"]}`)
	pod := d.Target(actions.KindPod, "bare")

	gentle := d.Plan(pod, actions.DeletePod{})
	d.ExpectSaid(gentle.Warnings, "Nothing will recreate", "example.com/hold")
	d.ApplyPlan(gentle)
	readBack, _, err := d.Cluster.Landed(t.Context(), gentle)
	d.Must(err)
	d.ExpectSaid([]string{readBack.Warning}, "it may not have been me")
	if noOp := d.Plan(pod, actions.Evict{}).Found; noOp != "already terminating" {
		t.Errorf("evicting it too: %q", noOp)
	}

	now := d.Plan(pod, actions.DeletePod{Now: true})
	if gentle.Right != "delete" || now.Right != "delete-now" || now.Change.Right() != now.Right {
		t.Errorf("rights: %s and %s", gentle.Right, now.Right)
	}
	trail := d.Follow(d.ApplyPlan(now))
	trail.Reaches(actions.Working, "")
	d.PatchPodMetadata("bare", `{"finalizers":null}`)
	trail.Reaches(actions.Done, "")
	_, err = inspect.Pod(t.Context(), d.Kube, pod)
	d.ExpectRefusal(err, actions.Gone)
}

func TestDeletingAnEndedPodAwaitsNoReplacement(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 1, "web:1"))
	d.WaitReady("deployment", "web")
	pod := d.Pods(actions.KindDeployment, "web")[0].Target
	_, err := d.Client.CoreV1().Pods(d.Name).
		Patch(t.Context(), pod.Name, types.MergePatchType, []byte(`{"status":{"phase":"Failed"}}`), metav1.PatchOptions{}, "status")
	d.Must(err)
	kubetest.Eventually(t, "the replacement", func() bool { return len(d.Pods(actions.KindDeployment, "web")) == 2 })

	plan := d.Plan(pod, actions.DeletePod{})
	d.ExpectSaid(plan.Effects, "already ended")
	d.Follow(d.ApplyPlan(plan)).Reaches(actions.Done, "")
}

func TestDeleteIsDoneWhenThePodsAreGone(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := actionstest.NewDrill(t, actionstest.DrillWorkload(kind, "web", 2, "web:1"),
				`{apiVersion: v1, kind: Pod, metadata: {name: stranger, labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}`)
			d.WaitReady(strings.ToLower(string(kind)), "web")
			slow := d.Pods(kind, "web")[0].Target.Name
			d.PatchPodMetadata(slow, `{"finalizers":["example.com/hold"]}`)

			plan := d.Plan(d.Target(kind, "web"), actions.Delete{})
			trail := d.Follow(d.ApplyPlan(plan))
			trail.Reaches(actions.Working, "")
			d.PatchPodMetadata(slow, `{"finalizers":null}`)
			trail.Reaches(actions.Done, "")
			if pods, err := d.Client.CoreV1().Pods(d.Name).List(t.Context(), metav1.ListOptions{}); err != nil || len(pods.Items) != 1 {
				t.Errorf("%d pods are left, want only the stranger: %v", len(pods.Items), err)
			}

			d.Apply(actionstest.DrillWorkload(kind, "web", 0, "web:1"))
			d.RefuseApply(plan, actions.Gone, "different object")
		})
	}
}

func TestDeleteAutoscaler(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.CPUMetric))
	d.PatchAutoscaler(`{"metadata":{"labels":{"scaledobject.keda.sh/name":"web"}}}`)
	plan := d.Plan(d.Auto(), actions.Delete{})
	d.ExpectSaid(plan.Warnings, "KEDA")
	want := (actions.Permission{Verb: "delete", Group: "autoscaling", Resource: "horizontalpodautoscalers", Name: "auto"})
	if plan.Needs[0] != want {
		t.Errorf("needs %v", plan.Needs)
	}
	d.Follow(d.ApplyPlan(plan)).Reaches(actions.Done, "")
	d.RefusePlan(d.Auto(), actions.Delete{}, actions.Gone)
}
