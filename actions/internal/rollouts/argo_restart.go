package rollouts

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// A Rollout is restarted by a time in its spec, before which no pod may have been created. A stamp on its template would start an update.

func planRolloutRestart(r actions.Restart, w *kube.Workload) (actions.Plan, error) {
	rollout := w.Rollout()
	if r.Stamp == "" {
		// Pods' ages are in whole seconds, so only the next one is later than all of them.
		r = actions.Restart{Seen: rollout.RestartStamp(), Stamp: time.Now().UTC().Add(time.Second).Format(time.RFC3339)}
	}
	plan := actions.Plan{
		Change: actions.Change{Target: w.Target, Action: r}, Verb: "Restart", Right: actions.RightRestart, Needs: w.PatchPermission(),
	}
	if hasRestart(r, w) {
		plan.NoOp, plan.Found = true, "already restarted"
		return plan, nil
	}
	atOnce := rollout.RestartsAtOnce()
	plan.Effects = []string{fmt.Sprintf("Argo Rollouts evicts %s at a time, with no surge. No revision is made and no step is run. "+
		"A PodDisruptionBudget can hold it up.", phrase.Count(int(atOnce), "pod"))}
	switch {
	case w.Replicas == 0:
		plan.Effects = []string{"There are no pods to replace."}
	case atOnce >= w.Replicas:
		plan.Warnings = []string{"Capacity reaches zero: for a while, no pod is available."}
	case w.Ready <= w.Replicas-atOnce:
		plan.Warnings = []string{fmt.Sprintf("Only %d of %d pods are ready, and Argo Rollouts evicts none until more are.", w.Ready, w.Replicas)}
	}
	return plan, checkRolloutUnchanged(r, w)
}

func checkRolloutUnchanged(r actions.Restart, w *kube.Workload) error {
	if w.Rollout().RestartStamp() == r.Seen {
		return nil
	}
	return &actions.Refusal{
		Reason: actions.Conflict,
		Cause:  fmt.Sprintf("Someone restarted %s in the meantime.", w.Target),
		Next:   "Nothing was written. Ask again if it still needs a restart.",
	}
}

func rolloutRestartSpec(r actions.Restart, w *kube.Workload) (any, error) {
	return struct {
		RestartAt string `json:"restartAt"`
	}{r.Stamp}, checkRolloutUnchanged(r, w)
}

func (h RestartHandler) followEvictions(ctx context.Context, r actions.Restart, watch actions.Watch, report func(actions.Progress)) error {
	stamp, err := time.Parse(time.RFC3339, r.Stamp)
	if err != nil {
		return err
	}
	scope := follow.Scope{Target: watch.Plan.Change.Target, OwnPods: true}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		switch w := now.Workload; {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return follow.TargetDeleted(scope.Target), true
		case hasRestart(r, w):
			return evictionProgress(now, watch.Receipt, stamp), false
		case w.Rollout().RestartStamp() != r.Seen:
			return actions.Progress{State: actions.Replaced, Summary: "restarted again since", Overwritten: true}, true
		}
		progress := actions.Progress{State: actions.PutBack, Summary: "called off", Overwritten: true}
		if managers := owners.Managers(now.Workload, "spec", "restartAt"); len(managers) > 0 {
			progress.Summary += " by " + owners.DescribeManager(managers[0].Manager)
		}
		return progress, true
	})
}

func evictionProgress(now follow.Snapshot, receipt actions.Receipt, stamp time.Time) actions.Progress {
	isNew := func(pod *corev1.Pod) bool { return !pod.CreationTimestamp.Time.Before(stamp) }
	wanted, serving := now.WantedPods(), podhealth.Count(now.Pods, podhealth.Serving)
	fresh := min(podhealth.Count(now.Pods, func(pod *corev1.Pod) bool { return isNew(pod) && podhealth.Serving(pod) }), wanted)
	progress := actions.Progress{
		State: actions.Working, Summary: fmt.Sprintf("%d/%d restarted and ready", fresh, wanted), Ready: fresh, Total: wanted,
	}
	if fresh == wanted {
		progress.State = actions.Done
		return progress
	}
	// An old pod's trouble matters only where it leaves no room for an eviction.
	noRoom := serving <= wanted-now.Workload.Rollout().RestartsAtOnce()
	progress.StallOn(follow.StallCause(now, receipt, func(pod *corev1.Pod) bool { return isNew(pod) || noRoom && podhealth.Live(pod) }))
	return progress
}
