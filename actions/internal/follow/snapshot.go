package follow

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Snapshot is what a follower knows at one moment. Its objects are shared, and must not be changed.
type Snapshot struct {
	Now time.Time
	// Object is the target, whole. It is nil once the target is gone, or a namesake has taken its place.
	Object kube.Object
	// Namesake is the object that has taken the target's name, if one has.
	Namesake kube.Object
	// One of these is the same object, if it is of that kind.
	Workload   *kube.Workload
	Pod        *corev1.Pod
	Autoscaler *autoscalingv2.HorizontalPodAutoscaler
	// Pods are trimmed by package podtrim, and sorted by name.
	Pods          []*corev1.Pod
	ReplicaSets   []*appsv1.ReplicaSet
	FailedCreates []*corev1.Event
	// Last is the latest report, or [actions.Watch.Last].
	Last actions.Progress
	// explainer is nil outside a follower.
	explainer *explainer
}

// Survey reads a workload's ReplicaSets and pods, worst first.
func Survey(ctx context.Context, c *kube.Client, w *kube.Workload) (Snapshot, error) {
	pods, sets, err := c.PodsAndSetsOf(ctx, w)
	now := time.Now()
	return Snapshot{Now: now, Workload: w, ReplicaSets: sets, Pods: podhealth.WorstFirst(pods, now)}, err
}
