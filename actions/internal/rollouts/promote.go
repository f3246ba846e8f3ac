package rollouts

import (
	"cmp"
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// PromoteHandler carries out [actions.Promote].
type PromoteHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan pins the stage of the update, and says how far the promotion takes it.
func (h PromoteHandler) Plan(ctx context.Context, p actions.Promote, target actions.Target) (actions.Plan, error) {
	w, err := getUpdate(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	r := w.Rollout()
	plan := orderPlan(w, "Promote", actions.Promote{Full: p.Full, At: kube.StageOf(r)})
	if p.At == nil && !r.Updating() {
		plan.NoOp, plan.Found = true, "already fully promoted"
		return plan, nil
	}
	if _, err := promotePatch(p, w); err != nil {
		return actions.Plan{}, err
	}
	to, revision := r.DescribeStep(r.NextStop()), "Revision "+r.Revision()
	switch _, stops := r.Step(r.NextStop()); {
	case p.Full:
		to = "the full rollout"
		plan.Warnings = []string{revision + " replaces every pod. All steps, pauses and analyses that are left are skipped."}
	case r.Spec.Strategy.Canary == nil:
		plan.Effects = []string{revision + " goes on to take all of the traffic."}
	case stops:
		plan.Effects = []string{revision + " goes through the steps in between, and then waits for a person again."}
	default:
		plan.Effects = []string{revision + " goes through the steps that are left, and replaces every pod. None of them waits for a person."}
	}
	plan.Edits = []actions.Edit{{Field: revision, From: r.Position(), To: to}}
	switch {
	case r.Inconclusive():
		plan.Warnings = append(plan.Warnings, "This step’s analysis ended without a verdict.")
	case !p.Full && !r.NeedsPromotion():
		plan.Warnings = append(plan.Warnings, "It is not waiting for anyone, so this cuts the present step short.")
	}
	return plan, warnOfCanary(ctx, h.Client, &plan, w)
}

// warnOfCanary says so if the revision that is to get more traffic has a pod in trouble.
func warnOfCanary(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload) error {
	s, err := follow.Survey(ctx, c, w)
	if err != nil {
		return err
	}
	if progress := updateProgress(s, actions.Receipt{}); progress.State == actions.Stalled {
		plan.Warnings = append(plan.Warnings, "The new revision is in trouble. "+progress.Cause)
	}
	return nil
}

func promotePatch(p actions.Promote, w *kube.Workload) (argo.StatusPatch, error) {
	if err := cmp.Or(checkStageUnchanged(p.At, w), checkPromotable(p, w), refuseWhilePaused(w, "promote")); err != nil {
		return argo.StatusPatch{}, err
	}
	if p.Full {
		return w.Rollout().PromoteFully(), nil
	}
	return w.Rollout().Promote(), nil
}

func checkPromotable(p actions.Promote, w *kube.Workload) error {
	r := w.Rollout()
	switch _, isStep := r.Step(r.Status.StepIndex); {
	case r.Status.Abort:
		return &actions.Refusal{
			Reason: actions.Invalid, Cause: fmt.Sprintf("The update of %s was aborted.", w.Target), Next: "Retry it first.",
			Offers: []actions.Offer{w.RetryOffer()},
		}
	case r.Status.PromoteFull || !r.Updating() || r.Unpausing() && !p.Full:
		return kube.RefuseAlreadyDone("promoted", w.Target)
	case !p.Full && !isStep && !r.Waiting():
		return &actions.Refusal{
			Reason: actions.Invalid, Cause: w.Target.String() + " is not at a step that could be ended.", Next: "Follow its rollout.",
		}
	}
	return nil
}

// Apply promotes the update, if it is still at that stage.
func (h PromoteHandler) Apply(
	ctx context.Context, p actions.Promote, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	return giveOrder(ctx, h.Client, plan.Change.Target, func(w *kube.Workload) (argo.StatusPatch, error) { return promotePatch(p, w) })
}

// Landed reports whether the update has moved on from that stage.
func (h PromoteHandler) Landed(ctx context.Context, p actions.Promote, plan actions.Plan) (actions.Receipt, bool, error) {
	return orderLanded(ctx, h.Client, plan.Change.Target, p.At, func(r *argo.Rollout) bool {
		return r.Status.PromoteFull || !r.Updating() || !p.Full && !r.Status.Abort && (r.Unpausing() || *kube.StageOf(r) != *p.At)
	})
}

// Follow ends at the next pause, with words that stay true when someone promotes again.
func (h PromoteHandler) Follow(ctx context.Context, p actions.Promote, watch actions.Watch, report func(actions.Progress)) error {
	return followUpdate(ctx, h.Watcher, watch, report, func(now follow.Snapshot) actions.Progress {
		r := now.Workload.Rollout()
		if r.Status.PromoteFull && r.Waiting() {
			return actions.Progress{State: actions.Working, Summary: "waiting for Argo Rollouts"}
		}
		return untilNextPause(now, watch.Receipt, p.At == nil || *kube.StageOf(r) != *p.At)
	})
}

// untilNextPause is [updateProgress] for an order, which has been carried out once the update has moved and come to a pause.
func untilNextPause(now follow.Snapshot, receipt actions.Receipt, moved bool) actions.Progress {
	progress, r := updateProgress(now, receipt), now.Workload.Rollout()
	if moved && r.Waiting() && !now.Workload.Paused && (progress.State == actions.Paused || progress.State == actions.Working) {
		progress.State = actions.Done
		progress.Summary = fmt.Sprintf("reached %s, with %d/%d updated and ready", r.Position(), progress.Ready, progress.Total)
	}
	return progress
}
