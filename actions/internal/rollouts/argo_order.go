package rollouts

import (
	"context"
	"fmt"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// observeTimeout is how long the controller gets to catch up with a Rollout's spec, which every change of its count moves on.
const observeTimeout = 3 * time.Second

// checkStageUnchanged refuses if the update is no longer at the stage. A nil stage accepts any.
func checkStageUnchanged(s *actions.Stage, w *kube.Workload) error {
	r := w.Rollout()
	refusal := &actions.Refusal{
		Reason: actions.Conflict, Next: "Nothing was written. Look at where it stands, then choose again.", Offers: w.UpdateOffers(),
	}
	switch {
	case s == nil || *s == *kube.StageOf(r):
		return nil
	case s.Hash != r.Status.CurrentHash:
		refusal.Cause = fmt.Sprintf("%s has another revision by now, number %s.", w.Target, r.Revision())
	case r.Status.Abort:
		refusal.Cause = fmt.Sprintf("The update of %s was aborted in the meantime.", w.Target)
	case !r.Updating():
		refusal.Cause, refusal.Next = fmt.Sprintf("The update of %s has finished in the meantime.", w.Target), "Nothing was written."
	default:
		refusal.Cause = fmt.Sprintf("%s has moved on in the meantime, to %s.", w.Target, r.Position())
	}
	return refusal
}

// getUpdate reads the Rollout that the target is or lends its template to, once its status speaks of its present spec.
func getUpdate(ctx context.Context, c *kube.Client, target actions.Target) (*kube.Workload, error) {
	target = c.OrItsRollout(ctx, target)
	if !target.Kind.Can(actions.Promotable) {
		return nil, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("Only a Rollout of Argo Rollouts has steps to promote, abort or retry, and %s is not one.", target),
			Next:   "To stop a bad rollout, pause it or roll it back.",
		}
	}
	for deadline := time.Now().Add(observeTimeout); ; {
		w, err := c.GetRollout(ctx, target)
		if err != nil || w.Rollout().Observed() {
			return w, err
		}
		if time.Now().After(deadline) || !kube.Sleep(ctx, observeTimeout/20) {
			return nil, &actions.Refusal{
				Reason: actions.Busy,
				Cause:  fmt.Sprintf("Argo Rollouts has not caught up with the latest change of %s, so its step is not known.", target),
				Next:   "Try again in a moment. " + w.Rollout().DescribeWakeUp(),
			}
		}
	}
}

// orderPlan is what the plans of all orders have in common. An order is a promote, an abort or a retry.
func orderPlan(w *kube.Workload, verb string, pinned actions.Action) actions.Plan {
	return actions.Plan{
		Change: actions.Change{Target: w.Target, Action: pinned}, Verb: verb, Confirm: true,
		Right: actions.Change{Action: pinned}.Right(),
		Needs: kube.PermissionOn(actions.KindRollout.Resource(), w.Target.Name, "patch", "status"),
	}
}

// orderPatch returns what to write to a Rollout's status, or refuses if the order no longer fits.
type orderPatch func(*kube.Workload) (argo.StatusPatch, error)

// giveOrder tells the controller, through a Rollout's status, what to do with its update: promote, abort or retry.
func giveOrder(ctx context.Context, c *kube.Client, target actions.Target, patchFor orderPatch) (actions.Receipt, error) {
	var receipt actions.Receipt
	err := kube.RetryOnConflict(ctx, func() error {
		w, err := getUpdate(ctx, c, target)
		if err != nil {
			return err
		}
		patch, err := patchFor(w)
		if err != nil {
			return err
		}
		receipt = w.Receipt()
		_, err = c.PatchCustom(ctx, actions.KindRollout.Resource(), target.Key(), patch, "status")
		return err
	})
	return receipt, err
}

// orderLanded reads back whether the update of the stage's revision shows the order.
func orderLanded(
	ctx context.Context, c *kube.Client, target actions.Target, at *actions.Stage, shows func(*argo.Rollout) bool,
) (actions.Receipt, bool, error) {
	w, err := c.GetRollout(ctx, target)
	if err != nil || at == nil || w.Rollout().Status.CurrentHash != at.Hash || !shows(w.Rollout()) {
		return actions.Receipt{}, false, err
	}
	return actions.Receipt{Generation: w.GetGeneration(), Template: at.Hash}, true, nil
}

// refuseWhilePaused refuses an order for a paused Rollout. The controller would take it, and move no pod until someone resumes.
func refuseWhilePaused(w *kube.Workload, verb string) error {
	if w.Paused {
		return refusePaused(w, verb)
	}
	return nil
}
