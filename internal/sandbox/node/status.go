package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// status renders the pod over its last status, whose other writers' parts stay.
func (p *pod) status(now time.Time) *corev1.PodStatus {
	status := p.object.Status.DeepCopy()
	status.ObservedGeneration = p.object.Generation
	status.Phase = p.phase
	status.StartTime = new(stamp(p.admittedAt))
	status.HostIP, status.HostIPs = loopback, []corev1.HostIP{{IP: loopback}}
	if p.mounted {
		status.PodIP, status.PodIPs = p.ip, []corev1.PodIP{{IP: p.ip}}
	}

	var uninitialized []string
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range p.containers {
		if c.role == appRole {
			status.ContainerStatuses = append(status.ContainerStatuses, c.status())
			continue
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, c.status())
		if p.phase == corev1.PodPending && !c.initialized() {
			uninitialized = append(uninitialized, c.spec.Name)
		}
	}

	unreadyReason := "ContainersNotReady"
	switch p.phase {
	case corev1.PodSucceeded:
		unreadyReason = "PodCompleted"
	case corev1.PodFailed:
		unreadyReason = "PodFailed"
	}
	unready := p.unreadyContainers()
	ready := trueUnless(corev1.PodReady, unready, unreadyReason, "unready")
	if len(unready) == 0 && p.gates.closed != "" {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "ReadinessGatesNotReady", p.gates.closed
	}
	for _, condition := range []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
		trueUnless(corev1.PodInitialized, uninitialized, "ContainersNotInitialized", "incomplete"),
		trueUnless(corev1.ContainersReady, unready, unreadyReason, "unready"),
		ready,
	} {
		condition.ObservedGeneration = p.object.Generation
		setCondition(status, condition, now)
	}
	p.pending.publish(status, corev1.PodResizePending, now)
	p.inProgress.publish(status, corev1.PodResizeInProgress, now)
	return status
}

// strandedStatus is the last status of a pod whose node is down, but unready.
func strandedStatus(object *corev1.Pod, now time.Time) *corev1.PodStatus {
	status := object.Status.DeepCopy()
	if ready := findCondition(status, corev1.PodReady); ready != nil && ready.Status == corev1.ConditionTrue {
		ready.Status, ready.LastTransitionTime = corev1.ConditionFalse, stamp(now)
	}
	return status
}

func (c *container) status() corev1.ContainerStatus {
	running := c.state.Running != nil
	resources := c.allocated
	if running {
		resources = c.actual
	}
	status := corev1.ContainerStatus{
		Name:                 c.spec.Name,
		Image:                cmp.Or(c.image, c.spec.Image),
		ContainerID:          c.id,
		State:                c.state,
		LastTerminationState: corev1.ContainerState{Terminated: c.lastExit},
		Ready:                c.ready || (c.role == initRole && c.initialized()),
		Started:              &running,
		RestartCount:         c.restarts,
		AllocatedResources:   c.allocated.Requests,
		Resources:            &resources,
	}
	return *status.DeepCopy()
}

func trueUnless(kind corev1.PodConditionType, containers []string, reason, adjective string) corev1.PodCondition {
	if len(containers) == 0 {
		return corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{
		Type: kind, Status: corev1.ConditionFalse, Reason: reason,
		Message: fmt.Sprintf("containers with %s status: %v", adjective, containers),
	}
}

// publish sets a resize condition. One that no longer holds is removed, never set to False.
func (r *resizeState) publish(status *corev1.PodStatus, kind corev1.PodConditionType, now time.Time) {
	if r == nil {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
		return
	}
	setCondition(status, corev1.PodCondition{
		Type: kind, Status: corev1.ConditionTrue, Reason: r.reason, Message: r.message, ObservedGeneration: r.generation,
	}, now)
}

func setCondition(status *corev1.PodStatus, condition corev1.PodCondition, now time.Time) {
	condition.LastTransitionTime = stamp(now)
	old := findCondition(status, condition.Type)
	if old == nil {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old.Status == condition.Status && old.Reason == condition.Reason {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	*old = condition
}

func findCondition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}
