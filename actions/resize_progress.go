package actions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// neverWritten opens the line of a pod that the resize did not reach.
	neverWritten = "never written: "
	// staleConditionPatience is how long a node gets to replace the condition of an earlier resize,
	// on clusters whose conditions do not say which generation they are about.
	staleConditionPatience = 10 * time.Second
)

// resizeSnag is what keeps a pod from its new size, where a person can do something about it.
type resizeSnag int

const (
	snagNone resizeSnag = iota
	snagUnwritten
	snagDeferred
	snagInfeasible
	// snagHeld is an error on the node, most often memory in use above the new limit.
	snagHeld
)

// podOutcome is how one pod's part in a resize stands.
type podOutcome struct {
	PodProgress
	snag resizeSnag
}

// judge takes nil for a pod that is gone.
func (p PodResize) judge(pod *corev1.Pod, container string, written, now time.Time) podOutcome {
	outcome := func(state State, snag resizeSnag, detail string) podOutcome {
		return podOutcome{PodProgress{Name: p.Name, State: state, Detail: detail}, snag}
	}
	if pod == nil || !podLives(pod) {
		return outcome(Deleted, snagNone, "gone")
	}
	fields := sizeFieldsIn(p.To)
	switch desired, ownDoing := sizesOf(pod, container), lastResizer(pod) == "“"+fieldManager+"”"; {
	case p.arrived(desired):
	case !p.untouched(desired) && ownDoing:
		return outcome(Replaced, snagNone, "resized again, to "+describeFields(desired, fields))
	case !p.untouched(desired):
		return outcome(Replaced, snagNone, "changed by "+lastResizer(pod)+" to "+describeFields(desired, fields))
	case pod.Generation == p.Generation:
		return outcome(Failed, snagUnwritten, neverWritten+"still at "+describeFields(desired, fields))
	case ownDoing:
		return outcome(Replaced, snagNone, "taken back to "+describeFields(desired, fields))
	default:
		return outcome(PutBack, snagNone, "put back by "+lastResizer(pod)+" to "+describeFields(desired, fields))
	}

	status, applied := statusOfContainer(pod, container), appliedSizes(pod, container)
	gap := describeGap(p.To, applied)
	pending, inProgress := currentCondition(pod, corev1.PodResizePending), currentCondition(pod, corev1.PodResizeInProgress)
	unseen := pod.Status.ObservedGeneration != 0 && pod.Status.ObservedGeneration < pod.Generation
	if condition := cmp.Or(pending, inProgress); condition != nil && condition.ObservedGeneration == 0 && p.Unfinished {
		unseen = unseen || p.arrived(applied) || now.Sub(written) < staleConditionPatience
	}
	// The kill that a resize asks for looks like one more crash.
	found := examine(pod, now)
	ownRestart := (found.kind == ailCrash || found.kind == ailMemory) && status.RestartCount <= p.RestartCount+1
	switch {
	case unseen && found.kind != ailNode:
		return outcome(Working, snagNone, "waiting for the node"+gap)
	case pending != nil && pending.Reason == corev1.PodReasonInfeasible:
		return outcome(Failed, snagInfeasible, withDetail("Infeasible"+gap, pending.Message))
	case pending != nil:
		return outcome(Stalled, snagDeferred, withDetail("Deferred"+gap, pending.Message))
	case inProgress != nil && inProgress.Reason == corev1.PodReasonError:
		return outcome(Stalled, snagHeld, withDetail("in progress, but held back"+gap, inProgress.Message))
	case inProgress != nil && inProgress.Message != "":
		return outcome(Working, snagNone, withDetail("in progress"+gap, inProgress.Message))
	case inProgress != nil:
		return outcome(Working, snagNone, "in progress"+gap)
	case status.State.Terminated != nil && status.State.Terminated.ExitCode == 0 && runsOnce(pod, container):
		return outcome(Done, snagNone, "recorded, but this init container has finished: "+describeSizes(p.To))
	// A container that is not running reports its allocation as if it were applied.
	case !unseen && status.State.Running != nil && p.arrived(applied) && (!p.Restarts || status.Ready && conditionHolds(pod, corev1.PodReady)):
		return outcome(Done, snagNone, "applied: "+describeSizes(p.To))
	case found.stuck && !ownRestart:
		return outcome(Stalled, snagNone, "not ready"+gap+": "+found.cause)
	case status.State.Running == nil:
		return outcome(Working, snagNone, "waiting for the container to run")
	case p.arrived(applied):
		return outcome(Working, snagNone, "restarted, and waiting to be ready")
	}
	return outcome(Working, snagNone, "waiting for the node"+gap)
}

// currentCondition returns the condition if it holds and is not about an earlier generation.
func currentCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	condition := conditionOfPod(pod, kind)
	if condition.Status != corev1.ConditionTrue || condition.ObservedGeneration != 0 && condition.ObservedGeneration < pod.Generation {
		return nil
	}
	return &condition
}

func runsOnce(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container && c.RestartPolicy == nil })
}

// describeGap sets desired against applied, in brackets, where they differ.
func describeGap(desired, applied corev1.ResourceList) string {
	var parts []string
	for _, field := range sizeFieldsIn(desired) {
		if !sizesHold(desired, applied, []sizeField{field}) {
			parts = append(parts, fmt.Sprintf("%s %s desired, %s applied", field.label(), field.show(desired), field.show(applied)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// lastResizer names the field manager that resized the pod last. Times are in whole seconds, so a
// tie goes to the manager that is not this one.
func lastResizer(pod *corev1.Pod) string {
	var last *metav1.ManagedFieldsEntry
	for _, entry := range pod.ManagedFields {
		if entry.Subresource != "resize" || entry.Time == nil {
			continue
		}
		if last == nil || last.Time.Before(entry.Time) || last.Time.Equal(entry.Time) && last.Manager == fieldManager {
			last = &entry
		}
	}
	if last == nil {
		return "someone else"
	}
	return "“" + last.Manager + "”"
}

// summariseResize gives the state of the pods that are furthest from done. Pods that are gone do
// not count against a resize.
func summariseResize(lines []PodProgress) Progress {
	counts := map[State]int32{}
	for _, line := range lines {
		counts[line.State]++
	}
	progress := Progress{Pods: lines, Ready: counts[Done], Total: int32(len(lines))}
	progress.Summary = fmt.Sprintf("%d/%d applied", progress.Ready, progress.Total)
	for _, other := range []struct {
		state State
		words string
	}{{Stalled, "stalled"}, {Failed, "failed"}, {PutBack, "put back"}, {Replaced, "changed again"}, {Deleted, "gone"}} {
		if counts[other.state] > 0 {
			progress.Summary += fmt.Sprintf(", %d %s", counts[other.state], other.words)
		}
	}
	for _, state := range []State{Working, Stalled, Failed, PutBack, Replaced, Done, Deleted} {
		if counts[state] > 0 {
			progress.State = state
			break
		}
	}
	return progress
}
