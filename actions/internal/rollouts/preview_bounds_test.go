package rollouts_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestControllersKeepToThePreviewedBounds(t *testing.T) {
	t.Parallel()
	type spread struct {
		kind           actions.Kind
		size, strategy string
	}
	tests := []spread{
		{actions.KindDeployment, "replicas: 10", "strategy: {}"},
		{actions.KindDeployment, "replicas: 3", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}"},
		{actions.KindDeployment, "replicas: 3", "strategy: {type: Recreate}"},
		{actions.KindStatefulSet, "replicas: 4", "updateStrategy: {rollingUpdate: {partition: 1, maxUnavailable: 60%}}"},
		{actions.KindDaemonSet, "", "updateStrategy: {rollingUpdate: {maxUnavailable: 40%}}"},
		{actions.KindDaemonSet, "", "updateStrategy: {rollingUpdate: {maxSurge: 40%, maxUnavailable: 0}}"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	amounts := []string{"1", "2", "10%", "34%", "50%", "100%", "0"}
	for range 6 {
		surge := random.IntN(len(amounts))
		unavailable := (surge + 1 + random.IntN(len(amounts)-1)) % len(amounts) // Never the same, so never both 0.
		strategy := fmt.Sprintf("strategy: {rollingUpdate: {maxSurge: %s, maxUnavailable: %s}}", amounts[surge], amounts[unavailable])
		tests = append(tests, spread{actions.KindDeployment, fmt.Sprint("replicas: ", 1+random.IntN(8)), strategy})
	}
	for _, test := range tests {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := r.Start(test.kind, "web", test.size, test.strategy)
			before, err := r.Client.CoreV1().Pods(r.Name).List(t.Context(), metav1.ListOptions{})
			r.Must(err)
			setsBefore, err := r.Client.AppsV1().ReplicaSets(r.Name).List(t.Context(), metav1.ListOptions{})
			r.Must(err)
			restart := r.Write(web, actions.Restart{})
			r.Follow(restart).EndsIn(actions.Done, "")

			most, least := replayPods(r, before)
			if test.kind == actions.KindDeployment {
				// Its controller counts a pod as gone once the ReplicaSet is told to stop it, which
				// may be a moment before the pod is marked as terminating.
				most = replayReplicaSets(r, setsBefore)
			}
			if promised := restart.Plan.Rollout; most > promised.MostPods || least < promised.LeastAvailable {
				t.Errorf("saw %d pods and %d available, against the promise %+v", most, least, promised)
			}
			if size := int32(len(before.Items)); most == size && least == size {
				t.Error("saw no rollout")
			}
		})
	}
}

// replayPods goes through every change to the pods since the list was taken, and returns the most
// that existed and the fewest that were ready. Terminating pods are not counted.
func replayPods(r *actionstest.Rig, since *corev1.PodList) (most, least int32) {
	r.T.Helper()
	r.Apply("apiVersion: v1\nkind: Pod\nmetadata: {name: end}\nspec: {containers: [{name: app, image: app}]}")

	exist, ready := map[types.UID]bool{}, map[types.UID]bool{}
	for _, pod := range since.Items {
		exist[pod.UID], ready[pod.UID] = true, true
	}
	most, least = int32(len(exist)), int32(len(ready))
	replay(r, r.Client.CoreV1().Pods(r.Name).Watch, since.ResourceVersion, func(event watch.EventType, pod *corev1.Pod) {
		delete(exist, pod.UID)
		delete(ready, pod.UID)
		if event != watch.Deleted && pod.DeletionTimestamp == nil {
			exist[pod.UID] = true
			for _, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
					ready[pod.UID] = true
				}
			}
		}
		most, least = max(most, int32(len(exist))), min(least, int32(len(ready)))
	})
	return most, least
}

// replayReplicaSets returns the most pods that the ReplicaSets asked for together, since the list was taken.
func replayReplicaSets(r *actionstest.Rig, since *appsv1.ReplicaSetList) (most int32) {
	r.T.Helper()
	r.Apply(`apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: end}
spec:
  replicas: 0
  selector: {matchLabels: {app: end}}
  template: {metadata: {labels: {app: end}}, spec: {containers: [{name: app, image: app}]}}`)

	wanted, total := map[types.UID]int32{}, int32(0)
	count := func(set *appsv1.ReplicaSet) {
		total += *set.Spec.Replicas - wanted[set.UID]
		wanted[set.UID], most = *set.Spec.Replicas, max(most, total)
	}
	for _, set := range since.Items {
		count(&set)
	}
	replay(r, r.Client.AppsV1().ReplicaSets(r.Name).Watch, since.ResourceVersion, func(_ watch.EventType, set *appsv1.ReplicaSet) {
		count(set)
	})
	return most
}

// replay passes on each change since a resource version, up to the object named "end".
func replay[T metav1.Object](r *actionstest.Rig, open cache.WatchFuncWithContext, since string, see func(watch.EventType, T)) {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(r.T.Context(), time.Minute)
	defer cancel()
	stream, err := open(ctx, metav1.ListOptions{ResourceVersion: since})
	r.Must(err)
	defer stream.Stop()
	for {
		event := <-stream.ResultChan()
		object, ok := event.Object.(T)
		if !ok {
			r.T.Fatalf("the replay broke off: %+v", event)
		}
		if object.GetName() == "end" {
			return
		}
		see(event.Type, object)
	}
}
