package hold

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// orKEDA aims a hold that names no owner at the workload's ScaledObject: to release one that Deckhand has paused, or where no
// other owner can be held off.
func (h Handler) orKEDA(ctx context.Context, hold actions.Hold, target actions.Target) (actions.Hold, error) {
	if hold.Owner.Kind != "" || !target.Kind.Can(actions.Scalable) {
		return hold, nil
	}
	scaled, err := h.Client.ScaledObjectOver(ctx, target)
	if scaled == nil {
		return hold, err
	}
	if _, _, err := h.findOwner(ctx, hold, target); err != nil || hold.Release && ownership.KEDAHeldByDeckhand(scaled) != nil {
		hold.Owner = h.Client.ScaledObjectTarget(scaled)
	}
	return hold, nil
}

func (h Handler) planKEDA(ctx context.Context, hold actions.Hold, target actions.Target) (actions.Plan, error) {
	scaled, err := h.Client.GetScaledObject(ctx, hold.Owner)
	if err != nil {
		return actions.Plan{}, err
	}
	// A release goes ahead whatever has become of the workload.
	switch w, err := h.Client.GetWorkload(ctx, target); {
	case err == nil:
		target = w.Target
		if hold.Replicas == nil && !hold.Release {
			hold.Replicas = &w.Replicas
		}
	case !hold.Release:
		return actions.Plan{}, err
	}
	held := ownership.KEDAHeldByDeckhand(scaled)
	if hold.Replicas == nil {
		hold.Replicas = held
	}
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: hold}, Verb: "Hold", Right: actions.RightHold,
		Needs: kube.PermissionOn(actions.KindScaledObject.Resource(), scaled.Name, "patch", ""),
	}
	switch {
	case hold.Release:
		planKEDARelease(hold, &plan, scaled)
		return plan, nil
	case ownership.KEDAHeldByOthers(scaled) || held == nil && scaled.Paused():
		plan.NoOp, plan.Found = true, "already paused by someone else"
		return plan, nil
	}
	plan.Outcome.Replicas, plan.Owners = []int32{*hold.Replicas}, []actions.Owner{{Name: "KEDA", Held: true}}
	plan.Inverse = &actions.Change{Target: target, Action: actions.Hold{Release: true, Owner: hold.Owner, Replicas: hold.Replicas}}
	plan.Edits = []actions.Edit{{Field: "KEDA", From: "scaling", To: pausedAt(*hold.Replicas)}}
	plan.Effects = []string{fmt.Sprintf("KEDA keeps “%s” at %d, whatever the load, until the hold is released.", target.Name, *hold.Replicas)}
	switch {
	case ptr.Equal(held, hold.Replicas):
		plan.Edits = nil
		plan.Effects = append(plan.Effects, "Another change has the same hold. It is released with the last that needs it.")
	case held != nil:
		plan.Edits[0].From = pausedAt(*held)
		plan.Effects = append(plan.Effects, fmt.Sprintf("This takes the place of the hold at %d, which does not come back.", *held))
	}
	return plan, nil
}

func pausedAt(count int32) string { return fmt.Sprintf("paused at %d", count) }

func planKEDARelease(hold actions.Hold, plan *actions.Plan, scaled *keda.ScaledObject) {
	plan.Verb = "Release"
	switch held := ownership.KEDAHeldByDeckhand(scaled); {
	case held == nil && scaled.Paused():
		plan.NoOp, plan.Found = true, "not held by Deckhand"
	case held == nil:
		plan.NoOp, plan.Found = true, "not held"
	case *held != *hold.Replicas:
		plan.NoOp, plan.Found = true, fmt.Sprintf("held at %d by a later change", *held)
	case scaled.PausedInPlace():
		plan.Edits = []actions.Edit{{Field: "KEDA", From: pausedAt(*held), To: "paused"}}
		plan.Effects = []string{"Someone else has paused KEDA too, and that stays."}
	default:
		plan.Edits, plan.Confirm = []actions.Edit{{Field: "KEDA", From: pausedAt(*held), To: "scaling"}}, true
		plan.Warnings = []string{fmt.Sprintf("KEDA scales “%s” by its triggers again, between %d and %d replicas.",
			plan.Change.Target.Name, scaled.Spec.Min, scaled.Spec.Max)}
	}
}

// reachedKEDA reports whether the ScaledObject leaves nothing to write.
func reachedKEDA(hold actions.Hold, scaled *keda.ScaledObject) bool {
	return ptr.Equal(ownership.KEDAHeldByDeckhand(scaled), hold.Replicas) != hold.Release
}

func (h Handler) applyKEDA(ctx context.Context, hold actions.Hold) error {
	err := kube.RetryOnConflict(ctx, func() error {
		scaled, err := h.Client.GetScaledObject(ctx, hold.Owner)
		if err != nil || reachedKEDA(hold, scaled) {
			return err
		}
		patch := scaled.Hold(nil)
		if !hold.Release {
			if ownership.KEDAHeldByOthers(scaled) {
				return &actions.Refusal{
					Reason: actions.Conflict, Cause: "Someone else has paused KEDA in the meantime.", Next: "Nothing was written. Ask again.",
				}
			}
			patch = scaled.Hold(hold.Replicas)
		}
		_, err = h.Client.PatchCustomWith(ctx, actions.KindScaledObject.Resource(), hold.Owner.Key(), patch, metav1.PatchOptions{
			FieldManager: owners.HoldManager,
		})
		return err
	})
	return kube.Explain(err, hold.Owner)
}

func (h Handler) landedKEDA(ctx context.Context, hold actions.Hold) (actions.Receipt, bool, error) {
	scaled, err := h.Client.GetScaledObject(ctx, hold.Owner)
	return actions.Receipt{}, err == nil && reachedKEDA(hold, scaled), err
}

// followKEDA waits for KEDA to confirm the pause or its end, and keeps a pause under watch.
func (h Handler) followKEDA(ctx context.Context, hold actions.Hold, watch actions.Watch, report func(actions.Progress)) error {
	scope := follow.Scope{Target: hold.Owner, Lingers: !hold.Release}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		scaled := kube.ScaledObjectIn(now.Object)
		switch {
		case scaled == nil:
			return follow.TargetDeleted(hold.Owner), true
		case hold.Release && (scaled.Paused() || !scaled.SeenPaused()):
			return actions.Progress{State: actions.Done, Summary: "released to KEDA"}, true
		case hold.Release:
		case !reachedKEDA(hold, scaled):
			return pauseEnding(scaled), true
		case scaled.SeenPaused() || now.Last.State == actions.Done:
			return actions.Progress{State: actions.Done, Summary: "KEDA is " + pausedAt(*hold.Replicas)}, false
		}
		progress := actions.Progress{State: actions.Working, Summary: "waiting for KEDA"}
		if scaled.Fault() != "" && now.HadTimeToAct(watch.Receipt) {
			progress.StallOn(phrase.WithDetail("KEDA cannot act on it", scaled.Fault()))
		}
		return progress, false
	})
}

// pauseEnding is the report on a pause that is no longer this hold's to lift.
func pauseEnding(scaled *keda.ScaledObject) actions.Progress {
	progress := actions.Progress{State: actions.PutBack, Summary: "the hold was taken away", Overwritten: true}
	if held := ownership.KEDAHeldByDeckhand(scaled); held != nil {
		progress.State, progress.Summary = actions.Replaced, fmt.Sprintf("held at %d by a later change", *held)
	} else if ownership.KEDAHeldByOthers(scaled) {
		progress.State, progress.Summary = actions.Replaced, "someone else has taken the hold over"
	}
	return progress
}
