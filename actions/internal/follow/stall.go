package follow

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// ReactionTime is how long controllers get to act on a write, before what was already wrong is
// blamed on it.
const ReactionTime = 5 * time.Second

// HadTimeToAct reports whether [ReactionTime] has passed since the write.
func (now Snapshot) HadTimeToAct(r actions.Receipt) bool { return now.Now.Sub(r.At) > ReactionTime }

// Probation is how long after a write a crash loop is still its doing, though the change was Done. Without a readiness probe, a pod
// is ready from its start to its first crash.
const Probation = 10 * time.Minute

// OnProbation reports whether the write is so recent that a crash loop counts as its doing.
func (now Snapshot) OnProbation(r actions.Receipt) bool { return now.Now.Sub(r.At) < Probation }

// CrashLoop says why one of the pods that matter keeps crashing, even if it is ready just now, or nothing.
func CrashLoop(now Snapshot, matters func(*corev1.Pod) bool) string {
	cause := ""
	for _, pod := range now.Pods {
		if !podhealth.Live(pod) || !matters(pod) {
			continue
		}
		switch found := podhealth.Examine(pod, now.Now); {
		case found.Kind != podhealth.Crash && found.Kind != podhealth.OutOfMemory:
		case found.Stuck:
			return now.Examine(pod).Cause
		case now.Last.State == actions.Stalled:
			cause = now.Last.Cause // A pod that has just started again has yet to show that it is cured.
		}
	}
	return cause
}

// DoneCheck decides whether a change that was Done still is, by the pods that it brought.
type DoneCheck struct {
	Receipt actions.Receipt
	Brought func(*corev1.Pod) bool
	// template is the workload's when the change was found Done. The pods of a later rollout are not the change's doing.
	template string
}

// StillDone reports whether the change was Done, and no pod that it brought has turned out to keep crashing. It has to be given every
// snapshot that has the workload, those before the change is Done too.
func (d *DoneCheck) StillDone(now Snapshot) bool {
	done := now.Last.State == actions.Done
	if !done || d.template == "" {
		d.template = podspec.Digest(now.Workload.Template)
	}
	return done && (!now.OnProbation(d.Receipt) || CrashLoop(now, d.Brought) == "" || podspec.Digest(now.Workload.Template) != d.template)
}

// TargetDeleted is the last report on a change whose target is gone.
func TargetDeleted(target actions.Target) actions.Progress {
	return actions.Progress{State: actions.Deleted, Summary: "the " + target.Kind.Noun() + " was deleted", Overwritten: true}
}

// CreationFailure says why the controller cannot create the workload's pods, or nothing.
func CreationFailure(now Snapshot, receipt actions.Receipt) string {
	message := refusedCreation(now, receipt)
	if message == "" {
		return ""
	}
	// What comes before names a pod that never existed, and differs with every try.
	if _, reason, found := strings.Cut(message, " is forbidden: "); found {
		message = reason
	}
	return "Pods cannot be created: " + strings.TrimSuffix(phrase.Shorten(message, phrase.MaxQuote), ".") + "."
}

// StallCause says why the snapshot's workload will not get its pods by itself, or nothing. Only the
// pods that matter are looked at.
func StallCause(now Snapshot, receipt actions.Receipt, matters func(*corev1.Pod) bool) string {
	if cause := CreationFailure(now, receipt); cause != "" {
		return cause
	}
	return StuckPod(now, matters)
}

// StuckPod says why one of the pods that matter will not get on by itself, or nothing.
func StuckPod(now Snapshot, matters func(*corev1.Pod) bool) string {
	for _, pod := range now.Pods {
		// A pod that has ended is replaced, though its record may stay for days.
		if !matters(pod) || !podhealth.Live(pod) && pod.DeletionTimestamp == nil {
			continue
		}
		if found := now.Examine(pod); found.Stuck {
			return found.Cause
		}
	}
	return ""
}

// refusedCreation returns the message with which the controller is failing to create pods, if it is.
func refusedCreation(now Snapshot, receipt actions.Receipt) string {
	for _, set := range now.ReplicaSets {
		if set.Status.ObservedGeneration < set.Generation || set.Status.Replicas >= *set.Spec.Replicas {
			continue
		}
		for _, condition := range set.Status.Conditions {
			if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
				return condition.Message
			}
		}
	}
	// The other kinds leave only events, which outlive their cause.
	if len(now.FailedCreates) == 0 || len(now.Pods) >= int(now.Workload.Replicas) {
		return ""
	}
	event := slices.MaxFunc(now.FailedCreates, func(a, b *corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	overcome := slices.ContainsFunc(now.Pods, func(pod *corev1.Pod) bool {
		return pod.CreationTimestamp.After(event.LastTimestamp.Time) || strings.Contains(event.Message, " "+pod.Name+" ")
	})
	if overcome || event.LastTimestamp.Time.Before(receipt.At.Truncate(time.Second)) && !now.HadTimeToAct(receipt) {
		return ""
	}
	return event.Message
}

// WantedPods returns how many pods the workload should have now, a rollout's surge included.
func (now Snapshot) WantedPods() int32 {
	var wanted int32
	for _, set := range now.ReplicaSets {
		wanted += ptr.Deref(set.Spec.Replicas, 1)
	}
	return max(wanted, now.Workload.Replicas)
}
