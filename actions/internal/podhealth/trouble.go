// Package podhealth says why a pod is unwell, from the pod alone. It does no I/O.
package podhealth

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

const (
	// minReadinessTimeout is the least time that a running container gets to become ready.
	minReadinessTimeout = 30 * time.Second
	// TerminationTimeout is how long a pod may outlast its grace period.
	TerminationTimeout = 30 * time.Second
)

// Kind sorts a pod's troubles by what helps against them.
type Kind int

// The kinds of trouble.
const (
	None Kind = iota
	Crash
	OutOfMemory
	ImagePull
	BadConfig
	Unschedulable
	NotReady
	NodeLost
	Failed
	Terminating
)

// Trouble is what keeps one pod from serving.
type Trouble struct {
	Kind Kind
	// Cause is a sentence. It holds no pod name, counter or age, so it stays the same for as long as the trouble does.
	Cause string
	// Container names the container at fault, if one is.
	Container string
	// Stuck means that the trouble will not pass by itself.
	Stuck bool
}

// Examine says what is wrong with a pod. It returns the zero Trouble for one that is well, or merely starting or stopping.
func Examine(pod *corev1.Pod, now time.Time) Trouble {
	if pod.DeletionTimestamp != nil {
		return examineTerminating(pod, now)
	}
	if pod.Status.Phase == corev1.PodSucceeded || Holds(pod, corev1.PodReady) {
		return Trouble{}
	}
	if scheduled := Condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return examineUnscheduled(scheduled)
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return Trouble{Kind: Failed, Stuck: true, Cause: phrase.WithDetail("The pod has failed ("+pod.Status.Reason+")", pod.Status.Message)}
	}
	if nodeLost(pod) {
		return Trouble{Kind: NodeLost, Stuck: true, Cause: fmt.Sprintf("Node “%s” is not ready.", pod.Spec.NodeName)}
	}
	statuses := Statuses(pod)
	for _, status := range statuses {
		if found := examineContainer(pod, status, now); found.Kind != None {
			return found
		}
	}
	return examineReadiness(pod, statuses, now)
}

func examineTerminating(pod *corev1.Pod, now time.Time) Trouble {
	// The deletion timestamp is when the grace period ends, not when it began.
	if now.Sub(pod.DeletionTimestamp.Time) < TerminationTimeout {
		return Trouble{}
	}
	cause := fmt.Sprintf("The pod is stuck terminating: node “%s” has not confirmed that it stopped.", pod.Spec.NodeName)
	if len(pod.Finalizers) > 0 {
		cause = phrase.WithDetail("The pod is stuck terminating, held by finalizers", strings.Join(pod.Finalizers, ", "))
	}
	return Trouble{Kind: Terminating, Stuck: true, Cause: cause}
}

func examineUnscheduled(scheduled corev1.PodCondition) Trouble {
	switch scheduled.Reason {
	case corev1.PodReasonUnschedulable:
		// What follows the nodes' reasons is the scheduler's own bookkeeping.
		reasons, _, _ := strings.Cut(scheduled.Message, " preemption:")
		reasons, _, _ = strings.Cut(reasons, " no new claims to deallocate")
		// A new pod is often looked at before its claims are bound.
		stuck := !strings.Contains(reasons, "unbound immediate PersistentVolumeClaims")
		return Trouble{Kind: Unschedulable, Stuck: stuck, Cause: phrase.WithDetail("The pod is unschedulable", reasons)}
	case corev1.PodReasonSchedulingGated:
		return Trouble{Kind: Unschedulable, Cause: "The pod is held back by a scheduling gate."}
	}
	return Trouble{}
}

// nodeLost infers a silent node from the pod alone. The node controller takes Ready away and
// touches nothing else, whereas a kubelet keeps Ready in step with ContainersReady.
func nodeLost(pod *corev1.Pod) bool {
	ready := Condition(pod, corev1.PodReady)
	if pod.Status.Reason == "NodeLost" || ready.Reason == "NodeNotReady" {
		return true
	}
	return ready.Status == corev1.ConditionFalse && Holds(pod, corev1.ContainersReady) && closedGate(pod) == ""
}

func closedGate(pod *corev1.Pod) corev1.PodConditionType {
	for _, gate := range pod.Spec.ReadinessGates {
		if !Holds(pod, gate.ConditionType) {
			return gate.ConditionType
		}
	}
	return ""
}

func examineContainer(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) Trouble {
	if status.Ready {
		return Trouble{}
	}
	found := func(kind Kind, stuck bool, cause string) Trouble {
		return Trouble{Kind: kind, Stuck: stuck, Container: status.Name, Cause: "Container “" + status.Name + "” " + cause}
	}
	spec := podspec.Container(pod, status.Name)
	backingOff := false
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return found(ImagePull, true, "cannot pull its image “"+phrase.Shorten(spec.Image, phrase.MaxQuote)+"”.")
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return found(BadConfig, true, phrase.WithDetail("cannot be started", waiting.Message))
		case "CrashLoopBackOff":
			backingOff = true
		}
	}
	exit := LastExit(status)
	if exit == nil {
		if backingOff {
			return found(Crash, true, "is in a crash loop.")
		}
		return Trouble{}
	}
	// Between its crashes a container runs. One that has run for long has left them behind.
	if running := status.State.Running; running != nil && now.Sub(running.StartedAt.Time) > readinessTimeout(spec) {
		return Trouble{}
	}
	if !backingOff && exit.ExitCode == 0 {
		return Trouble{}
	}
	ended := pod.Status.Phase == corev1.PodFailed
	stuck := backingOff || ended || status.RestartCount > 1
	switch {
	case exit.Reason == "OOMKilled":
		if limit, ok := spec.Resources.Limits[corev1.ResourceMemory]; ok {
			return found(OutOfMemory, stuck, "ran out of memory at its limit of "+limit.String()+".")
		}
		return found(OutOfMemory, stuck, "ran out of memory.")
	case stuck && !ended:
		return found(Crash, true, fmt.Sprintf("is in a crash loop, with exit code %d.", exit.ExitCode))
	default:
		return found(Crash, stuck, fmt.Sprintf("ended with exit code %d.", exit.ExitCode))
	}
}

func examineReadiness(pod *corev1.Pod, statuses []corev1.ContainerStatus, now time.Time) Trouble {
	ready := Condition(pod, corev1.PodReady)
	if pod.Status.Phase != corev1.PodRunning {
		return Trouble{}
	}
	for _, status := range statuses {
		running := status.State.Running
		if status.Ready || running == nil || (status.Started != nil && !*status.Started) {
			continue
		}
		if now.Sub(running.StartedAt.Time) > readinessTimeout(podspec.Container(pod, status.Name)) {
			return Trouble{
				Kind: NotReady, Stuck: true, Container: status.Name,
				Cause: "Container “" + status.Name + "” is running, but failing its readiness probe.",
			}
		}
	}
	if gate := closedGate(pod); gate != "" && Holds(pod, corev1.ContainersReady) {
		stuck := now.Sub(ready.LastTransitionTime.Time) > 2*minReadinessTimeout
		return Trouble{Kind: NotReady, Stuck: stuck, Cause: fmt.Sprintf("The pod is waiting for its readiness gate “%s”.", gate)}
	}
	return Trouble{}
}

// readinessTimeout is how long a container may run before it is expected to be ready.
func readinessTimeout(container corev1.Container) time.Duration {
	var seconds, delay int64
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
		if probe != nil {
			delay += int64(probe.InitialDelaySeconds)
			seconds += int64(probe.PeriodSeconds) * int64(probe.FailureThreshold)
		}
	}
	return time.Duration(delay)*time.Second + max(minReadinessTimeout, time.Duration(seconds)*time.Second)
}
