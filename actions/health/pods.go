package health

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// Pods are some pods as they were at one moment, with the means to learn what their status does not tell.
type Pods struct {
	Now time.Time
	// All has the pods that have most to tell first.
	All []*corev1.Pod
	// Events returns a pod's events, oldest first. It is asked about few pods, and may be nil.
	Events func(*corev1.Pod) []podhealth.Event
	// Use returns what a container uses now, or nil. It is asked only about one that has a CPU limit, and may be nil.
	Use func(pod *corev1.Pod, container string) corev1.ResourceList
}

// explainedPods bounds the pods whose events one verdict asks for.
const explainedPods = 2

var podCodes = map[podhealth.Kind]Code{
	podhealth.Crash: CrashLoop, podhealth.OutOfMemory: OutOfMemory, podhealth.ImagePull: ImagePull, podhealth.BadConfig: CannotStart,
	podhealth.Unschedulable: Unschedulable, podhealth.NoRoom: Unschedulable, podhealth.NotReady: NotReady, podhealth.NodeLost: NodeLost,
	podhealth.Failed: PodFailed, podhealth.Terminating: StuckTerminating, podhealth.Volume: CannotMount, podhealth.Creating: NotCreated,
	podhealth.StuckResize: StuckResize, podhealth.CPUBound: CPUBound,
}

// OfPods judges pods by themselves. One that has completed, or is stopping in good time, is OK.
func OfPods(pods Pods) Verdict {
	worst, explained := Verdict{Level: OK}, 0
	for _, pod := range pods.All {
		found := podhealth.Examine(pod, pods.Now)
		if found.MayBeStuck(pods.Now) && pods.Events != nil && explained < explainedPods {
			found = podhealth.Explain(pod, found, pods.Events(pod), pods.Now)
			explained++
		}
		if worst = Worst(worst, ofTrouble(pod, found)); worst.Level == Broken {
			return worst
		}
	}
	for _, pod := range pods.All {
		if worst.Level < Limited && podhealth.Serving(pod) {
			worst = Worst(worst, ofTrouble(pod, podhealth.ExamineServing(pod, pods.Use)))
		}
	}
	return worst
}

func ofTrouble(pod *corev1.Pod, found podhealth.Trouble) Verdict {
	v := Verdict{Level: Progressing, Code: podCodes[found.Kind], Since: found.Since, Pod: pod.Name, Node: pod.Spec.NodeName}
	crash := found.Kind == podhealth.Crash
	switch {
	case found.Kind == podhealth.None && (podhealth.Serving(pod) || !podhealth.Live(pod)):
		return Verdict{Level: OK}
	case found.Kind == podhealth.StuckResize, found.Kind == podhealth.CPUBound:
		v.Level = Limited
	case found.Stuck && crash && (pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Status.Phase == corev1.PodFailed):
		v.Level, v.Code = Broken, ContainerFailed
	case found.Stuck:
		v.Level = Broken
	case crash:
		v.Level, v.Code = Limited, Crashed
	case found.Kind == podhealth.OutOfMemory:
		v.Level = Limited
	case v.Code == Unschedulable:
		v.Code = AwaitsNode
	default:
		v.Code = Starting
	}
	return v
}
