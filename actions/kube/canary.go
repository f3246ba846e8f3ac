package kube

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
)

// AbortOffer proposes to abort a Rollout's update at its present stage.
func (w *Workload) AbortOffer() actions.Offer {
	return actions.Offer{Label: "Abort", Change: actions.Change{Target: w.Target, Action: actions.Abort{At: StageOf(w.Rollout())}}}
}

// AbortOffers has the [Workload.AbortOffer] of a Rollout whose update can be aborted.
func (w *Workload) AbortOffers() []actions.Offer {
	if !w.Rollout().Abortable() {
		return nil
	}
	return []actions.Offer{w.AbortOffer()}
}

// RetryOffer proposes to start a Rollout's aborted update again.
func (w *Workload) RetryOffer() actions.Offer {
	return actions.Offer{Label: "Retry", Change: actions.Change{Target: w.Target, Action: actions.Retry{At: AbortedStage(w.Rollout())}}}
}

// AbortedStage is the stage of an aborted update. It names only the revision, since the controller returns an aborted update to its start.
func AbortedStage(r *argo.Rollout) *actions.Stage { return &actions.Stage{Hash: r.Status.CurrentHash} }

// UpdateOffers returns what a person can do next with a Rollout's update: resume, promote or abort it.
func (w *Workload) UpdateOffers() []actions.Offer {
	var offers []actions.Offer
	switch r := w.Rollout(); {
	case w.Paused:
		return []actions.Offer{actions.Pause{}.Offer(w.Target)}
	case !r.Abortable():
		return nil
	case r.Waiting():
		offers = []actions.Offer{w.promoteOffer()}
	}
	return append(offers, w.AbortOffer())
}

// StageOf returns the point that the Rollout's update is at.
func StageOf(r *argo.Rollout) *actions.Stage {
	stage := &actions.Stage{Hash: r.Status.CurrentHash, Step: r.Status.StepIndex}
	if r.Spec.Strategy.Canary == nil && r.Waiting() {
		stage.Wait = r.Status.PauseConditions[0].Reason
	}
	return stage
}

// DescribeStage says where a Rollout's update stands, and what a person can do next. For any other workload it returns nothing.
func (w *Workload) DescribeStage() (string, []actions.Offer) {
	switch r := w.Rollout(); {
	case r == nil:
	case r.Status.Abort:
		return fmt.Sprintf("The update to revision %s was aborted, so the stable revision serves.", r.Revision()), []actions.Offer{w.RetryOffer()}
	case r.Abortable():
		return fmt.Sprintf("Revision %s is at %s.", r.Revision(), r.Position()), w.UpdateOffers()
	}
	return "", nil
}

// promoteOffer proposes to promote a Rollout's update from its present stage.
func (w *Workload) promoteOffer() actions.Offer {
	return actions.Offer{Label: "Promote", Change: actions.Change{Target: w.Target, Action: actions.Promote{At: StageOf(w.Rollout())}}}
}
