package podhealth

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Serving reports whether the pod is ready and staying.
func Serving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && HasCondition(pod, corev1.PodReady)
}

// Well reports whether the pod serves, and is not merely between two crashes.
func Well(pod *corev1.Pod, now time.Time) bool { return Serving(pod) && Examine(pod, now).Kind == None }

// Live reports whether the pod has neither ended nor been told to.
func Live(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
}

// State is the pod's state in a word or two, much as kubectl has it.
func State(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "Terminating"
	case Serving(pod):
		return "Running"
	case pod.Status.Phase == corev1.PodSucceeded:
		return "Completed"
	case pod.Status.Reason != "":
		return pod.Status.Reason
	}
	for _, status := range Statuses(pod) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason
		}
		if ended := status.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return cmp.Or(ended.Reason, "Error")
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return "Not ready"
	}
	return string(cmp.Or(pod.Status.Phase, corev1.PodPending))
}

// Statuses returns the statuses of the init containers, then those of the others.
func Statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// Status returns the named container's status, or an empty one.
func Status(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range Statuses(pod) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// Restarts counts the restarts of all containers.
func Restarts(pod *corev1.Pod) (restarts int32) {
	for _, status := range Statuses(pod) {
		restarts += status.RestartCount
	}
	return restarts
}

// LastExit returns how the container last ended, or nil if it never has.
func LastExit(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status.State.Terminated != nil {
		return status.State.Terminated
	}
	return status.LastTerminationState.Terminated
}

// HasRun reports whether the container, or with no name any container, has ever run its command, and so has a log.
func HasRun(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(Statuses(pod), func(status corev1.ContainerStatus) bool {
		exit := LastExit(status)
		return (container == "" || container == status.Name) && (status.State.Running != nil || exit != nil && !neverStarted(exit))
	})
}

// Condition returns the pod's condition of that type, or an empty one.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// HasCondition reports whether the condition is true.
func HasCondition(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return Condition(pod, kind).Status == corev1.ConditionTrue
}

// CurrentCondition returns the condition if it is true and is not about an earlier generation.
func CurrentCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	condition := Condition(pod, kind)
	if condition.Status != corev1.ConditionTrue || condition.ObservedGeneration != 0 && condition.ObservedGeneration < pod.Generation {
		return nil
	}
	return &condition
}

// WorstFirst sorts pods by how much they have to tell, then by name.
func WorstFirst(pods []*corev1.Pod, now time.Time) []*corev1.Pod {
	rank := make(map[*corev1.Pod]int, len(pods))
	for _, pod := range pods {
		found := Examine(pod, now)
		// An evicted pod's record can lie around for days after its replacement came up.
		rank[pod] = slices.Index([]bool{
			found.Stuck && found.Kind != Failed,
			found.Kind != None && found.Kind != Failed,
			!Serving(pod) && pod.DeletionTimestamp == nil && found.Kind != Failed,
			!Serving(pod),
			ExamineResize(pod).Kind != None,
			Restarts(pod) > 0,
			true,
		}, true)
	}
	return slices.SortedFunc(slices.Values(pods), func(a, b *corev1.Pod) int {
		return cmp.Or(rank[a]-rank[b], cmp.Compare(a.Name, b.Name))
	})
}

// HasLog reports whether the container has a log: of its present run, or of the one before its last restart.
func HasLog(status corev1.ContainerStatus, previous bool) bool {
	return status.LastTerminationState.Terminated != nil || !previous && (status.State.Running != nil || status.State.Terminated != nil)
}

// Count returns the number of pods that pass the test.
func Count(pods []*corev1.Pod, counts func(*corev1.Pod) bool) (n int32) {
	for _, pod := range pods {
		if counts(pod) {
			n++
		}
	}
	return n
}
