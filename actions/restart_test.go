package actions_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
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
			r := newRig(t)
			web := r.run(kind, "web", test.spec)
			old := r.podUIDs()
			watch := r.write(web, actions.Restart{})
			plan := watch.Plan
			if !slices.Equal(plan.Effects, []string{test.effect}) || plan.Warnings != nil || plan.Confirm || plan.Rollout == nil {
				t.Errorf("got %+v", plan)
			}
			r.follow(watch).endsIn(actions.Done, fmt.Sprintf("%d/%[1]d ready", len(old)))
			if slices.ContainsFunc(r.podUIDs(), func(uid types.UID) bool { return slices.Contains(old, uid) }) {
				t.Error("done while an old pod runs")
			}
		})
	}
}

func TestRestartHappensExactlyOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.create(actions.KindDeployment, "web", "replicas: 0")
	first := r.write(web, actions.Restart{})
	pinned, rival := r.plan(web, actions.Restart{}), r.plan(web, actions.Restart{})

	second := r.write(pinned.Change.Target, pinned.Change.Action)
	if second.Receipt.Template == first.Receipt.Template || second.Plan.Change != pinned.Change {
		t.Errorf("a restart straight after another was lost: %+v", second)
	}
	r.takeRequests()
	if settled := r.write(web, pinned.Change.Action).Plan.Settled; settled != "already restarted" {
		t.Errorf("Settled = %q", settled)
	}
	_, err := r.cluster.Apply(t.Context(), pinned, nil)
	r.must(err)
	r.refusePlan(web, rival.Change.Action, actions.Conflict, "Someone restarted")
	r.refuseApply(rival, actions.Conflict, "Someone restarted")

	gradual := r.plan(web, actions.Restart{})
	r.patch(web, `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`)
	r.refuseApply(gradual, actions.Conflict, "expected RollingUpdate, found Recreate")
	r.expectNoWrite()
}

func TestRestartOfAPodRollsItsWorkload(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	workloads := map[string]actions.Target{}
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		workloads[string(kind)] = r.read(r.run(kind, "web")).Target
	}
	pods, err := r.Client.CoreV1().Pods(r.Name).List(t.Context(), metav1.ListOptions{})
	r.must(err)
	if len(pods.Items) < len(workloads) {
		t.Fatalf("only %d pods", len(pods.Items))
	}
	for _, pod := range pods.Items {
		target := actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: pod.Name, UID: pod.UID}
		if diff := cmp.Diff(workloads[pod.Labels["kind"]], r.plan(target, actions.Restart{}).Change.Target); diff != "" {
			t.Error(diff)
		}
		target.UID = "earlier"
		r.refusePlan(target, actions.Restart{}, actions.Gone, "different object")
	}

	for name, owner := range map[string]string{
		"bare": "",
		"custom": fmt.Sprintf("{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: web, uid: %s, controller: true}",
			workloads["StatefulSet"].UID),
	} {
		r.Apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, ownerReferences: [%s]}\n"+
			"spec: {containers: [{name: app, image: app}]}", name, owner))
		r.refusePlan(actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: name}, actions.Restart{}, actions.Invalid,
			"This pod has no workload to roll")
	}
}
