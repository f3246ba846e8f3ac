package actions

import (
	"context"
	"fmt"
)

func init() { register[Pause]() }

// Pause pauses the updates of a Deployment or a Rollout, or resumes them.
type Pause struct {
	Paused bool `json:"paused"`
}

func (Pause) name() string    { return "pause" }
func (Pause) rights() []Right { return []Right{rightPause} }

func (p Pause) words() (verb, state string) {
	if p.Paused {
		return "Pause", "paused"
	}
	return "Resume", "resumed"
}

func (p Pause) offer(target Target) Offer {
	verb, _ := p.words()
	return Offer{Label: verb, Change: Change{Target: target, Action: p}}
}

// refusePaused stands in for the API server, which would accept a new template and roll it out
// whenever someone resumes.
func refusePaused(w *workload, verb string) *Refusal {
	return &Refusal{
		Reason: Invalid,
		Cause:  fmt.Sprintf("%s is paused, so no pod would be replaced.", w.target),
		Next:   "Resume it, then " + verb + ".",
		Offers: []Offer{Pause{Paused: false}.offer(w.target)},
	}
}

func (p Pause) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	if !target.Kind.Can(Pausable) {
		return Plan{}, &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("Only a Deployment can be paused and resumed, and %s is not one.", target),
			Next:   "To stop a bad rollout, roll it back.",
		}
	}
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	verb, _ := p.words()
	plan := Plan{Change: Change{Target: w.target, Action: p}, Verb: verb, Right: rightPause, Needs: w.patchPermission()}
	switch {
	case w.paused && p.Paused:
		plan.Settled = "already paused"
		return plan, nil
	case !w.paused && !p.Paused && w.rollout() != nil && w.rollout().Waiting():
		return Plan{}, &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("Nobody has paused %s. It waits at %s.", w.target, w.rollout().Position()),
			Next:   "To go on from there, promote it.",
			Offers: updateOffers(w),
		}
	case !w.paused && !p.Paused:
		plan.Settled = "not paused"
		return plan, nil
	case p.Paused:
		plan.Effects = []string{"No more pods are replaced while it is paused. Those that run keep running, and scaling still works."}
	case w.updated < w.existing || w.observed < w.GetGeneration():
		c.previewInto(&plan, w)
	default:
		plan.Effects = []string{"Every pod is up to date, so none is replaced."}
	}
	plan.Authorship = p.authorship(w)
	plan.Inverse = &Change{Target: w.target, Action: Pause{Paused: !p.Paused}}
	return plan, nil
}

func (p Pause) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	spec := struct {
		Paused bool `json:"paused"`
	}(p)
	return rewriteWorkload(ctx, c, plan.Change.Target, func(w *workload) (any, error) {
		// To call this a success would arm an inverse against somebody else's change.
		if _, state := p.words(); w.paused == p.Paused {
			return nil, &Refusal{
				Reason: Conflict,
				Cause:  fmt.Sprintf("%s was %s in the meantime.", w.target, state),
				Next:   "There is nothing left to do.",
			}
		}
		return spec, nil
	})
}

func (p Pause) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return readBack(ctx, c, plan.Change.Target, func(w *workload) bool { return p.heldBy(w) && !p.authorship(w).ByHand })
}

func (p Pause) heldBy(w *workload) bool { return w.paused == p.Paused }

func (p Pause) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	if !p.Paused {
		return followRollout(ctx, c, watch, report, p.heldBy)
	}
	target := watch.Plan.Change.Target
	fate := p.fateJudge(ctx, c, watch)
	return watchUntil(ctx, c, watch, watched{target: target, lingers: true}, report, func(now snapshot) (Progress, bool) {
		if progress, _ := fate.judge(now, watch); progress.State == PutBack {
			return progress, true
		}
		switch w := now.workload; {
		case w == nil:
			return workloadDeleted(target), true
		case !w.paused:
			return Progress{State: Replaced, Summary: "resumed since", Overwritten: true}, true
		case w.observed < w.GetGeneration():
			return Progress{State: Working, Summary: "pausing"}, false
		default:
			summary := fmt.Sprintf("paused at %d/%d updated", min(w.updated, w.replicas), w.replicas)
			if w.updated >= w.replicas && w.existing > w.updated {
				summary += fmt.Sprintf(", beside %d old", w.existing-w.updated)
			}
			return Progress{State: Done, Summary: summary, Offers: []Offer{Pause{Paused: false}.offer(target)}}, false
		}
	})
}
