package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

func (s Scale) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	if watch.Plan.Change.Target.Kind.Custom() {
		return s.followListed(ctx, c, watch, report)
	}
	scalers := scaleWitness{cluster: c, watch: watch}
	what := watched{target: watch.Plan.Change.Target, ownPods: true, failedCreates: true, lingers: true, targetOnlyOnceDone: true}
	check := doneCheck{receipt: watch.Receipt, brought: func(pod *corev1.Pod) bool {
		return !pod.CreationTimestamp.Time.Before(watch.Receipt.At.Truncate(time.Second))
	}}
	return watchUntil(ctx, c, watch, what, report, func(now snapshot) (Progress, bool) {
		switch w := now.workload; {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return workloadDeleted(what.target), true
		case w.replicas != s.To:
			holders, known := scalers.whoScaled(ctx, now)
			if !known {
				return Progress{}, false
			}
			progress := s.judgeOverride(now, holders)
			progress.Overwritten = true
			return progress, true
		case check.stillDone(now):
			return now.last, false // What else befalls the pods is not this change's doing.
		}
		return s.judgePods(now, watch.Receipt), false
	})
}

func (s Scale) judgePods(now snapshot, receipt Receipt) Progress {
	w := now.workload
	var live, ready int32
	for _, pod := range now.pods {
		if podhealth.Live(pod) {
			live++
			if podhealth.Holds(pod, corev1.PodReady) {
				ready++
			}
		}
	}
	// The status and the pods each lag in their own way, so they have to agree.
	ready, surplus := min(ready, w.ready, s.To), max(live, w.existing)-s.To
	if w.paused && w.updated < w.existing && w.existing == live && receipt.hadTimeToAct(now) {
		surplus = 0 // A rollout that is paused midway keeps its surge.
	}
	if rollout := w.rollout(); rollout != nil && rollout.Updating() {
		surplus = live - wantedPods(now) // In an update, it may keep pods of both revisions beyond its count.
	}
	progress := Progress{State: Working, Summary: fmt.Sprintf("%d/%d ready", ready, s.To), Ready: ready, Total: s.To}
	if surplus > 0 {
		progress.Summary += fmt.Sprintf(", %d to stop", surplus)
	}
	every := func(*corev1.Pod) bool { return true }
	switch {
	case w.observed < w.GetGeneration():
	case ready == s.To && surplus <= 0:
		progress.State, progress.Cause = Done, crashLoop(now, every)
	case surplus > 0 && !receipt.hadTimeToAct(now):
		// A pod in trouble is the first to go, and is about to.
	default:
		progress.Cause = cmp.Or(stallCause(now, receipt, every), crashLoop(now, every))
	}
	if progress.Cause != "" {
		progress.State = Stalled
	}
	return progress
}

// judgeOverride says who set another count. Where Deckhand itself went on from a change that was done,
// that verdict stands.
func (s Scale) judgeOverride(now snapshot, holders []metav1.ManagedFieldsEntry) Progress {
	count := now.workload.replicas
	if len(holders) == 0 {
		return Progress{State: Replaced, Summary: fmt.Sprintf("scaled to %d since", count)}
	}
	if slices.ContainsFunc(holders, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }) {
		if now.last.State == Done {
			return now.last
		}
		return Progress{State: Replaced, Summary: fmt.Sprintf("scaled to %d by a later change", count)}
	}
	who := owners.DescribeManager(holders[0].Manager)
	switch {
	case s.From != nil && count == *s.From:
		return Progress{State: PutBack, Summary: fmt.Sprintf("put back to %d by %s", count, who)}
	case owners.IsAutomaton(holders[0]):
		return Progress{State: PutBack, Summary: fmt.Sprintf("overridden to %d by %s", count, who)}
	}
	return Progress{State: Replaced, Summary: fmt.Sprintf("scaled to %d by %s", count, who)}
}
