package actions_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestDeleteWithoutWaiting(t *testing.T) {
	t.Parallel()
	d := newDrill(t, `
apiVersion: v1
kind: Pod
metadata: {name: bare, annotations: {sandbox.deckhand.dev/stop-after: never}}
spec: {containers: [{name: app, image: "app:1"}]}`)
	d.WaitReady("pod", "bare")
	d.patchPodMetadata("bare", `{"finalizers":["example.com/hold"]}`)
	pod := d.target(actions.KindPod, "bare")

	gentle := d.plan(pod, actions.DeletePod{})
	d.expectSaid(gentle.Warnings, "Nothing will recreate", "example.com/hold")
	d.apply(gentle)
	if settled := d.plan(pod, actions.Evict{}).Settled; settled != "already terminating" {
		t.Errorf("evicting it too: %q", settled)
	}

	now := d.plan(pod, actions.DeletePod{Now: true})
	if gentle.Right != "delete" || now.Right != "delete-now" || now.Change.Right() != now.Right {
		t.Errorf("rights: %s and %s", gentle.Right, now.Right)
	}
	trail := d.follow(d.apply(now))
	trail.reaches(actions.Working, "")
	d.patchPodMetadata("bare", `{"finalizers":null}`)
	trail.reaches(actions.Done, "")
	_, err := d.cluster.Pod(t.Context(), pod)
	d.expectRefusal(err, actions.Gone)
}

func TestDeletingAnEndedPodAwaitsNoReplacement(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 1, "web:1"))
	d.WaitReady("deployment", "web")
	pod := d.pods(actions.KindDeployment, "web")[0].Target
	_, err := d.Client.CoreV1().Pods(d.Name).
		Patch(t.Context(), pod.Name, types.MergePatchType, []byte(`{"status":{"phase":"Failed"}}`), metav1.PatchOptions{}, "status")
	d.must(err)
	kubetest.Eventually(t, "the replacement", func() bool { return len(d.pods(actions.KindDeployment, "web")) == 2 })

	plan := d.plan(pod, actions.DeletePod{})
	d.expectSaid(plan.Effects, "already ended")
	d.follow(d.apply(plan)).reaches(actions.Done, "")
}

func TestDeleteIsDoneWhenThePodsAreGone(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := newDrill(t, drillWorkload(kind, "web", 2, "web:1"),
				`{apiVersion: v1, kind: Pod, metadata: {name: stranger, labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}`)
			d.WaitReady(strings.ToLower(string(kind)), "web")
			slow := d.pods(kind, "web")[0].Target.Name
			d.patchPodMetadata(slow, `{"finalizers":["example.com/hold"]}`)

			plan := d.plan(d.target(kind, "web"), actions.Delete{})
			trail := d.follow(d.apply(plan))
			trail.reaches(actions.Working, "")
			d.patchPodMetadata(slow, `{"finalizers":null}`)
			trail.reaches(actions.Done, "")
			if pods, err := d.Client.CoreV1().Pods(d.Name).List(t.Context(), metav1.ListOptions{}); err != nil || len(pods.Items) != 1 {
				t.Errorf("%d pods are left, want only the stranger: %v", len(pods.Items), err)
			}

			d.Apply(drillWorkload(kind, "web", 0, "web:1"))
			d.refuseApply(plan, actions.Gone, "different object")
		})
	}
}

func TestDeleteAutoscaler(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(cpuMetric))
	d.patchAutoscaler(`{"metadata":{"labels":{"scaledobject.keda.sh/name":"web"}}}`)
	plan := d.plan(d.auto(), actions.Delete{})
	d.expectSaid(plan.Warnings, "KEDA")
	want := (actions.Permission{Verb: "delete", Group: "autoscaling", Resource: "horizontalpodautoscalers", Name: "auto"})
	if plan.Needs[0] != want {
		t.Errorf("needs %v", plan.Needs)
	}
	d.follow(d.apply(plan)).reaches(actions.Done, "")
	d.refusePlan(d.auto(), actions.Delete{}, actions.Gone)
}
