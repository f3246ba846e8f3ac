package actions_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/deckhand-bot/deckhand/actions"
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
			r := newRig(t)
			web := r.run(test.kind, "web", test.size, test.strategy)
			before, err := r.Client.CoreV1().Pods(r.Name).List(t.Context(), metav1.ListOptions{})
			r.must(err)
			restart := r.write(web, actions.Restart{})
			r.follow(restart).endsIn(actions.Done, "")

			most, least := r.replayPods(before)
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
func (r *rig) replayPods(since *corev1.PodList) (most, least int32) {
	r.t.Helper()
	r.Apply("apiVersion: v1\nkind: Pod\nmetadata: {name: end}\nspec: {containers: [{name: app, image: app}]}")
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	stream, err := r.Client.CoreV1().Pods(r.Name).Watch(ctx, metav1.ListOptions{ResourceVersion: since.ResourceVersion})
	r.must(err)
	defer stream.Stop()

	exist, ready := map[types.UID]bool{}, map[types.UID]bool{}
	for _, pod := range since.Items {
		exist[pod.UID], ready[pod.UID] = true, true
	}
	most, least = int32(len(exist)), int32(len(ready))
	for {
		event := <-stream.ResultChan()
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			r.t.Fatalf("the replay broke off: %+v", event)
		}
		if pod.Name == "end" {
			return most, least
		}
		delete(exist, pod.UID)
		delete(ready, pod.UID)
		if event.Type != watch.Deleted && pod.DeletionTimestamp == nil {
			exist[pod.UID] = true
			for _, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
					ready[pod.UID] = true
				}
			}
		}
		most, least = max(most, int32(len(exist))), min(least, int32(len(ready)))
	}
}
