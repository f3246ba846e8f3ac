package actions

import (
	"cmp"
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
)

func init() { register[Promote]() }

// Promote ends the step that a Rollout's update is at, or the wait before a blue-green Rollout's switch-over. The target is the
// Rollout, or the Deployment from which it takes its template.
type Promote struct {
	// Full skips every step, pause and analysis that is left.
	Full bool `json:"full,omitempty"`
	// At is what the person saw. Planning fills it in.
	At *Stage `json:"at,omitempty"`
}

func (Promote) name() string    { return "promote" }
func (Promote) rights() []Right { return []Right{rightPromote} }

func promoteOffer(w *workload) Offer {
	return Offer{Label: "Promote", Change: Change{Target: w.target, Action: Promote{At: stageOf(w.rollout())}}}
}

func (p Promote) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := getUpdate(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	r := w.rollout()
	plan := orderPlan(w, "Promote", Promote{Full: p.Full, At: stageOf(r)})
	if p.At == nil && !r.Updating() {
		plan.Settled = "already fully promoted"
		return plan, nil
	}
	if _, err := p.patch(w); err != nil {
		return Plan{}, err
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
	plan.Edits = []Edit{{Field: revision, From: r.Position(), To: to}}
	switch {
	case r.Inconclusive():
		plan.Warnings = append(plan.Warnings, "This step’s analysis ended without a verdict.")
	case !p.Full && !r.NeedsPromotion():
		plan.Warnings = append(plan.Warnings, "It is not waiting for anyone, so this cuts the present step short.")
	}
	return plan, warnOfCanary(ctx, c, &plan, w)
}

// warnOfCanary says so if the revision that is to get more traffic has a pod in trouble.
func warnOfCanary(ctx context.Context, c *Cluster, plan *Plan, w *workload) error {
	s, err := survey(ctx, c, w)
	if err != nil {
		return err
	}
	if progress := updateProgress(s, Receipt{}); progress.State == Stalled {
		plan.Warnings = append(plan.Warnings, "The new revision is in trouble. "+progress.Cause)
	}
	return nil
}

func (p Promote) patch(w *workload) (argo.StatusPatch, error) {
	if err := cmp.Or(p.At.holds(w), p.fits(w), refuseWhilePaused(w, "promote")); err != nil {
		return argo.StatusPatch{}, err
	}
	if p.Full {
		return w.rollout().PromoteFully(), nil
	}
	return w.rollout().Promote(), nil
}

func (p Promote) fits(w *workload) error {
	r := w.rollout()
	switch _, isStep := r.Step(r.Status.StepIndex); {
	case r.Status.Abort:
		return &Refusal{
			Reason: Invalid, Cause: fmt.Sprintf("The update of %s was aborted.", w.target), Next: "Retry it first.", Offers: []Offer{retryOffer(w)},
		}
	case r.Status.PromoteFull || !r.Updating() || r.Unpausing() && !p.Full:
		return forestalled("promoted", w.target)
	case !p.Full && !isStep && !r.Waiting():
		return &Refusal{Reason: Invalid, Cause: w.target.String() + " is not at a step that could be ended.", Next: "Follow its rollout."}
	}
	return nil
}

func (p Promote) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return giveOrder(ctx, c, plan.Change.Target, p)
}

func (p Promote) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return orderLanded(ctx, c, plan.Change.Target, p.At, func(r *argo.Rollout) bool {
		return r.Status.PromoteFull || !r.Updating() || !p.Full && !r.Status.Abort && (r.Unpausing() || *stageOf(r) != *p.At)
	})
}

// follow ends at the next pause, with words that stay true when someone promotes again.
func (p Promote) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followUpdate(ctx, c, watch, report, func(now snapshot) Progress {
		r := now.workload.rollout()
		if r.Status.PromoteFull && r.Waiting() {
			return Progress{State: Working, Summary: "waiting for Argo Rollouts"}
		}
		return untilNextPause(now, watch.Receipt, p.At == nil || *stageOf(r) != *p.At)
	})
}

// untilNextPause is [updateProgress] for an order, which has been carried out once the update has moved and come to a pause.
func untilNextPause(now snapshot, receipt Receipt, moved bool) Progress {
	progress, r := updateProgress(now, receipt), now.workload.rollout()
	if moved && r.Waiting() && !now.workload.paused && (progress.State == Paused || progress.State == Working) {
		progress.State = Done
		progress.Summary = fmt.Sprintf("reached %s, with %d/%d updated and ready", r.Position(), progress.Ready, progress.Total)
	}
	return progress
}
