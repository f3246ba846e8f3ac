package actions

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

func init() {
	register[Abort]()
	register[Retry]()
}

// Abort stops a Rollout's update, and returns all traffic to its stable revision. The target is as for [Promote].
type Abort struct {
	// At is what the person saw. Planning fills it in.
	At *Stage `json:"at,omitempty"`
}

// Retry starts an aborted update again, from its first step. The target is as for [Promote].
type Retry struct {
	// At is what the person saw. Planning fills it in.
	At *Stage `json:"at,omitempty"`
}

func (Abort) name() string    { return "abort" }
func (Abort) rights() []Right { return []Right{rightPromote} }
func (Retry) name() string    { return "retry" }
func (Retry) rights() []Right { return []Right{rightPromote} }

func abortOffer(w *workload) Offer {
	return Offer{Label: "Abort", Change: Change{Target: w.target, Action: Abort{At: stageOf(w.rollout())}}}
}

func retryOffer(w *workload) Offer {
	return Offer{Label: "Retry", Change: Change{Target: w.target, Action: Retry{At: abortedStage(w.rollout())}}}
}

// abortedStage has no step, since the controller returns an aborted update to its start.
func abortedStage(r *argo.Rollout) *Stage { return &Stage{Hash: r.Status.CurrentHash} }

const staysDegraded = "Its spec keeps the new template, so Argo Rollouts calls it degraded until someone retries or deploys another."

func (a Abort) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := getUpdate(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	r := w.rollout()
	plan := orderPlan(w, "Abort", Abort{At: stageOf(r)})
	if r.Status.Abort && (a.At == nil || a.At.Hash == r.Status.CurrentHash) {
		plan.Settled = "already aborted"
		return plan, nil
	}
	if _, err := a.patch(w); err != nil {
		return Plan{}, err
	}
	plan.Edits = []Edit{{Field: "Revision " + r.Revision(), From: r.Position(), To: "aborted"}}
	plan.Effects = []string{"The stable revision takes all of the traffic again.", staysDegraded}
	if w.paused {
		plan.Warnings = []string{"It is paused, so no pod moves until someone resumes it."}
	}
	return plan, nil
}

// patch goes ahead on a paused Rollout: to resume first would let the bad revision move on.
func (a Abort) patch(w *workload) (argo.StatusPatch, error) {
	err := a.At.holds(w)
	switch r := w.rollout(); {
	case err != nil:
	case r.Status.Abort:
		err = forestalled("aborted the update of", w.target)
	case !r.Abortable():
		err = &Refusal{
			Reason: Invalid,
			Cause:  w.target.String() + " has no update under way that has a stable revision to return to.",
			Next:   "To go back from a revision that is fully promoted, deploy the earlier one.",
		}
	}
	return w.rollout().SetAbort(true), err
}

func (a Abort) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return giveOrder(ctx, c, plan.Change.Target, a)
}

func (a Abort) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return orderLanded(ctx, c, plan.Change.Target, a.At, func(r *argo.Rollout) bool { return r.Status.Abort })
}

func (Abort) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followUpdate(ctx, c, watch, report, func(now snapshot) Progress { return abortProgress(now, watch.Receipt) })
}

func abortProgress(now snapshot, receipt Receipt) Progress {
	w, r := now.workload, now.workload.rollout()
	if !r.Status.Abort {
		return Progress{State: Replaced, Summary: "retried since", Overwritten: true}
	}
	stable := min(countWhere(now.pods, ofHash(r.Status.StableHash, podhealth.Serving)), w.replicas)
	progress := Progress{State: Working, Summary: fmt.Sprintf("%d/%d stable pods ready", stable, w.replicas), Ready: stable, Total: w.replicas}
	// Behind a router, the pods of the aborted revision may stay for a while, and get no traffic.
	left := countWhere(now.pods, ofHash(r.Status.CurrentHash, func(pod *corev1.Pod) bool { return r.SharesByPods() && podhealth.Live(pod) }))
	if left > 0 {
		progress.Summary += fmt.Sprintf(", %d new to stop", left)
	}
	switch {
	case w.paused:
		progress.State, progress.Offers = Paused, []Offer{Pause{}.offer(w.target)}
	case stable == w.replicas && left == 0 && r.Status.AbortedAt != nil:
		progress.State, progress.Offers = Done, []Offer{retryOffer(w)}
	default:
		progress.stallOn(stallCause(now, receipt, ofHash(r.Status.StableHash, podhealth.Live)))
	}
	return progress
}

func (y Retry) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := getUpdate(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	r := w.rollout()
	plan := orderPlan(w, "Retry", Retry{At: abortedStage(r)})
	if y.At == nil && !r.Status.Abort {
		plan.Settled = "not aborted"
		return plan, nil
	}
	if _, err := y.patch(w); err != nil {
		return Plan{}, err
	}
	plan.Edits = []Edit{{Field: "Revision " + r.Revision(), From: "aborted", To: r.DescribeStep(0)}}
	plan.Effects = append(describeSteps(r), abortAccount(r)...)
	return plan, nil
}

func (y Retry) patch(w *workload) (argo.StatusPatch, error) {
	var err error
	switch r := w.rollout(); {
	case y.At != nil && y.At.Hash != r.Status.CurrentHash:
		err = y.At.holds(w)
	case !r.Status.Abort:
		err = forestalled("retried the update of", w.target)
	}
	return w.rollout().SetAbort(false), cmp.Or(err, refuseWhilePaused(w, "retry"))
}

func (y Retry) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return giveOrder(ctx, c, plan.Change.Target, y)
}

func (y Retry) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return orderLanded(ctx, c, plan.Change.Target, y.At, func(r *argo.Rollout) bool { return !r.Status.Abort })
}

func (Retry) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followUpdate(ctx, c, watch, report, func(now snapshot) Progress { return untilNextPause(now, watch.Receipt, true) })
}
