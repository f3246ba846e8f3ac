// Package podhealth says why a pod is unwell. It does no I/O.
//
// [Examine] goes by the pod alone. Some causes are named only in events: where a trouble [Trouble.NeedsEvents], pass those to [Explain].
package podhealth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

const (
	// newNodeTimeout is how long a pod waits for room before it counts as stuck. A cluster autoscaler takes minutes to add a node.
	newNodeTimeout = 5 * time.Minute
	// scaleUpTimeout is how long it waits for word that one will. The Cluster Autoscaler and Karpenter look every ten seconds.
	scaleUpTimeout = 20 * time.Second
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
	// NoRoom is a pod that is unschedulable only because the nodes are full.
	NoRoom
	// Volume is a volume that cannot be mounted, and Creating any other reason why the containers have not been created.
	Volume
	Creating
	// StuckResize and CPUBound are troubles of a pod that serves. [Examine] never gives them.
	StuckResize
	CPUBound
)

// InPod reports whether the fault lies in what the pod runs or asks for, so that another template could cure it.
func (k Kind) InPod() bool {
	return slices.Contains([]Kind{Crash, OutOfMemory, ImagePull, BadConfig, NotReady, Volume}, k)
}

// Trouble is what is wrong with one pod.
type Trouble struct {
	Kind Kind
	// Cause is a sentence. It contains no counter or age, so it stays the same for as long as the trouble does.
	Cause string
	// Container names the container at fault, if one is.
	Container string
	// Stuck means that the trouble will not pass by itself.
	Stuck bool
	// Since is the earliest sign of it that is left, or zero. It may have begun before.
	Since time.Time
	// NeedsEvents means that the pod's events may name a better cause. It can be set where Kind is None.
	NeedsEvents bool

	// probe is the kind of probe for which the container is killed, if it is.
	probe string
	// notYet is the cause of a pod that waits for room, should no node be on its way.
	notYet string
}

// MayBeStuck reports whether the pod's events could show that a trouble is stuck, which it is not by the pod alone. Nearly every pod is
// created before that is worth asking.
func (t Trouble) MayBeStuck(now time.Time) bool {
	return t.NeedsEvents && !t.Stuck && (t.Kind == NoRoom || t.Kind == None && now.Sub(t.Since) > missingSourceTimeout)
}

// Examine says what is wrong with a pod. It returns the zero Trouble for one that is well, or merely starting or stopping.
// A pod can be Ready and in trouble: without a readiness probe, a container is ready between its crashes.
func Examine(pod *corev1.Pod, now time.Time) Trouble {
	if pod.DeletionTimestamp != nil {
		return examineTerminating(pod, now)
	}
	if pod.Status.Phase == corev1.PodSucceeded {
		return Trouble{}
	}
	if scheduled := Condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return examineUnscheduled(scheduled, now)
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return Trouble{Kind: Failed, Stuck: true, Cause: phrase.WithDetail("The pod has failed ("+pod.Status.Reason+")", pod.Status.Message)}
	}
	if nodeLost(pod) {
		return Trouble{Kind: NodeLost, Stuck: true, Since: unreadySince(pod), Cause: fmt.Sprintf("Node “%s” is not ready.", pod.Spec.NodeName)}
	}
	var worst Trouble
	for _, status := range Statuses(pod) {
		if found := examineContainer(pod, status, now); worst.Kind == None || found.Stuck && !worst.Stuck {
			worst = found
		}
	}
	switch {
	case worst.Kind != None, HasCondition(pod, corev1.PodReady):
		return worst
	case pod.Status.Phase == corev1.PodRunning:
		return examineReadiness(pod, now)
	}
	return examineCreation(pod, now)
}

func examineTerminating(pod *corev1.Pod, now time.Time) Trouble {
	if nodeLost(pod) && len(pod.Finalizers) == 0 {
		const stranded = "Pod “%s” is stuck terminating: node “%s” is not ready, and cannot confirm that it stopped."
		cause := fmt.Sprintf(stranded, pod.Name, pod.Spec.NodeName)
		return Trouble{Kind: Terminating, Stuck: true, Since: unreadySince(pod), Cause: cause}
	}
	// The deletion timestamp is when the grace period ends, not when it began.
	if now.Sub(pod.DeletionTimestamp.Time) < TerminationTimeout {
		return Trouble{}
	}
	cause := fmt.Sprintf("The pod is stuck terminating: node “%s” has not confirmed that it stopped.", pod.Spec.NodeName)
	if len(pod.Finalizers) > 0 {
		cause = phrase.WithDetail("The pod is stuck terminating, held by finalizers", strings.Join(pod.Finalizers, ", "))
	}
	return Trouble{Kind: Terminating, Stuck: true, Since: pod.DeletionTimestamp.Time, Cause: cause}
}

// nodeLost infers a silent node from the pod alone. The node controller takes Ready away and
// touches nothing else, whereas a kubelet keeps Ready equal to ContainersReady, unless it names a readiness gate.
func nodeLost(pod *corev1.Pod) bool {
	ready := Condition(pod, corev1.PodReady)
	if pod.Status.Reason == "NodeLost" || ready.Reason == "NodeNotReady" {
		return true
	}
	gated := ready.Reason == "ReadinessGatesNotReady" || closedGate(pod) != ""
	return ready.Status == corev1.ConditionFalse && HasCondition(pod, corev1.ContainersReady) && !gated
}

func examineUnscheduled(scheduled corev1.PodCondition, now time.Time) Trouble {
	found := Trouble{Kind: Unschedulable, Since: scheduled.LastTransitionTime.Time}
	if scheduled.Reason == corev1.PodReasonSchedulingGated {
		found.Cause = "The pod is held back by a scheduling gate."
		return found
	}
	if scheduled.Reason != corev1.PodReasonUnschedulable {
		return Trouble{}
	}
	// The scheduler gives its reasons only as text. What follows those of the nodes is its own bookkeeping.
	reasons, _, _ := strings.Cut(scheduled.Message, " preemption:")
	reasons, _, _ = strings.Cut(reasons, " no new claims to deallocate")
	says := func(words string) bool { return strings.Contains(reasons, words) }
	found.Cause, found.Stuck = phrase.WithDetail("The pod is unschedulable", reasons), true
	switch {
	case says("unbound immediate PersistentVolumeClaims"):
		found.Stuck = false // A new pod is often looked at before its claims are bound.
	case says("Insufficient "), says("Too many pods"), says("no nodes available"):
		found.Kind = NoRoom
		if waited := now.Sub(found.Since); waited < newNodeTimeout {
			found.notYet, found.NeedsEvents = found.Cause, waited > scaleUpTimeout
			found.Cause, found.Stuck = phrase.WithDetail("The pod is unschedulable for now, and may be waiting for a new node", reasons), false
		}
	}
	return found
}

// ExamineServing returns the trouble of a pod that is ready: a resize that is stuck, or too little CPU. Use may be nil, and is asked
// only about a container that has a CPU limit.
func ExamineServing(pod *corev1.Pod, use func(pod *corev1.Pod, container string) corev1.ResourceList) Trouble {
	if found := ExamineResize(pod); found.Kind != None || use == nil {
		return found
	}
	for _, status := range Statuses(pod) {
		limits := ptr.Deref(status.Resources, podspec.Container(pod, status.Name).Resources).Limits
		if limits.Cpu().IsZero() || podspec.RunsOnce(pod, status.Name) {
			continue
		}
		if found := ExamineCPU(status.Name, limits, use(pod, status.Name)); found.Kind != None {
			return found
		}
	}
	return Trouble{}
}

// ExamineResize returns the trouble of a pod whose node will not, or cannot yet, apply a resize.
func ExamineResize(pod *corev1.Pod) Trouble {
	condition := cmp.Or(CurrentCondition(pod, corev1.PodResizePending), CurrentCondition(pod, corev1.PodResizeInProgress))
	if condition == nil || condition.Reason == "" || !Live(pod) {
		return Trouble{}
	}
	cause := fmt.Sprintf("The node has not applied the resize of pod “%s” (%s)", pod.Name, condition.Reason)
	return Trouble{
		Kind: StuckResize, Stuck: true, Since: condition.LastTransitionTime.Time, Cause: phrase.WithDetail(cause, condition.Message),
	}
}

// ExamineCPU returns the trouble of a container that uses all the CPU that its limit allows. Either list may lack CPU.
func ExamineCPU(container string, limits, use corev1.ResourceList) Trouble {
	// Use is an average, which stays a little below the limit however much is throttled.
	const pinnedPercent = 95
	limit := limits.Cpu()
	if limit.IsZero() || 100*use.Cpu().MilliValue() < pinnedPercent*limit.MilliValue() {
		return Trouble{}
	}
	cause := fmt.Sprintf("Container “%s” is pinned at its CPU limit of %s, which slows it down.", container, limit)
	return Trouble{Kind: CPUBound, Container: container, Cause: cause}
}
