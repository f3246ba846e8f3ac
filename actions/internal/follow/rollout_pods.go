package follow

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// daemonGenerationLabel ties a DaemonSet's pod to the annotation [appsv1.DeprecatedTemplateGeneration].
const daemonGenerationLabel = "pod-template-generation"

// WaitsForDeletion is the cause of a rollout that is stalled by its strategy.
const WaitsForDeletion = "The update strategy is OnDelete, so each old pod stays until someone deletes it."

// DeletionOffer offers to delete an outdated pod that blocks a rollout, unless it would come back as it is.
func DeletionOffer(w *kube.Workload, pod *corev1.Pod) []actions.Offer {
	const longestName = 40
	if w.SparedBy(pod) != "" {
		return nil
	}
	deletion := actions.Change{Target: w.Sibling(actions.KindPod, pod), Action: actions.DeletePod{}}
	return []actions.Offer{{Label: "Delete " + phrase.Shorten(pod.Name, longestName), Change: deletion}}
}

// WaitsForEveryPod reports whether one unready pod, even an outdated one, blocks the rollout.
func WaitsForEveryPod(w *kube.Workload) bool {
	set, ok := w.Object.(*appsv1.StatefulSet)
	return ok && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && w.Strategy().Name == kube.StrategyRolling
}

// BlockedByPod is the cause of a StatefulSet's rollout that waits for an unready pod.
func BlockedByPod(pod *corev1.Pod) string {
	return fmt.Sprintf("Pod “%s” is not ready, and a StatefulSet with the policy OrderedReady replaces no pod until it is. "+
		"Once the template is right, delete that pod.", pod.Name)
}

// RolloutPods tells a workload's new pods from its old ones.
type RolloutPods struct {
	workload *kube.Workload
	all      []*corev1.Pod
	// NewSet is a Deployment's ReplicaSet for the present template, once there is one.
	NewSet *appsv1.ReplicaSet
}

// SortOutPods tells the new pods of a snapshot from the old. The snapshot must have a workload.
func SortOutPods(now Snapshot) RolloutPods {
	pods := RolloutPods{workload: now.Workload, all: now.Pods}
	present := podspec.Digest(now.Workload.Template)
	for _, set := range now.ReplicaSets {
		if podspec.Digest(podspec.OfReplicaSet(set)) == present || argo.IsOfPresentTemplate(set, now.Workload.Rollout()) {
			pods.NewSet = set
		}
	}
	return pods
}

// IsNew reports whether the pod is of the workload's present template.
func (p RolloutPods) IsNew(pod *corev1.Pod) bool {
	switch w := p.workload.Object.(type) {
	case *appsv1.StatefulSet:
		return pod.Labels[appsv1.StatefulSetRevisionLabel] == w.Status.UpdateRevision
	case *appsv1.DaemonSet:
		// After a rollback, pods that never left the restored template keep an older generation.
		return pod.Labels[daemonGenerationLabel] == w.Annotations[appsv1.DeprecatedTemplateGeneration] ||
			w.Status.UpdatedNumberScheduled >= w.Status.DesiredNumberScheduled
	}
	return p.NewSet != nil && metav1.IsControlledBy(pod, p.NewSet)
}

// CountReady counts the new pods that are ready.
func (p RolloutPods) CountReady() int32 {
	var ready int32
	for _, pod := range p.all {
		if podhealth.Live(pod) && p.IsNew(pod) && podhealth.HasCondition(pod, corev1.PodReady) {
			ready++
		}
	}
	return ready
}

// PartitionDone reports whether every pod above a StatefulSet's partition is new and ready. The status cannot tell: after a rollback, it
// counts those below the partition as updated too.
func (p RolloutPods) PartitionDone(status rollout.Status) bool {
	set, ok := p.workload.Object.(*appsv1.StatefulSet)
	for index := status.Spared; ok && status.Spared > 0 && index < p.workload.Replicas; index++ {
		name := kube.StatefulPodName(set, index)
		if !slices.ContainsFunc(p.all, func(pod *corev1.Pod) bool {
			return pod.Name == name && p.IsNew(pod) && podhealth.HasCondition(pod, corev1.PodReady)
		}) {
			return false
		}
	}
	return true
}
