package resize

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// staleConditionTimeout is how long a node gets to replace the condition of an earlier resize, on clusters whose conditions do not say
// which generation they are about.
const staleConditionTimeout = 10 * time.Second

// resizeBlocker is what keeps a pod from its new size, where a person can do something about it.
type resizeBlocker int

const (
	notBlocked resizeBlocker = iota
	blockedUnwritten
	blockedDeferred
	blockedInfeasible
	// blockedByNode is an error on the node, most often memory in use above the new limit.
	blockedByNode
)

// podOutcome is how one pod's part in a resize stands.
type podOutcome struct {
	actions.PodProgress
	blocker resizeBlocker
}

// judgeOutcome says how one pod's part in the resize stands. Pod is nil if it is gone.
func judgeOutcome(p actions.PodResize, pod *corev1.Pod, container string, written, now time.Time) podOutcome {
	outcome := func(state actions.State, blocker resizeBlocker, detail string) podOutcome {
		return podOutcome{actions.PodProgress{Name: p.Name, State: state, Detail: detail}, blocker}
	}
	if pod == nil || !podhealth.Live(pod) {
		return outcome(actions.Deleted, notBlocked, "gone")
	}
	fields := sizes.FieldsIn(p.To)
	switch desired, ownDoing := sizes.Desired(pod, container), lastResizer(pod) == kube.FieldManager; {
	case hasArrived(p, desired):
	case !isUntouched(p, desired) && ownDoing:
		return outcome(actions.Replaced, notBlocked, "resized again, to "+sizes.DescribeFields(desired, fields))
	case !isUntouched(p, desired):
		return outcome(actions.Replaced, notBlocked, "changed by "+describeResizer(pod)+" to "+sizes.DescribeFields(desired, fields))
	case pod.Generation == p.Generation:
		return podOutcome{actions.UnwrittenPod(p.Name, "still at "+sizes.DescribeFields(desired, fields)), blockedUnwritten}
	case ownDoing:
		return outcome(actions.Replaced, notBlocked, "taken back to "+sizes.DescribeFields(desired, fields))
	default:
		return outcome(actions.PutBack, notBlocked, "put back by "+describeResizer(pod)+" to "+sizes.DescribeFields(desired, fields))
	}

	status, applied := podhealth.Status(pod, container), sizes.Applied(pod, container)
	gap := sizes.DescribeGap(p.To, applied)
	pending := podhealth.CurrentCondition(pod, corev1.PodResizePending)
	inProgress := podhealth.CurrentCondition(pod, corev1.PodResizeInProgress)
	unseen := pod.Status.ObservedGeneration != 0 && pod.Status.ObservedGeneration < pod.Generation
	if condition := cmp.Or(pending, inProgress); condition != nil && condition.ObservedGeneration == 0 && p.Unfinished {
		unseen = unseen || hasArrived(p, applied) || now.Sub(written) < staleConditionTimeout
	}
	ready := status.Ready && podhealth.HasCondition(pod, corev1.PodReady)
	// The kill that a resize asks for looks like one more crash.
	found := podhealth.Examine(pod, now)
	ownRestart := (found.Kind == podhealth.Crash || found.Kind == podhealth.OutOfMemory) && status.RestartCount <= p.RestartCount+1
	switch {
	case unseen && found.Kind != podhealth.NodeLost:
		return outcome(actions.Working, notBlocked, "waiting for the node"+gap)
	case pending != nil && pending.Reason == corev1.PodReasonInfeasible:
		return outcome(actions.Failed, blockedInfeasible, phrase.WithDetail("Infeasible"+gap, pending.Message))
	case pending != nil:
		return outcome(actions.Stalled, blockedDeferred, phrase.WithDetail("Deferred"+gap, pending.Message))
	case inProgress != nil && inProgress.Reason == corev1.PodReasonError:
		return outcome(actions.Stalled, blockedByNode, phrase.WithDetail("in progress, but held back"+gap, inProgress.Message))
	case inProgress != nil && inProgress.Message != "":
		return outcome(actions.Working, notBlocked, phrase.WithDetail("in progress"+gap, inProgress.Message))
	case inProgress != nil:
		return outcome(actions.Working, notBlocked, "in progress"+gap)
	case status.State.Terminated != nil && status.State.Terminated.ExitCode == 0 && podspec.RunsOnce(pod, container):
		return outcome(actions.Done, notBlocked, "recorded, but this init container has finished: "+sizes.Describe(p.To))
	// A container that is not running reports its allocation as if it were applied.
	case !unseen && status.State.Running != nil && hasArrived(p, applied) && (!p.Restarts || ready):
		return outcome(actions.Done, notBlocked, "applied: "+sizes.Describe(p.To))
	case found.Stuck && !ownRestart:
		return outcome(actions.Stalled, notBlocked, "not ready"+gap+": "+found.Cause)
	case status.State.Running == nil:
		return outcome(actions.Working, notBlocked, "waiting for the container to run")
	case hasArrived(p, applied):
		return outcome(actions.Working, notBlocked, "restarted, and waiting to be ready")
	}
	return outcome(actions.Working, notBlocked, "waiting for the node"+gap)
}

func describeResizer(pod *corev1.Pod) string {
	if manager := lastResizer(pod); manager != "" {
		return "“" + manager + "”"
	}
	return "someone else"
}

// lastResizer returns the field manager that resized the pod last, or nothing. Times are in whole seconds, so a
// tie goes to the manager that is not this one.
func lastResizer(pod *corev1.Pod) string {
	var last *metav1.ManagedFieldsEntry
	for _, entry := range pod.ManagedFields {
		if entry.Subresource != "resize" || entry.Time == nil {
			continue
		}
		if last == nil || last.Time.Before(entry.Time) || last.Time.Equal(entry.Time) && last.Manager == kube.FieldManager {
			last = &entry
		}
	}
	if last == nil {
		return ""
	}
	return last.Manager
}

// summariseResize gives the state of the pods that are furthest from done. Pods that are gone do
// not count against a resize.
func summariseResize(lines []actions.PodProgress) actions.Progress {
	counts := map[actions.State]int32{}
	for _, line := range lines {
		counts[line.State]++
	}
	progress := actions.Progress{Pods: lines, Ready: counts[actions.Done], Total: int32(len(lines))}
	progress.Summary = fmt.Sprintf("%d/%d applied", progress.Ready, progress.Total)
	for _, other := range []struct {
		state actions.State
		words string
	}{
		{actions.Stalled, "stalled"}, {actions.Failed, "failed"}, {actions.PutBack, "put back"}, {actions.Replaced, "changed again"},
		{actions.Deleted, "gone"},
	} {
		if counts[other.state] > 0 {
			progress.Summary += fmt.Sprintf(", %d %s", counts[other.state], other.words)
		}
	}
	for _, state := range []actions.State{
		actions.Working, actions.Stalled, actions.Failed, actions.PutBack, actions.Replaced, actions.Done, actions.Deleted,
	} {
		if counts[state] > 0 {
			progress.State = state
			break
		}
	}
	return progress
}

// firstIn returns the index of the first line that is in any of the states, or -1.
func firstIn(lines []actions.PodProgress, states ...actions.State) int {
	return slices.IndexFunc(lines, func(line actions.PodProgress) bool { return slices.Contains(states, line.State) })
}
