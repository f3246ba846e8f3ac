package rollouts

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// ObserveHandler carries out [actions.Observe].
type ObserveHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan pins the workload, or the Rollout that takes its template from it.
func (h ObserveHandler) Plan(ctx context.Context, o actions.Observe, target actions.Target) (actions.Plan, error) {
	w, err := h.Client.GetWorkload(ctx, h.Client.OrItsRollout(ctx, target))
	if err != nil {
		return actions.Plan{}, err
	}
	return actions.Plan{Change: actions.Change{Target: w.Target, Action: o}, Verb: "Follow", Right: actions.RightView}, nil
}

// Apply writes nothing. Its receipt says which rollout is meant.
func (h ObserveHandler) Apply(
	ctx context.Context, o actions.Observe, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	receipt, _, err := h.Landed(ctx, o, plan)
	return receipt, err
}

// Landed takes the workload's present rollout to be the one that is meant.
func (h ObserveHandler) Landed(ctx context.Context, _ actions.Observe, plan actions.Plan) (actions.Receipt, bool, error) {
	return h.Client.ReadBack(ctx, plan.Change.Target, func(*kube.Workload) bool { return true })
}

// FollowPresent follows whichever rollout the workload has now, for as long as the given watch says.
func (h ObserveHandler) FollowPresent(
	ctx context.Context, target actions.Target, watch actions.Watch, report func(actions.Progress),
) error {
	plan, err := h.Plan(ctx, actions.Observe{}, target)
	if err != nil {
		return err
	}
	receipt, _, err := h.Landed(ctx, actions.Observe{}, plan)
	if err != nil {
		return err
	}
	receipt.At = watch.Receipt.At
	present := actions.Watch{Plan: &plan, Receipt: receipt, Deadline: watch.Deadline, Linger: watch.Linger}
	return h.Follow(ctx, actions.Observe{}, present, report)
}

// observedFate keeps a rollout that is done under watch for as long as it is the present one. With no write, there is nothing to undo.
func observedFate(watch actions.Watch) fateJudge {
	return func(w *kube.Workload) (fate, []metav1.ManagedFieldsEntry) {
		if podspec.Digest(w.Template) == watch.Receipt.Template {
			return stands, nil
		}
		return movedOn, nil
	}
}

// Follow reports on the rollout that the receipt names.
func (h ObserveHandler) Follow(ctx context.Context, _ actions.Observe, watch actions.Watch, report func(actions.Progress)) error {
	inForce := func(*kube.Workload) bool { return true }
	return followRollout(ctx, h.Watcher, watch, report, observedFate(watch), inForce)
}
