package rollouts

import (
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// refusePaused refuses a new template for a paused workload. The API server would accept it, and roll it out whenever someone resumes.
func refusePaused(w *kube.Workload, verb string) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  fmt.Sprintf("%s is paused, so no pod would be replaced.", w.Target),
		Next:   "Resume it, then " + verb + ".",
		Offers: []actions.Offer{actions.Pause{Paused: false}.Offer(w.Target)},
	}
}

// PauseHandler carries out [actions.Pause].
type PauseHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan says what stops, or previews the rollout that a resume lets go on.
func (h PauseHandler) Plan(ctx context.Context, p actions.Pause, target actions.Target) (actions.Plan, error) {
	if !target.Kind.Can(actions.Pausable) {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("Only a Deployment can be paused and resumed, and %s is not one.", target),
			Next:   "To stop a bad rollout, roll it back.",
		}
	}
	w, err := h.Client.GetWorkload(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	verb, _ := p.Words()
	plan := actions.Plan{
		Change: actions.Change{Target: w.Target, Action: p}, Verb: verb, Right: actions.RightPause, Needs: w.PatchPermission(),
	}
	switch {
	case w.Paused && p.Paused:
		plan.NoOp, plan.Found = true, "already paused"
		return plan, nil
	case !w.Paused && !p.Paused && w.Rollout() != nil && w.Rollout().Waiting():
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("Nobody has paused %s. It waits at %s.", w.Target, w.Rollout().Position()),
			Next:   "To go on from there, promote it.",
			Offers: w.UpdateOffers(),
		}
	case !w.Paused && !p.Paused:
		plan.NoOp, plan.Found = true, "not paused"
		return plan, nil
	case p.Paused:
		plan.Effects = []string{"No more pods are replaced while it is paused. Those that run keep running, and scaling still works."}
		warnOfConsumers(ctx, h.Client, &plan)
	case w.Updated < w.Existing || w.Observed < w.GetGeneration():
		previewInto(ctx, h.Client, &plan, w)
	default:
		plan.Effects = []string{"Every pod is up to date, so none is replaced."}
	}
	plan.Authorship = ownership.AuthorshipOf(w, w.Target.Kind, p)
	plan.Inverse = &actions.Change{Target: w.Target, Action: actions.Pause{Paused: !p.Paused}}
	return plan, nil
}

// warnOfConsumers asks first where KEDA scales the workload. Whoever pauses a queue's worker most likely wants it to take no more work.
func warnOfConsumers(ctx context.Context, c *kube.Client, plan *actions.Plan) {
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	target := plan.Change.Target
	scaled, _ := c.ScaledObjectOver(ctx, target) // The plan is true without it.
	if scaled == nil || ptr.Equal(scaled.Held(), new(int32(0))) {
		return
	}
	plan.Confirm = true
	plan.Caveats = []string{"This pauses only its rollouts, and stops no consumer. To stop them, scale it to 0 and hold KEDA there."}
	plan.Alternatives = []actions.Offer{{Label: "Scale to 0", Change: actions.Change{Target: target, Action: actions.Scale{To: 0}}}}
}

// Apply sets spec.paused, and refuses if someone else has done so since the plan.
func (h PauseHandler) Apply(ctx context.Context, p actions.Pause, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	spec := struct {
		Paused bool `json:"paused"`
	}(p)
	return h.Client.RewriteWorkload(ctx, plan.Change.Target, func(w *kube.Workload) (any, error) {
		if _, state := p.Words(); w.Paused == p.Paused {
			return nil, kube.RefuseAlreadyDone(state, w.Target)
		}
		return spec, nil
	})
}

// Landed reports whether spec.paused is as wanted, unless a person set it.
func (h PauseHandler) Landed(ctx context.Context, p actions.Pause, plan actions.Plan) (actions.Receipt, bool, error) {
	return h.Client.ReadBack(ctx, plan.Change.Target, func(w *kube.Workload) bool {
		return isPausedAs(p, w) && !ownership.AuthorshipOf(w, w.Target.Kind, p).ByHand
	})
}

func isPausedAs(p actions.Pause, w *kube.Workload) bool { return w.Paused == p.Paused }

// Follow reports where a pause has left the rollout, or follows a resumed one to its end.
func (h PauseHandler) Follow(ctx context.Context, p actions.Pause, watch actions.Watch, report func(actions.Progress)) error {
	if !p.Paused {
		inForce := func(w *kube.Workload) bool { return isPausedAs(p, w) }
		return followRollout(ctx, h.Watcher, watch, report, pauseFate(p), inForce)
	}
	target := watch.Plan.Change.Target
	fate := pauseFate(p)
	scope := follow.Scope{Target: target, Lingers: true}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		if progress, _ := fate.judge(now, watch); progress.State == actions.PutBack {
			return progress, true
		}
		switch w := now.Workload; {
		case w == nil:
			return follow.TargetDeleted(target), true
		case !w.Paused:
			return actions.Progress{State: actions.Replaced, Summary: "resumed since", Overwritten: true}, true
		case w.Observed < w.GetGeneration():
			return actions.Progress{State: actions.Working, Summary: "pausing"}, false
		default:
			summary := fmt.Sprintf("paused at %d/%d updated", min(w.Updated, w.Replicas), w.Replicas)
			if w.Updated >= w.Replicas && w.Existing > w.Updated {
				summary += fmt.Sprintf(", beside %d old", w.Existing-w.Updated)
			}
			return actions.Progress{
				State: actions.Done, Summary: summary, Offers: []actions.Offer{actions.Pause{Paused: false}.Offer(target)},
			}, false
		}
	})
}
