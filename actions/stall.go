package actions

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// reactionTime is how long controllers get to act on a write, before what was already wrong is
// held against it.
const reactionTime = 5 * time.Second

func (r Receipt) hadTimeToAct(now snapshot) bool { return now.now.Sub(r.At) > reactionTime }

// probation is how long after a write a crash loop is still its doing, though the change was Done. Without a readiness probe, a pod
// is ready from its start to its first crash.
const probation = 10 * time.Minute

func (r Receipt) onProbation(now snapshot) bool { return now.now.Sub(r.At) < probation }

// crashLoop says why one of the pods that matter keeps crashing, even if it is ready just now, or nothing.
func crashLoop(now snapshot, matters func(*corev1.Pod) bool) string {
	cause := ""
	for _, pod := range now.pods {
		if !podhealth.Live(pod) || !matters(pod) {
			continue
		}
		switch found := podhealth.Examine(pod, now.now); {
		case found.Kind != podhealth.Crash && found.Kind != podhealth.OutOfMemory:
		case found.Stuck:
			return now.examine(pod).Cause
		case now.last.State == Stalled:
			cause = now.last.Cause // A pod that has just started again has yet to show that it is cured.
		}
	}
	return cause
}

// doneCheck decides whether a change that was Done still is, by the pods that it brought.
type doneCheck struct {
	receipt Receipt
	brought func(*corev1.Pod) bool
	// template is the workload's when the change was found Done. The pods of a later rollout are not the change's doing.
	template string
}

// stillDone has to be given every snapshot that has the workload, those before the change is Done too.
func (d *doneCheck) stillDone(now snapshot) bool {
	done := now.last.State == Done
	if !done || d.template == "" {
		d.template = podspec.Digest(now.workload.template)
	}
	return done && (!d.receipt.onProbation(now) || crashLoop(now, d.brought) == "" || podspec.Digest(now.workload.template) != d.template)
}

func workloadDeleted(target Target) Progress {
	return Progress{State: Deleted, Summary: "the " + target.Kind.Noun() + " was deleted", Overwritten: true}
}

// creationFailure says why the controller cannot create the workload's pods, or nothing.
func creationFailure(now snapshot, receipt Receipt) string {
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

// stallCause says why the snapshot's workload will not get its pods by itself, or nothing. Only the
// pods that matter are looked at.
func stallCause(now snapshot, receipt Receipt, matters func(*corev1.Pod) bool) string {
	if cause := creationFailure(now, receipt); cause != "" {
		return cause
	}
	for _, pod := range now.pods {
		// A pod that has ended is replaced, though its record may stay for days.
		if !matters(pod) || !podhealth.Live(pod) && pod.DeletionTimestamp == nil {
			continue
		}
		if found := now.examine(pod); found.Stuck {
			return found.Cause
		}
	}
	return ""
}

// refusedCreation returns the message with which the controller is failing to create pods, if it is.
func refusedCreation(now snapshot, receipt Receipt) string {
	for _, set := range now.replicaSets {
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
	if len(now.failedCreates) == 0 || len(now.pods) >= int(now.workload.replicas) {
		return ""
	}
	event := slices.MaxFunc(now.failedCreates, func(a, b *corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	overcome := slices.ContainsFunc(now.pods, func(pod *corev1.Pod) bool {
		return pod.CreationTimestamp.After(event.LastTimestamp.Time) || strings.Contains(event.Message, " "+pod.Name+" ")
	})
	if overcome || event.LastTimestamp.Time.Before(receipt.At.Truncate(time.Second)) && !receipt.hadTimeToAct(now) {
		return ""
	}
	return event.Message
}
