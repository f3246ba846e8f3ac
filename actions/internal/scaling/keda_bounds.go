package scaling

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// KEDA rewrites its autoscaler at once, so [actions.Bounds] are written to the ScaledObject. They are worked out on an autoscaler that
// stands in for it.

// planScaledObject adds to the plan of new bounds what is only true under KEDA, or refuses.
func (h BoundsHandler) planScaledObject(ctx context.Context, b actions.Bounds, scaled *keda.ScaledObject) (actions.Plan, error) {
	target, live := h.Client.ScaledObjectTarget(scaled), scaled.AsAutoscaler()
	described, _ := h.Client.DescribeScaledObject(ctx, scaled)
	live.Status.CurrentReplicas = described.Replicas
	next, err := scaledObjectWithBounds(b, target, scaled)
	if err != nil {
		return actions.Plan{}, err
	}
	plan, err := h.planOn(ctx, b, target, live)
	plan.Needs = kube.PermissionOn(actions.KindScaledObject.Resource(), scaled.Name, "patch", "")
	if err != nil || plan.NoOp {
		return plan, err
	}
	plan.Effects = nil
	if count := next.Forces(described.Replicas); scaled.Paused() {
		plan.Effects = []string{boundsWait(scaled)}
	} else if count != described.Replicas {
		plan.Effects = []string{fmt.Sprintf("KEDA will take %s “%s” from %d to %d replicas.",
			described.Workload.Kind.Noun(), described.Workload.Name, described.Replicas, count)}
	}
	if !scaled.Paused() {
		plan.Effects = append(plan.Effects, scaled.DescribeOverrides()...)
	}
	if next.Spec.Min == 0 && scaled.Spec.Min > 0 {
		plan.Confirm = true
		plan.Warnings = append(plan.Warnings, "With a minimum of 0, KEDA stops every pod while no trigger is active.")
	}
	return plan, nil
}

func boundsWait(scaled *keda.ScaledObject) string {
	return fmt.Sprintf("KEDA is %s, so the bounds apply once it scales again.", scaled.Resting())
}

// scaledObjectWithBounds returns a copy of the object with the wanted bounds. It refuses what KEDA would, whose own webhook may be missing.
func scaledObjectWithBounds(b actions.Bounds, target actions.Target, scaled *keda.ScaledObject) (*keda.ScaledObject, error) {
	refusal := &actions.Refusal{
		Reason: actions.Invalid, Next: "Choose other bounds.", Offers: []actions.Offer{actions.EditBoundsOffer(target)},
	}
	if b.CPU != nil {
		refusal.Cause = fmt.Sprintf("KEDA scales by the triggers of ScaledObject “%s”, and Deckhand never changes those.", scaled.Name)
		refusal.Next = "Leave the CPU target out."
		return nil, refusal
	}
	spec, err := specWithBounds(b, target, scaled.AsAutoscaler())
	if err != nil {
		return nil, err
	}
	next := *scaled
	next.Spec.Min, next.Spec.Max = *spec.MinReplicas, spec.MaxReplicas
	switch idle := scaled.Spec.Idle; {
	case next.Spec.Min == scaled.Spec.Min:
	case idle != nil && *idle >= next.Spec.Min:
		refusal.Cause = fmt.Sprintf("The minimum must be above the idle count of ScaledObject “%s”, which is %d.", scaled.Name, *idle)
	case next.Spec.Min == 0 && !scaled.Wakes():
		refusal.Cause = fmt.Sprintf("ScaledObject “%s” goes by CPU or memory alone, so nothing would bring it back from 0.", scaled.Name)
	}
	if refusal.Cause != "" {
		return nil, refusal
	}
	return &next, nil
}

func (h BoundsHandler) applyToScaledObject(ctx context.Context, b actions.Bounds, target actions.Target) (actions.Receipt, error) {
	return actions.Receipt{}, kube.RetryOnConflict(ctx, func() error {
		scaled, err := h.Client.GetScaledObject(ctx, target)
		if err != nil {
			return err
		}
		next, err := scaledObjectWithBounds(b, target, scaled)
		if err == nil {
			_, err = h.Client.PatchCustom(ctx, actions.KindScaledObject.Resource(), target.Key(), scaled.SetBounds(next.Spec.Min, next.Spec.Max))
		}
		return err
	})
}

// scaledProgress says whether KEDA has acted on new bounds. That shows on two other objects, so they are read: this is asked only
// until the answer is yes.
func scaledProgress(ctx context.Context, c *kube.Client, scaled *keda.ScaledObject) actions.Progress {
	progress := actions.Progress{State: actions.Done, Summary: hpa.Summarize(scaled.AsAutoscaler().Spec).Bounds()}
	if scaled.Paused() {
		progress.Notes = []string{boundsWait(scaled)}
		return progress
	}
	progress.Notes = scaled.DescribeOverrides()
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	made, err := c.GetBounded(ctx, actions.Target{Namespace: scaled.Namespace, Kind: actions.KindAutoscaler, Name: scaled.AutoscalerName()})
	if err != nil || !scaled.Drives(made) {
		progress.State = actions.Working
		progress.Summary += "; waiting for KEDA"
	} else {
		count := made.Status.CurrentReplicas
		if w, err := c.GetWorkload(ctx, kube.DescribeAutoscaler(c.Name, made).Workload); err == nil {
			count = w.Replicas
		}
		if forced := scaled.Forces(count); forced != count {
			progress.State = actions.Working
			progress.Summary += fmt.Sprintf("; scaling from %d to %d", count, forced)
		}
	}
	if progress.State == actions.Working && scaled.Fault() != "" {
		progress.StallOn(phrase.WithDetail("KEDA cannot act on it", scaled.Fault()))
	}
	return progress
}
