package rollouts

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const staysDegraded = "Its spec keeps the new template, so Argo Rollouts calls it degraded until someone retries or deploys another."

// AbortHandler carries out [actions.Abort].
type AbortHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan pins the stage of the update, and refuses if there is no stable revision to return to.
func (h AbortHandler) Plan(ctx context.Context, a actions.Abort, target actions.Target) (actions.Plan, error) {
	w, err := getUpdate(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	r := w.Rollout()
	plan := orderPlan(w, "Abort", actions.Abort{At: kube.StageOf(r)})
	if r.Status.Abort && (a.At == nil || a.At.Hash == r.Status.CurrentHash) {
		plan.NoOp, plan.Found = true, "already aborted"
		return plan, nil
	}
	if _, err := abortPatch(a, w); err != nil {
		return actions.Plan{}, err
	}
	plan.Edits = []actions.Edit{{Field: "Revision " + r.Revision(), From: r.Position(), To: "aborted"}}
	plan.Effects = []string{"The stable revision takes all of the traffic again.", staysDegraded}
	if w.Paused {
		plan.Warnings = []string{"It is paused, so no pod moves until someone resumes it."}
	}
	return plan, nil
}

// abortPatch returns the write that aborts the update, or refuses. It goes ahead on a paused Rollout: to resume first would let the bad
// revision move on.
func abortPatch(a actions.Abort, w *kube.Workload) (argo.StatusPatch, error) {
	err := checkStageUnchanged(a.At, w)
	switch r := w.Rollout(); {
	case err != nil:
	case r.Status.Abort:
		err = kube.RefuseAlreadyDone("aborted", w.Target)
	case !r.Abortable():
		err = &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  w.Target.String() + " has no update under way that has a stable revision to return to.",
			Next:   "To go back from a revision that is fully promoted, roll it back.",
		}
	}
	return w.Rollout().SetAbort(true), err
}

// Apply aborts the update, if it is still at that stage.
func (h AbortHandler) Apply(ctx context.Context, a actions.Abort, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	return giveOrder(ctx, h.Client, plan.Change.Target, func(w *kube.Workload) (argo.StatusPatch, error) { return abortPatch(a, w) })
}

// Landed reports whether the update of that revision is aborted.
func (h AbortHandler) Landed(ctx context.Context, a actions.Abort, plan actions.Plan) (actions.Receipt, bool, error) {
	return orderLanded(ctx, h.Client, plan.Change.Target, a.At, func(r *argo.Rollout) bool { return r.Status.Abort })
}

// Follow reports until only the stable revision serves.
func (h AbortHandler) Follow(ctx context.Context, _ actions.Abort, watch actions.Watch, report func(actions.Progress)) error {
	return followUpdate(ctx, h.Watcher, watch, report, func(now follow.Snapshot) actions.Progress {
		if now.Workload.Rollout().Status.Abort {
			return abortProgress(now, watch.Receipt)
		}
		// An order leaves the generation as it was, so only a fresh read tells its end from a cache that has yet to see it.
		live, err := h.Client.GetRollout(ctx, watch.Plan.Change.Target)
		if err != nil || live.Rollout().Status.Abort || live.Rollout().Status.CurrentHash != now.Workload.Rollout().Status.CurrentHash {
			return actions.Progress{}
		}
		return abortEnding(live)
	})
}

// abortEnding is the report on an abort that is no longer in force.
func abortEnding(w *kube.Workload) actions.Progress {
	r := w.Rollout()
	progress := actions.Progress{State: actions.PutBack, Summary: "no longer aborted", Overwritten: true, Offers: w.UpdateOffers()}
	switch {
	case !r.Updating():
		progress.Cause = fmt.Sprintf("Revision %s has been fully promoted.", r.Revision())
	case r.Retried():
		return actions.Progress{State: actions.Replaced, Summary: "retried since", Overwritten: true}
	default:
		progress.Cause = "The update goes on. Argo Rollouts itself drops an abort during a full promotion, and within a rollbackWindow."
	}
	return progress
}

func abortProgress(now follow.Snapshot, receipt actions.Receipt) actions.Progress {
	w, r := now.Workload, now.Workload.Rollout()
	stable := min(podhealth.Count(now.Pods, argo.OfHash(r.Status.StableHash, podhealth.Serving)), w.Replicas)
	progress := actions.Progress{
		State: actions.Working, Summary: fmt.Sprintf("%d/%d stable pods ready", stable, w.Replicas), Ready: stable, Total: w.Replicas,
	}
	// Behind a router, the pods of the aborted revision may stay for a while, and get no traffic.
	left := podhealth.Count(now.Pods, argo.OfHash(r.Status.CurrentHash, func(pod *corev1.Pod) bool {
		return r.SharesByPods() && podhealth.Live(pod)
	}))
	if left > 0 {
		progress.Summary += fmt.Sprintf(", %d new to stop", left)
	}
	switch {
	case w.Paused:
		progress.State, progress.Offers = actions.Paused, []actions.Offer{actions.Pause{}.Offer(w.Target)}
	case stable == w.Replicas && left == 0 && r.Status.AbortedAt != nil:
		progress.State, progress.Offers = actions.Done, []actions.Offer{w.RetryOffer()}
	default:
		progress.StallOn(follow.StallCause(now, receipt, argo.OfHash(r.Status.StableHash, podhealth.Live)))
	}
	return progress
}

// RetryHandler carries out [actions.Retry].
type RetryHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan pins the aborted revision, and quotes why it was aborted.
func (h RetryHandler) Plan(ctx context.Context, y actions.Retry, target actions.Target) (actions.Plan, error) {
	w, err := getUpdate(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	r := w.Rollout()
	plan := orderPlan(w, "Retry", actions.Retry{At: kube.AbortedStage(r)})
	if y.At == nil && !r.Status.Abort {
		plan.NoOp, plan.Found = true, "not aborted"
		return plan, nil
	}
	if _, err := retryPatch(y, w); err != nil {
		return actions.Plan{}, err
	}
	plan.Edits = []actions.Edit{{Field: "Revision " + r.Revision(), From: "aborted", To: r.DescribeStep(0)}}
	plan.Effects = append(r.DescribeSteps(), r.DescribeAbort()...)
	return plan, nil
}

func retryPatch(y actions.Retry, w *kube.Workload) (argo.StatusPatch, error) {
	var err error
	switch r := w.Rollout(); {
	case y.At != nil && y.At.Hash != r.Status.CurrentHash:
		err = checkStageUnchanged(y.At, w)
	case !r.Status.Abort:
		err = kube.RefuseAlreadyDone("retried", w.Target)
	}
	return w.Rollout().SetAbort(false), cmp.Or(err, refuseWhilePaused(w, "retry"))
}

// Apply starts the update again, if that revision is still the aborted one.
func (h RetryHandler) Apply(ctx context.Context, y actions.Retry, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	return giveOrder(ctx, h.Client, plan.Change.Target, func(w *kube.Workload) (argo.StatusPatch, error) { return retryPatch(y, w) })
}

// Landed reports whether the update of that revision is under way again.
func (h RetryHandler) Landed(ctx context.Context, y actions.Retry, plan actions.Plan) (actions.Receipt, bool, error) {
	return orderLanded(ctx, h.Client, plan.Change.Target, y.At, func(r *argo.Rollout) bool { return !r.Status.Abort })
}

// Follow reports until the update reaches its next pause, or its end.
func (h RetryHandler) Follow(ctx context.Context, _ actions.Retry, watch actions.Watch, report func(actions.Progress)) error {
	return followUpdate(ctx, h.Watcher, watch, report, func(now follow.Snapshot) actions.Progress {
		return untilNextPause(now, watch.Receipt, true)
	})
}
