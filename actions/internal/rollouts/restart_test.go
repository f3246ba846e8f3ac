package rollouts_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestRestartReplacesEveryPod(t *testing.T) {
	t.Parallel()
	for kind, test := range map[actions.Kind]struct{ spec, effect string }{
		actions.KindDeployment:  {"replicas: 3", "Pods are replaced gradually, following the deployment’s update strategy."},
		actions.KindStatefulSet: {"replicas: 3", "Pods are replaced one at a time, in reverse ordinal order."},
		actions.KindDaemonSet:   {"", "The pod on each node is replaced, following the daemon set’s update strategy."},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := r.Start(kind, "web", test.spec)
			old := r.PodUIDs()
			watch := r.Write(web, actions.Restart{})
			plan := *watch.Plan
			if !slices.Equal(plan.Effects, []string{test.effect}) || plan.Warnings != nil || plan.Confirm || plan.Rollout == nil {
				t.Errorf("got %+v", plan)
			}
			r.Follow(watch).EndsIn(actions.Done, fmt.Sprintf("%d/%[1]d ready", len(old)))
			if slices.ContainsFunc(r.PodUIDs(), func(uid types.UID) bool { return slices.Contains(old, uid) }) {
				t.Error("done while an old pod runs")
			}
		})
	}
}

func TestRestartHappensExactlyOnce(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Create(actions.KindDeployment, "web", "replicas: 0")
	first := r.Write(web, actions.Restart{})
	pinned, rival := r.Plan(web, actions.Restart{}), r.Plan(web, actions.Restart{})

	second := r.Write(pinned.Change.Target, pinned.Change.Action)
	if second.Receipt.Template == first.Receipt.Template || second.Plan.Change != pinned.Change {
		t.Errorf("a restart straight after another was lost: %+v", second)
	}
	r.TakeRequests()
	if noOp := r.Write(web, pinned.Change.Action).Plan.Found; noOp != "already restarted" {
		t.Errorf("Settled = %q", noOp)
	}
	_, err := r.Cluster.Apply(t.Context(), pinned, nil)
	r.Must(err)
	r.RefusePlan(web, rival.Change.Action, actions.Conflict, "Someone restarted")
	r.RefuseApply(rival, actions.Conflict, "Someone restarted")

	gradual := r.Plan(web, actions.Restart{})
	r.Patch(web, `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`)
	r.RefuseApply(gradual, actions.Conflict, "expected RollingUpdate, found Recreate")
	r.ExpectNoWrite()
}

func TestRestartOfAPodRollsItsWorkload(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	workloads := map[string]actions.Target{}
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		workloads[string(kind)] = r.Read(r.Start(kind, "web")).Target
	}
	pods, err := r.Client.CoreV1().Pods(r.Name).List(t.Context(), metav1.ListOptions{})
	r.Must(err)
	if len(pods.Items) < len(workloads) {
		t.Fatalf("only %d pods", len(pods.Items))
	}
	for _, pod := range pods.Items {
		target := actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: pod.Name, UID: pod.UID}
		if diff := cmp.Diff(workloads[pod.Labels["kind"]], r.Plan(target, actions.Restart{}).Change.Target); diff != "" {
			t.Error(diff)
		}
		target.UID = "earlier"
		r.RefusePlan(target, actions.Restart{}, actions.Gone, "different object")
	}

	for name, owner := range map[string]string{
		"bare": "",
		"custom": fmt.Sprintf("{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: web, uid: %s, controller: true}",
			workloads["StatefulSet"].UID),
	} {
		r.Apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, ownerReferences: [%s]}\n"+
			"spec: {containers: [{name: app, image: app}]}", name, owner))
		r.RefusePlan(actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: name}, actions.Restart{}, actions.Invalid,
			"This pod has no workload to roll")
	}
}
