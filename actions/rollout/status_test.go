package rollout_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/deckhand-bot/deckhand/actions/rollout"
)

func TestAssess(t *testing.T) {
	t.Parallel()
	// Each workload is at generation 2, and wants three pods.
	meta, three := metav1.ObjectMeta{Generation: 2}, new(int32(3))
	deployment := func(observed int64, existing, updated, available int32) runtime.Object {
		status := appsv1.DeploymentStatus{
			ObservedGeneration: observed, Replicas: existing, UpdatedReplicas: updated, AvailableReplicas: available,
		}
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: three}, Status: status}
	}
	statefulSet := func(strategy appsv1.StatefulSetUpdateStrategy, observed int64, updated, available int32) runtime.Object {
		status := appsv1.StatefulSetStatus{ObservedGeneration: observed, Replicas: 3, UpdatedReplicas: updated, AvailableReplicas: available}
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: three, UpdateStrategy: strategy}, Status: status}
	}
	daemonSet := func(strategy appsv1.DaemonSetUpdateStrategyType, observed int64, updated, available int32) runtime.Object {
		status := appsv1.DaemonSetStatus{
			ObservedGeneration: observed, DesiredNumberScheduled: 3, UpdatedNumberScheduled: updated, NumberAvailable: available,
		}
		return &appsv1.DaemonSet{
			ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: strategy}}, Status: status,
		}
	}
	rolling, onDelete := appsv1.StatefulSetUpdateStrategy{Type: "RollingUpdate"}, appsv1.StatefulSetUpdateStrategy{Type: "OnDelete"}
	partition := appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}}

	for name, test := range map[string]struct {
		workload runtime.Object
		want     rollout.Phase
	}{
		"Deployment, older status":    {deployment(1, 3, 3, 3), rollout.Unobserved},
		"Deployment, not begun":       {deployment(2, 3, 0, 3), rollout.Rolling},
		"Deployment, an old pod left": {deployment(2, 4, 3, 3), rollout.Rolling},
		"Deployment, one unavailable": {deployment(2, 3, 3, 2), rollout.Rolling},
		"Deployment, done":            {deployment(2, 3, 3, 3), rollout.Complete},
		"StatefulSet, older status":   {statefulSet(rolling, 1, 3, 3), rollout.Unobserved},
		"StatefulSet, midway":         {statefulSet(rolling, 2, 1, 3), rollout.Rolling},
		"StatefulSet, last not ready": {statefulSet(rolling, 2, 3, 2), rollout.Rolling},
		"StatefulSet, partition done": {statefulSet(partition, 2, 1, 3), rollout.Complete},
		"StatefulSet, OnDelete":       {statefulSet(onDelete, 2, 1, 3), rollout.Manual},
		"StatefulSet, OnDelete done":  {statefulSet(onDelete, 2, 3, 3), rollout.Complete},
		"DaemonSet, older status":     {daemonSet("RollingUpdate", 1, 3, 3), rollout.Unobserved},
		"DaemonSet, last not ready":   {daemonSet("RollingUpdate", 2, 3, 2), rollout.Rolling},
		"DaemonSet, OnDelete":         {daemonSet("OnDelete", 2, 0, 3), rollout.Manual},
		"DaemonSet, done":             {daemonSet("RollingUpdate", 2, 3, 3), rollout.Complete},
		"not a workload":              {&corev1.Pod{}, rollout.Unobserved},
	} {
		if got := rollout.Assess(test.workload); got.Phase != test.want {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
}
