package actions

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// readinessPatience is the least time that a running container gets to become ready.
	readinessPatience = 30 * time.Second
	// terminationPatience is how long a pod may outlast its grace period.
	terminationPatience = 30 * time.Second
)

// ailment sorts a pod's troubles by what helps against them.
type ailment int

const (
	ailNone ailment = iota
	ailCrash
	ailMemory
	ailImage
	ailConfig
	ailUnschedulable
	ailReadiness
	ailNode
	ailFailed
	ailTerminating
)

// trouble is what keeps one pod from being ready.
type trouble struct {
	kind      ailment
	cause     string
	container string
	stuck     bool
}

// podTrouble says in a sentence what is wrong with a pod, or nothing if it is well or merely
// starting. Stuck means that it will not pass by itself. The sentence holds no pod name, counter or
// age, so it stays the same for as long as the trouble does.
func podTrouble(pod *corev1.Pod) (cause string, stuck bool) {
	found := examine(pod, time.Now())
	return found.cause, found.stuck
}

func examine(pod *corev1.Pod, now time.Time) trouble {
	if pod.DeletionTimestamp != nil {
		return examineTerminating(pod, now)
	}
	if pod.Status.Phase == corev1.PodSucceeded || conditionHolds(pod, corev1.PodReady) {
		return trouble{}
	}
	if scheduled := conditionOfPod(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return examineUnscheduled(scheduled)
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return trouble{kind: ailFailed, stuck: true, cause: withDetail("The pod has failed ("+pod.Status.Reason+")", pod.Status.Message)}
	}
	if nodeLost(pod) {
		return trouble{kind: ailNode, stuck: true, cause: fmt.Sprintf("Node “%s” is not ready.", pod.Spec.NodeName)}
	}
	statuses := containerStatuses(pod)
	for _, status := range statuses {
		if found := examineContainer(pod, status, now); found.kind != ailNone {
			return found
		}
	}
	return examineReadiness(pod, statuses, now)
}

func examineTerminating(pod *corev1.Pod, now time.Time) trouble {
	// The deletion timestamp is when the grace period ends, not when it began.
	if now.Sub(pod.DeletionTimestamp.Time) < terminationPatience {
		return trouble{}
	}
	cause := fmt.Sprintf("The pod is stuck terminating: node “%s” has not confirmed that it stopped.", pod.Spec.NodeName)
	if len(pod.Finalizers) > 0 {
		cause = withDetail("The pod is stuck terminating, held by finalizers", strings.Join(pod.Finalizers, ", "))
	}
	return trouble{kind: ailTerminating, stuck: true, cause: cause}
}

func examineUnscheduled(scheduled corev1.PodCondition) trouble {
	switch scheduled.Reason {
	case corev1.PodReasonUnschedulable:
		// What follows the nodes' reasons is the scheduler's own bookkeeping.
		reasons, _, _ := strings.Cut(scheduled.Message, " preemption:")
		reasons, _, _ = strings.Cut(reasons, " no new claims to deallocate")
		// A new pod is often looked at before its claims are bound.
		stuck := !strings.Contains(reasons, "unbound immediate PersistentVolumeClaims")
		return trouble{kind: ailUnschedulable, stuck: stuck, cause: withDetail("The pod is unschedulable", reasons)}
	case corev1.PodReasonSchedulingGated:
		return trouble{kind: ailUnschedulable, cause: "The pod is held back by a scheduling gate."}
	}
	return trouble{}
}

// nodeLost infers a silent node from the pod alone. The node controller takes Ready away and
// touches nothing else, whereas a kubelet keeps Ready in step with ContainersReady.
func nodeLost(pod *corev1.Pod) bool {
	ready := conditionOfPod(pod, corev1.PodReady)
	if pod.Status.Reason == "NodeLost" || ready.Reason == "NodeNotReady" {
		return true
	}
	return ready.Status == corev1.ConditionFalse && conditionHolds(pod, corev1.ContainersReady) && closedGate(pod) == ""
}

func closedGate(pod *corev1.Pod) corev1.PodConditionType {
	for _, gate := range pod.Spec.ReadinessGates {
		if !conditionHolds(pod, gate.ConditionType) {
			return gate.ConditionType
		}
	}
	return ""
}

func examineContainer(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) trouble {
	if status.Ready {
		return trouble{}
	}
	found := func(kind ailment, stuck bool, cause string) trouble {
		return trouble{kind: kind, stuck: stuck, container: status.Name, cause: "Container “" + status.Name + "” " + cause}
	}
	spec := containerSpec(pod, status.Name)
	backingOff := false
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return found(ailImage, true, "cannot pull its image “"+shorten(spec.Image, maxServerMessage)+"”.")
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return found(ailConfig, true, withDetail("cannot be started", waiting.Message))
		case "CrashLoopBackOff":
			backingOff = true
		}
	}
	exit := lastExit(status)
	if exit == nil {
		if backingOff {
			return found(ailCrash, true, "is in a crash loop.")
		}
		return trouble{}
	}
	// Between its crashes a container runs. One that has run for long has left them behind.
	if running := status.State.Running; running != nil && now.Sub(running.StartedAt.Time) > patienceFor(spec) {
		return trouble{}
	}
	if !backingOff && exit.ExitCode == 0 {
		return trouble{}
	}
	ended := pod.Status.Phase == corev1.PodFailed
	stuck := backingOff || ended || status.RestartCount > 1
	switch {
	case exit.Reason == "OOMKilled":
		if limit, ok := spec.Resources.Limits[corev1.ResourceMemory]; ok {
			return found(ailMemory, stuck, "ran out of memory at its limit of "+limit.String()+".")
		}
		return found(ailMemory, stuck, "ran out of memory.")
	case stuck && !ended:
		return found(ailCrash, true, fmt.Sprintf("is in a crash loop, with exit code %d.", exit.ExitCode))
	default:
		return found(ailCrash, stuck, fmt.Sprintf("ended with exit code %d.", exit.ExitCode))
	}
}

func lastExit(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status.State.Terminated != nil {
		return status.State.Terminated
	}
	return status.LastTerminationState.Terminated
}

func examineReadiness(pod *corev1.Pod, statuses []corev1.ContainerStatus, now time.Time) trouble {
	ready := conditionOfPod(pod, corev1.PodReady)
	if pod.Status.Phase != corev1.PodRunning {
		return trouble{}
	}
	for _, status := range statuses {
		running := status.State.Running
		if status.Ready || running == nil || (status.Started != nil && !*status.Started) {
			continue
		}
		if now.Sub(running.StartedAt.Time) > patienceFor(containerSpec(pod, status.Name)) {
			return trouble{kind: ailReadiness, stuck: true, container: status.Name, cause: "Container “" + status.Name + "” is running, but failing its readiness probe."}
		}
	}
	if gate := closedGate(pod); gate != "" && conditionHolds(pod, corev1.ContainersReady) {
		stuck := now.Sub(ready.LastTransitionTime.Time) > 2*readinessPatience
		return trouble{kind: ailReadiness, stuck: stuck, cause: fmt.Sprintf("The pod is waiting for its readiness gate “%s”.", gate)}
	}
	return trouble{}
}

// patienceFor is how long a container may run before it is expected to be ready.
func patienceFor(container corev1.Container) time.Duration {
	var seconds, delay int64
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
		if probe != nil {
			delay += int64(probe.InitialDelaySeconds)
			seconds += int64(probe.PeriodSeconds) * int64(probe.FailureThreshold)
		}
	}
	return time.Duration(delay)*time.Second + max(readinessPatience, time.Duration(seconds)*time.Second)
}

// containerSpec returns the named container, or an empty one.
func containerSpec(pod *corev1.Pod, name string) corev1.Container {
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for _, container := range containers {
			if container.Name == name {
				return container
			}
		}
	}
	return corev1.Container{}
}

// conditionOfPod returns the pod's condition of that type, or an empty one.
func conditionOfPod(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func conditionHolds(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return conditionOfPod(pod, kind).Status == corev1.ConditionTrue
}

// withDetail ends a sentence with the cluster's own words, if it gave any.
func withDetail(sentence, detail string) string {
	detail = strings.TrimRight(shorten(detail, maxServerMessage), ".,")
	if detail == "" {
		return sentence + "."
	}
	return sentence + ": " + detail + "."
}
