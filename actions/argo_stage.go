package actions

import (
	"context"
	"fmt"
	"time"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
)

// observeTimeout is how long the controller gets to catch up with a Rollout's spec, which every change of its count moves on.
const observeTimeout = 3 * time.Second

// Stage is the point of a Rollout's update that a person saw. [Promote], [Abort] and [Retry] act there or not at all, since the
// controller would take a repeat for an order about the next step.
type Stage struct {
	// Hash is that of the revision's template.
	Hash string `json:"hash"`
	// Step counts from zero.
	Step int32 `json:"step,omitempty"`
	// Wait is the reason for which a blue-green Rollout, which has no steps, is paused.
	Wait string `json:"wait,omitempty"`
}

func stageOf(r *argo.Rollout) *Stage {
	stage := &Stage{Hash: r.Status.CurrentHash, Step: r.Status.StepIndex}
	if r.Spec.Strategy.Canary == nil && r.Waiting() {
		stage.Wait = r.Status.PauseConditions[0].Reason
	}
	return stage
}

// holds refuses if the update is no longer at the stage. A nil stage accepts any.
func (s *Stage) holds(w *workload) error {
	r := w.rollout()
	refusal := &Refusal{Reason: Conflict, Next: "Nothing was written. Look at where it stands, then choose again.", Offers: updateOffers(w)}
	switch {
	case s == nil || *s == *stageOf(r):
		return nil
	case s.Hash != r.Status.CurrentHash:
		refusal.Cause = fmt.Sprintf("%s has another revision by now, number %s.", w.target, r.Revision())
	case r.Status.Abort:
		refusal.Cause = fmt.Sprintf("The update of %s was aborted in the meantime.", w.target)
	case !r.Updating():
		refusal.Cause, refusal.Next = fmt.Sprintf("The update of %s has finished in the meantime.", w.target), "Nothing was written."
	default:
		refusal.Cause = fmt.Sprintf("%s has moved on in the meantime, to %s.", w.target, r.Position())
	}
	return refusal
}

// getUpdate reads the Rollout that the target is or lends its template to, once its status speaks of its present spec.
func getUpdate(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	target = orItsRollout(ctx, c, target)
	if !target.Kind.Can(Promotable) {
		return nil, &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("Only a Rollout of Argo Rollouts has steps to promote, abort or retry, and %s is not one.", target),
			Next:   "To stop a bad rollout, pause it or roll it back.",
		}
	}
	for giveUp := time.Now().Add(observeTimeout); ; {
		w, err := getRollout(ctx, c, target)
		if err != nil || w.rollout().Observed() {
			return w, err
		}
		if time.Now().After(giveUp) || !sleep(ctx, observeTimeout/20) {
			return nil, &Refusal{
				Reason: Busy,
				Cause:  fmt.Sprintf("Argo Rollouts has not caught up with the latest change of %s, so its step is not known.", target),
				Next:   "Try again in a moment. If this lasts, check that its controller runs.",
			}
		}
	}
}

// order is an action that tells the controller, through a Rollout's status, what to do with an update.
type order interface {
	Action
	// patch returns what to write, or refuses if the order no longer fits.
	patch(w *workload) (argo.StatusPatch, error)
}

// orderPlan is what the plans of all orders have in common.
func orderPlan(w *workload, verb string, pinned order) Plan {
	return Plan{
		Change: Change{Target: w.target, Action: pinned}, Verb: verb, Confirm: true,
		Right: rightPromote, Needs: permissionOn(KindRollout.Resource(), w.target.Name, "patch", "status"),
	}
}

func giveOrder(ctx context.Context, c *Cluster, target Target, o order) (Receipt, error) {
	var receipt Receipt
	err := retryOnConflict(ctx, func() error {
		w, err := getUpdate(ctx, c, target)
		if err != nil {
			return err
		}
		patch, err := o.patch(w)
		if err != nil {
			return err
		}
		receipt = w.receipt()
		_, err = patchCustom(ctx, c.client, KindRollout.Resource(), target.key(), patch, "status")
		return err
	})
	return receipt, err
}

// orderLanded reads back whether the update of the stage's revision shows the order.
func orderLanded(ctx context.Context, c *Cluster, target Target, at *Stage, shows func(*argo.Rollout) bool) (Receipt, bool, error) {
	w, err := getRollout(ctx, c, target)
	if err != nil || at == nil || w.rollout().Status.CurrentHash != at.Hash || !shows(w.rollout()) {
		return Receipt{}, false, err
	}
	return Receipt{Generation: w.GetGeneration(), Template: at.Hash}, true, nil
}

// refuseWhilePaused stands in for the controller, which would take the order and move no pod until someone resumes.
func refuseWhilePaused(w *workload, verb string) error {
	if w.paused {
		return refusePaused(w, verb)
	}
	return nil
}
