package rollouts

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// followUpdate follows a Rollout's update to the revision that the receipt names or, if it names none, to the first one seen.
// Judge is given only a status that speaks of that revision. The watch goes on through the pauses, since anyone may end those.
func followUpdate(
	ctx context.Context, watcher *follow.Watcher, watch actions.Watch, report func(actions.Progress),
	judge func(follow.Snapshot) actions.Progress,
) error {
	target, hash := watch.Plan.Change.Target, watch.Receipt.Template
	lags := func(now follow.Snapshot) bool { return statusLags(now, watch) }
	scope := follow.Scope{Target: target, OwnPods: true, AwaitsEndOf: actions.Paused, StatusLags: lags}
	return watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		w := now.Workload
		switch {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return follow.TargetDeleted(target), true
		case lags(now):
			return awaitController(now), false
		case hash != "" && hash != w.Rollout().Status.CurrentHash:
			return actions.Progress{State: actions.Replaced, Summary: "replaced by revision " + w.Rollout().Revision(), Overwritten: true}, true
		}
		hash = w.Rollout().Status.CurrentHash
		return judge(now), false
	})
}

// awaitController is the report while a Rollout's status lags. Any earlier one stands.
func awaitController(now follow.Snapshot) actions.Progress {
	if now.Last.Summary != "" {
		return actions.Progress{}
	}
	return actions.Progress{State: actions.Working, Summary: "waiting for Argo Rollouts"}
}

// statusLags reports whether a Rollout's status is still of an earlier spec. The controller can store the new generation beside the old
// revision, so that revision's images are compared too. After a resume, which lets any edit through, its whole template is.
func statusLags(now follow.Snapshot, watch actions.Watch) bool {
	w, r := now.Workload, now.Workload.Rollout()
	_, resumed := watch.Plan.Change.Action.(actions.Pause)
	_, rolledBack := watch.Plan.Change.Action.(actions.Rollback)
	isOutdated := func(set *appsv1.ReplicaSet) bool {
		return argo.IsOfPresentTemplate(set, r) &&
			(resumed && !r.Made(set) || !maps.Equal(podspec.Images(&set.Spec.Template), podspec.Images(w.Template)))
	}
	return !r.Observed() || w.GetGeneration() < watch.Receipt.Generation ||
		!w.Paused && r.Spec.WorkloadRef == nil && (r.Complete() || rolledBack) && slices.ContainsFunc(now.ReplicaSets, isOutdated)
}

// updateProgress says at which of its canary steps a Rollout's update is.
func updateProgress(now follow.Snapshot, receipt actions.Receipt) actions.Progress {
	w, r := now.Workload, now.Workload.Rollout()
	progress := actions.Progress{State: actions.Working, Total: w.Replicas}
	progress.Ready = min(podhealth.Count(now.Pods, argo.OfHash(r.Status.CurrentHash, podhealth.Serving)), w.Replicas)
	progress.Summary = fmt.Sprintf("%d/%d updated and ready", progress.Ready, progress.Total)
	switch {
	case r.Status.Abort:
		return actions.Progress{State: actions.Failed, Summary: "aborted", Notes: r.DescribeAbort(), Offers: []actions.Offer{w.RetryOffer()}}
	case r.Complete() && progress.Ready == w.Replicas:
		progress.State, progress.Summary = actions.Done, fmt.Sprintf("%d/%d ready", w.Replicas, w.Replicas)
		return progress
	case r.Abortable() && !r.Status.PromoteFull && (r.Waiting() || int(r.Status.StepIndex) < len(r.Steps())):
		progress.Summary = fmt.Sprintf("at %s, %s", r.Position(), progress.Summary)
	}
	if w.Paused || r.NeedsPromotion() {
		progress.State = actions.Paused
	}
	progress.Offers = w.UpdateOffers()
	progress.StallOn(r.DescribeFault())
	progress.StallOn(follow.StallCause(now, receipt, argo.OfHash(r.Status.CurrentHash, podhealth.Live)))
	return progress
}
