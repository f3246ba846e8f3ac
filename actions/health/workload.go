package health

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// Status is what a workload says of itself.
type Status struct {
	// Object is the *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet or *argo.Rollout. Of anything else only the counts are known.
	Object runtime.Object
	// Wanted pods should exist, and Ready of the Existing ones are ready.
	Wanted, Existing, Ready int32
}

// OfStatus judges a workload without its pods. It is settled if it has them all and waits for nothing that would come by itself. Only a
// look at the pods tells why one is not, or that a pod is ready between crashes.
func OfStatus(s Status) (v Verdict, settled bool) {
	full := s.Ready >= max(s.Wanted, s.Existing)
	if r, ok := s.Object.(*argo.Rollout); ok {
		return ofRollout(r, s.Ready >= s.Wanted, full)
	}
	deployment, _ := s.Object.(*appsv1.Deployment)
	status := rollout.Assess(s.Object)
	outdated := status.Phase != rollout.Unobserved && (status.Updated < status.Due && status.Updated < s.Existing || s.Existing > s.Wanted &&
		deployment != nil && deployment.Status.UpdatedReplicas < s.Existing)
	switch {
	case status.Phase == rollout.Manual && full:
		return Verdict{Level: Progressing, Code: AwaitsDeletion}, true
	case outdated && deployment != nil && deployment.Spec.Paused:
		return Verdict{Level: Progressing, Code: RolloutWaits}, full
	case outdated:
		return Worst(Verdict{Level: Progressing, Code: RollingOut}, ofDeadline(deployment)), false
	case s.Ready < s.Wanted:
		return Verdict{Level: Progressing, Code: Starting}, false
	}
	return Verdict{Level: OK}, true
}

// ofDeadline is Broken once Kubernetes has given up waiting for a Deployment's rollout.
func ofDeadline(deployment *appsv1.Deployment) Verdict {
	if deployment != nil {
		for _, condition := range deployment.Status.Conditions {
			if condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded" {
				return Verdict{Level: Broken, Code: RolloutStalled, Since: condition.LastTransitionTime.Time}
			}
		}
	}
	return Verdict{Level: OK}
}

func ofRollout(r *argo.Rollout, enough, full bool) (v Verdict, settled bool) {
	switch {
	case r.Fault() != "":
		return Verdict{Level: Broken, Code: RolloutStalled}, full
	case r.Status.Abort:
		return Verdict{Level: Limited, Code: RolloutAborted}, full
	case r.Abortable() && (r.Waiting() || r.Spec.Paused):
		return Verdict{Level: Progressing, Code: RolloutWaits}, full
	case r.Abortable():
		return Verdict{Level: Progressing, Code: RollingOut}, false
	case !enough:
		return Verdict{Level: Progressing, Code: Starting}, false
	}
	return Verdict{Level: OK}, full
}

// Workload is a workload with its pods.
type Workload struct {
	Status
	Pods Pods
	// Refused is set if its controller is failing to create pods that it needs.
	Refused bool
}

// OfWorkload judges a workload by its pods and its status.
func OfWorkload(w Workload) Verdict {
	w.Pods.All = Telling(w.Pods.All, w.Wanted)
	// The status trails the pods.
	w.Ready = podhealth.Count(w.Pods.All, podhealth.Serving)
	pods := OfPods(w.Pods)
	if pods.Code == StuckTerminating && w.Ready >= w.Wanted {
		staying := w.Pods
		staying.All = slices.DeleteFunc(slices.Clone(staying.All), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		pods.Level = Limited // It has been replaced.
		pods = Worst(pods, OfPods(staying))
	}
	if w.Refused {
		pods = Worst(pods, Verdict{Level: Broken, Code: PodsRefused})
	}
	status, _ := OfStatus(w.Status)
	if pods.Code == Starting && status.Level == Progressing {
		pods.Code = status.Code
	}
	return Worst(pods, status)
}

// Telling leaves out the pods that have failed and been replaced, whose records can lie around for days.
func Telling(pods []*corev1.Pod, wanted int32) []*corev1.Pod {
	if podhealth.Count(pods, podhealth.Live) < wanted {
		return pods
	}
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed })
}
