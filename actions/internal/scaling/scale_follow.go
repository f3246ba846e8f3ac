package scaling

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Follow reports until the pods match the count, and then who changes it again.
func (h ScaleHandler) Follow(ctx context.Context, s actions.Scale, watch actions.Watch, report func(actions.Progress)) error {
	if watch.Plan.Change.Target.Kind.Custom() {
		return h.followListed(ctx, s, watch, report)
	}
	scalers := scaleWitness{client: h.client, watch: watch}
	scope := follow.Scope{Target: watch.Plan.Change.Target, OwnPods: true, FailedCreates: true, Lingers: true, TargetOnlyOnceDone: true}
	check := follow.DoneCheck{Receipt: watch.Receipt, Brought: func(pod *corev1.Pod) bool {
		return !pod.CreationTimestamp.Time.Before(watch.Receipt.At.Truncate(time.Second))
	}}
	return h.watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		switch w := now.Workload; {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return follow.TargetDeleted(scope.Target), true
		case w.Replicas != s.To:
			managers, known := scalers.whoScaled(ctx, now)
			if known && !ptr.Equal(s.From, &w.Replicas) && kedaHeldAt(ctx, h.client, w.Target, w.Replicas) {
				// KEDA has obeyed the hold of a later change, whose own step is still to take a timer over.
				managers, known = []metav1.ManagedFieldsEntry{{Manager: kube.FieldManager}}, !watch.Timed
			}
			if !known {
				return actions.Progress{}, false
			}
			progress := judgeOverride(s, now, managers)
			progress.Overwritten = true
			return progress, true
		case check.StillDone(now):
			return now.Last, false // What else befalls the pods is not this change's doing.
		}
		return judgePods(s, now, watch.Receipt), false
	})
}

func judgePods(s actions.Scale, now follow.Snapshot, receipt actions.Receipt) actions.Progress {
	w := now.Workload
	var live, ready int32
	for _, pod := range now.Pods {
		if podhealth.Live(pod) {
			live++
			if podhealth.HasCondition(pod, corev1.PodReady) {
				ready++
			}
		}
	}
	// The status and the pods each lag in their own way, so they have to agree.
	ready, surplus := min(ready, w.Ready, s.To), max(live, w.Existing)-s.To
	if w.Paused && w.Updated < w.Existing && w.Existing == live && now.HadTimeToAct(receipt) {
		surplus = 0 // A rollout that is paused midway keeps its surge.
	}
	if rollout := w.Rollout(); rollout != nil && rollout.Updating() {
		surplus = live - now.WantedPods() // In an update, it may keep pods of both revisions beyond its count.
	}
	progress := actions.Progress{State: actions.Working, Summary: fmt.Sprintf("%d/%d ready", ready, s.To), Ready: ready, Total: s.To}
	if surplus > 0 {
		progress.Summary += fmt.Sprintf(", %d to stop", surplus)
	}
	every := func(*corev1.Pod) bool { return true }
	switch {
	case w.Observed < w.GetGeneration():
	case ready == s.To && surplus <= 0:
		progress.State, progress.Cause = actions.Done, follow.CrashLoop(now, every)
	case surplus > 0 && !now.HadTimeToAct(receipt):
		// A pod in trouble is the first to go, and is about to.
	default:
		progress.Cause = cmp.Or(follow.StallCause(now, receipt, every), follow.CrashLoop(now, every))
	}
	if progress.Cause != "" {
		progress.State = actions.Stalled
	} else if progress.State == actions.Working {
		progress.Notes = awaitedNode(now)
	}
	return progress
}

// awaitedNode says so if a pod has no room, while a new node may still come.
func awaitedNode(now follow.Snapshot) []string {
	for _, pod := range now.Pods {
		if found := podhealth.Examine(pod, now.Now); found.Kind == podhealth.NoRoom {
			return []string{found.Cause}
		}
	}
	return nil
}

// judgeOverride says who set another count. Where Deckhand itself went on from a change that was done,
// that verdict stands.
func judgeOverride(s actions.Scale, now follow.Snapshot, managers []metav1.ManagedFieldsEntry) actions.Progress {
	count := now.Workload.Replicas
	if len(managers) == 0 {
		return actions.Progress{State: actions.Replaced, Summary: fmt.Sprintf("scaled to %d since", count)}
	}
	if slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager }) {
		if now.Last.State == actions.Done {
			return now.Last
		}
		return actions.Progress{State: actions.Replaced, Summary: fmt.Sprintf("scaled to %d by a later change", count)}
	}
	who := owners.DescribeManager(managers[0].Manager)
	switch {
	case s.From != nil && count == *s.From:
		return actions.Progress{State: actions.PutBack, Summary: fmt.Sprintf("put back to %d by %s", count, who)}
	case owners.IsAutomaton(managers[0]):
		return actions.Progress{State: actions.PutBack, Summary: fmt.Sprintf("overridden to %d by %s", count, who)}
	}
	return actions.Progress{State: actions.Replaced, Summary: fmt.Sprintf("scaled to %d by %s", count, who)}
}
