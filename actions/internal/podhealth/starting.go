package podhealth

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

const (
	// minReadinessTimeout is the least time that a running container gets to become ready.
	minReadinessTimeout = 30 * time.Second
	gateTimeout         = time.Minute
	// usualCreation is how long creating containers may take before events are worth reading.
	usualCreation = 2 * time.Second
	// creationTimeout is how long it may take with no word of a fault. Large images are slow to pull.
	creationTimeout = 10 * time.Minute
)

// examineCreation looks at a pod that has a node and runs nothing yet. Only events tell a failing mount from a slow pull.
func examineCreation(pod *corev1.Pod, now time.Time) Trouble {
	ran := func(status corev1.ContainerStatus) bool {
		return status.State.Waiting == nil || LastExit(status) != nil
	}
	statuses := Statuses(pod)
	if len(statuses) == 0 || slices.ContainsFunc(statuses, ran) {
		return Trouble{}
	}
	since := cmp.Or(Condition(pod, corev1.PodScheduled).LastTransitionTime, pod.CreationTimestamp).Time
	found := Trouble{Since: since, NeedsEvents: now.Sub(since) > usualCreation}
	if !since.IsZero() && now.Sub(since) > creationTimeout {
		found.Kind, found.Stuck = Creating, true
		found.Cause = fmt.Sprintf("Node “%s” is taking very long to create the pod’s containers.", pod.Spec.NodeName)
	}
	return found
}

// examineReadiness looks at a pod that runs, and is not ready.
func examineReadiness(pod *corev1.Pod, now time.Time) Trouble {
	found := Trouble{Kind: NotReady, Since: unreadySince(pod)}
	for _, status := range Statuses(pod) {
		running := status.State.Running
		if status.Ready || running == nil || !ptr.Deref(status.Started, true) {
			continue
		}
		if now.Sub(running.StartedAt.Time) > readinessTimeout(podspec.Container(pod, status.Name)) {
			found.Container, found.Stuck = status.Name, true
			found.Cause = "Container “" + status.Name + "” is running, but failing its readiness probe."
			return found
		}
	}
	if len(pod.Spec.ReadinessGates) == 0 || !HasCondition(pod, corev1.ContainersReady) {
		return Trouble{}
	}
	if gate := closedGate(pod); gate != "" {
		found.Cause, found.Stuck = fmt.Sprintf("The pod is waiting for its readiness gate “%s”.", gate), now.Sub(found.Since) > gateTimeout
		return found
	}
	return Trouble{Kind: NotReady, Since: found.Since, Cause: "The pod’s readiness gates are open, and its node has yet to mark it ready."}
}

func closedGate(pod *corev1.Pod) corev1.PodConditionType {
	for _, gate := range pod.Spec.ReadinessGates {
		if !HasCondition(pod, gate.ConditionType) {
			return gate.ConditionType
		}
	}
	return ""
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

// unreadySince returns zero for a pod that is ready.
func unreadySince(pod *corev1.Pod) time.Time {
	if ready := Condition(pod, corev1.PodReady); ready.Status != corev1.ConditionTrue {
		return ready.LastTransitionTime.Time
	}
	return time.Time{}
}

// earliest passes over a time that is zero.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
