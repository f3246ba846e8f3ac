package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// followRollout follows the rollout of the template that the receipt names. If it names none, the
// first one seen is meant. InForce tells whether a workload still has what the change wrote. Fate tells its undoing from a newer rollout,
// for which it stays under watch once it is done.
func followRollout(
	ctx context.Context, watcher *follow.Watcher, watch actions.Watch, report func(actions.Progress), fate fateJudge,
	inForce func(*kube.Workload) bool,
) error {
	target := watch.Plan.Change.Target
	if target.Kind.Can(actions.Promotable) {
		return followUpdate(ctx, watcher, watch, report, func(now follow.Snapshot) actions.Progress {
			return markOverwritten(updateProgress(now, watch.Receipt), !inForce(now.Workload))
		})
	}
	judge := rolloutJudge{target: target, receipt: watch.Receipt, canRollBack: rollbackCheck(ctx, watcher.Client)}
	scope := follow.Scope{Target: target, OwnPods: true, FailedCreates: true, Lingers: true, AwaitsEndOf: actions.Paused}
	return watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		if progress, stop := fate.judge(now, watch); stop || progress.State != "" && !judge.relapsed(now) {
			return progress, stop
		}
		if judge.receipt.Template == "" && now.Workload != nil {
			judge.receipt.Template = podspec.Digest(now.Workload.Template)
		}
		progress := judge.progress(now)
		return markOverwritten(progress, progress.Overwritten || !inForce(now.Workload)), false
	})
}

// markOverwritten notes whether the write is no longer in force. A resume that has been paused again is over: the pause is another
// change's, and a card headed Paused would claim it.
func markOverwritten(progress actions.Progress, overwritten bool) actions.Progress {
	if progress.State == actions.Paused && overwritten {
		progress = actions.Progress{State: actions.Replaced, Summary: "paused again since"}
	}
	progress.Overwritten = overwritten
	return progress
}

// rollbackCheck returns a test of whether there is a revision that Deckhand may return to. It looks again only when the rollout's
// state has changed, and gives the benefit of the doubt: the rollback's own plan has the last word.
func rollbackCheck(ctx context.Context, c *kube.Client) func(follow.Snapshot, actions.State) bool {
	var checkedIn actions.State
	var possible bool
	return func(now follow.Snapshot, state actions.State) bool {
		if state != checkedIn {
			ctx, cancel := context.WithTimeout(ctx, kube.FirstLookTimeout)
			defer cancel()
			revisions, err := c.RevisionsOf(ctx, now.Workload)
			goal, _, found := follow.LastServed(now, revisions)
			checkedIn, possible = state, found && c.RollbackRefusal(ctx, now.Workload, goal) == nil || err != nil
		}
		return possible
	}
}

// rolloutJudge judges one rollout.
type rolloutJudge struct {
	target      actions.Target
	receipt     actions.Receipt
	canRollBack func(follow.Snapshot, actions.State) bool
}

// relapsed reports whether the pods of a rollout that was done have turned out to keep crashing. What else befalls them, and what does
// so much later, is not this change's doing.
func (j rolloutJudge) relapsed(now follow.Snapshot) bool {
	w := now.Workload
	if w == nil || w.Paused || w.Observed < w.GetGeneration() || !now.OnProbation(j.receipt) {
		return false
	}
	return podspec.Digest(w.Template) == j.receipt.Template && follow.CrashLoop(now, follow.SortOutPods(now).IsNew) != ""
}

func (j rolloutJudge) progress(now follow.Snapshot) actions.Progress {
	w := now.Workload
	switch {
	case w == nil || w.GetDeletionTimestamp() != nil:
		return follow.TargetDeleted(j.target)
	case w.GetGeneration() < j.receipt.Generation:
		return actions.Progress{}
	case podspec.Digest(w.Template) != j.receipt.Template:
		return actions.Progress{State: actions.Replaced, Summary: "replaced by a newer rollout"}
	}
	status, pods := rollout.Assess(w.Object), follow.SortOutPods(now)
	if status.Phase == rollout.Complete && !pods.PartitionDone(status) {
		status.Phase = rollout.Rolling
	}
	progress := actions.Progress{State: actions.Working, Total: status.Due}
	progress.Ready = min(status.Updated, pods.CountReady())
	progress.Summary = fmt.Sprintf("%d/%d updated and ready", progress.Ready, progress.Total)
	if status.Spared > 0 {
		progress.Notes = []string{fmt.Sprintf("The partition leaves %d of %d pods as they are.", status.Spared, w.Replicas)}
	}
	switch {
	case w.Paused:
		progress.State, progress.Offers = actions.Paused, []actions.Offer{actions.Pause{Paused: false}.Offer(j.target)}
		return progress
	case status.Phase == rollout.Complete && follow.CrashLoop(now, pods.IsNew) == "":
		progress.State, progress.Ready = actions.Done, status.Due
		progress.Summary = fmt.Sprintf("%d/%d ready", w.Replicas, w.Replicas)
		return progress
	case status.Phase != rollout.Unobserved:
		progress.Cause, progress.Offers = j.stallCause(now, status, pods)
		if progress.Cause != "" {
			progress.State = actions.Stalled
		}
	}
	if j.target.Kind.Can(actions.Pausable) && (progress.State == actions.Working || w.Updated < max(w.Existing, w.Replicas)) {
		progress.Offers = append(progress.Offers, actions.Pause{Paused: true}.Offer(j.target))
	}
	if j.canRollBack(now, progress.State) {
		progress.Offers = append(progress.Offers, actions.Rollback{From: j.receipt.Template}.Offer(j.target))
	}
	return progress
}

// stallCause says why the rollout will not finish by itself, or nothing. It also returns the offer that clears the way, if there is one.
func (j rolloutJudge) stallCause(now follow.Snapshot, status rollout.Status, pods follow.RolloutPods) (string, []actions.Offer) {
	w := now.Workload
	// An old pod's trouble is what the rollout is there to cure, unless the pod is in the way.
	waitsForExit := !w.Target.Kind.Can(actions.UsesReplicaSets) || w.Strategy().Name == kube.StrategyRecreate
	matters := func(pod *corev1.Pod) bool {
		if pod.DeletionTimestamp != nil {
			return waitsForExit
		}
		return pods.IsNew(pod)
	}
	if cause := cmp.Or(follow.StallCause(now, j.receipt, matters), follow.CrashLoop(now, pods.IsNew)); cause != "" {
		return cause, nil
	}
	if status.Phase == rollout.Manual {
		return follow.WaitsForDeletion, nil
	}
	for _, pod := range now.Pods {
		if follow.WaitsForEveryPod(w) && podhealth.Live(pod) && now.Examine(pod).Stuck {
			return follow.BlockedByPod(pod), follow.DeletionOffer(w, pod)
		}
	}
	return missedDeadline(w, pods.NewSet), nil
}

// missedDeadline says that the rollout has missed its Deployment's progress deadline, or nothing. It ignores a verdict on an earlier
// rollout, which stays in the status until the present one makes progress.
func missedDeadline(w *kube.Workload, newSet *appsv1.ReplicaSet) string {
	deployment, ok := w.Object.(*appsv1.Deployment)
	if !ok || newSet == nil {
		return ""
	}
	for _, condition := range deployment.Status.Conditions {
		if condition.Reason == "ProgressDeadlineExceeded" && strings.Contains(condition.Message, `"`+newSet.Name+`"`) {
			return "The rollout has made no progress within the Deployment’s deadline."
		}
	}
	return ""
}
