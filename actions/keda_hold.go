package actions

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// No count sticks under KEDA, not even 0. Its hold is an annotation on the ScaledObject that pauses it at a count.

// kedaInterval is how often KEDA polls its triggers by default.
const kedaInterval = 30 * time.Second

func (h Hold) pausesKEDA() bool { return h.Owner.Kind == KindScaledObject }

// heldByDeckhand returns the count at which Deckhand alone has paused the object, or nil.
func heldByDeckhand(scaled *keda.ScaledObject) *int32 {
	holders := owners.Holders(scaled, "metadata", "annotations", keda.PausedReplicasAnnotation)
	if len(holders) != 1 || holders[0].Manager != owners.HoldManager {
		return nil
	}
	return scaled.Held()
}

func heldByOthers(scaled *keda.ScaledObject) bool {
	_, held := scaled.Annotations[keda.PausedReplicasAnnotation]
	return held && heldByDeckhand(scaled) == nil
}

// warnOfKEDA adds to the plan of a scale what KEDA will do to the count, and the hold that stops it. It reports false if KEDA has no say.
// A plan that is settled gets only the hold, for a count that is right now and would not stay so.
func warnOfKEDA(ctx context.Context, c *Cluster, plan *Plan, w *workload, to int32) (bool, error) {
	scaled, err := scaledObjectOver(ctx, c, w.target)
	if scaled == nil {
		return false, err
	}
	own := scaledObjectTarget(c, scaled)
	hold := &Change{Target: w.target, Action: Hold{Owner: own, Replicas: &to}}
	if plan.Settled != "" {
		if !scaled.Paused() {
			plan.Hold = hold
		}
		return true, nil
	}
	var warning string
	switch held := scaled.Held(); {
	case held == nil && scaled.Paused(), heldByOthers(scaled) && *held == to:
		plan.Effects = append(plan.Effects, "Someone has paused KEDA, so this lasts until they let it scale again.")
		return true, nil
	case heldByOthers(scaled):
		warning = fmt.Sprintf("Someone has paused KEDA at %d, on ScaledObject “%s”. It will set that count again.", *held, scaled.Name)
	case held != nil && *held == to:
		const note = "Deckhand is holding KEDA off, so this lasts until that hold is released."
		plan.Hold, plan.Effects, plan.Owners = hold, append(plan.Effects, note), append(plan.Owners, Owner{Name: "KEDA", Held: true, Note: note})
		return true, nil
	case held != nil:
		warning = fmt.Sprintf("Deckhand holds KEDA at %d. Unless the hold moves too, KEDA will set that count again.", *held)
		plan.Hold = hold
	default:
		warning = fmt.Sprintf("KEDA keeps this workload between %d and %d replicas, through ScaledObject “%s”. "+
			"It will move %d to whatever its triggers call for.", scaled.Spec.Min, scaled.Spec.Max, scaled.Name, to)
		fitted := boundsToFit(scaled.AsAutoscaler(), w.replicas, to)
		if to == 0 {
			fitted.Min = &to
		}
		plan.Hold, plan.Instead = hold, []Offer{{Label: "Edit bounds", Change: Change{Target: own, Action: fitted}}}
	}
	plan.Warnings, plan.Contested = append(plan.Warnings, warning), true
	plan.Owners = append(plan.Owners, Owner{Name: "KEDA", Undoes: true, Interval: kedaInterval, Note: warning})
	return true, nil
}

// kedaHeldAt reports whether Deckhand has paused KEDA at that count of the workload. KEDA may then have set it already.
func kedaHeldAt(ctx context.Context, c *Cluster, workload Target, count int32) bool {
	scaled, _ := scaledObjectOver(ctx, c, workload) // In doubt, the count is someone else's.
	return scaled != nil && ptr.Equal(heldByDeckhand(scaled), &count)
}

// orKEDA aims a hold that names no owner at the workload's ScaledObject: to release one that Deckhand has paused, or where no
// other owner can be held off.
func (h Hold) orKEDA(ctx context.Context, c *Cluster, target Target) (Hold, error) {
	if h.Owner.Kind != "" || !target.Kind.Can(Scalable) {
		return h, nil
	}
	scaled, err := scaledObjectOver(ctx, c, target)
	if scaled == nil {
		return h, err
	}
	if _, _, err := h.findOwner(ctx, c, target); err != nil || h.Release && heldByDeckhand(scaled) != nil {
		h.Owner = scaledObjectTarget(c, scaled)
	}
	return h, nil
}

func (h Hold) planKEDA(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	scaled, err := getScaledObject(ctx, c, h.Owner)
	if err != nil {
		return Plan{}, err
	}
	// A release goes ahead whatever has become of the workload.
	switch w, err := getWorkload(ctx, c, target); {
	case err == nil:
		target = w.target
		if h.Replicas == nil && !h.Release {
			h.Replicas = &w.replicas
		}
	case !h.Release:
		return Plan{}, err
	}
	held := heldByDeckhand(scaled)
	if h.Replicas == nil {
		h.Replicas = held
	}
	plan := Plan{
		Change: Change{Target: target, Action: h}, Verb: "Hold", Right: rightHold,
		Needs: permissionOn(KindScaledObject.Resource(), scaled.Name, "patch", ""),
	}
	switch {
	case h.Release:
		h.planKEDARelease(&plan, scaled)
		return plan, nil
	case heldByOthers(scaled) || held == nil && scaled.Paused():
		plan.Settled = "already paused by someone else"
		return plan, nil
	}
	plan.Outcome.Replicas, plan.Owners = []int32{*h.Replicas}, []Owner{{Name: "KEDA", Held: true}}
	plan.Inverse = &Change{Target: target, Action: Hold{Release: true, Owner: h.Owner, Replicas: h.Replicas}}
	plan.Edits = []Edit{{Field: "KEDA", From: "scaling", To: pausedAt(*h.Replicas)}}
	plan.Effects = []string{fmt.Sprintf("KEDA keeps “%s” at %d, whatever the load, until the hold is released.", target.Name, *h.Replicas)}
	switch {
	case ptr.Equal(held, h.Replicas):
		plan.Edits = nil
		plan.Effects = append(plan.Effects, "Another change has the same hold. It is released with the last that needs it.")
	case held != nil:
		plan.Edits[0].From = pausedAt(*held)
		plan.Effects = append(plan.Effects, fmt.Sprintf("This takes the place of the hold at %d, which does not come back.", *held))
	}
	return plan, nil
}

func pausedAt(count int32) string { return fmt.Sprintf("paused at %d", count) }

func (h Hold) planKEDARelease(plan *Plan, scaled *keda.ScaledObject) {
	plan.Verb = "Release"
	switch held := heldByDeckhand(scaled); {
	case held == nil && scaled.Paused():
		plan.Settled = "not held by Deckhand"
	case held == nil:
		plan.Settled = "not held"
	case *held != *h.Replicas:
		plan.Settled = fmt.Sprintf("held at %d by a later change", *held)
	case scaled.PausedInPlace():
		plan.Edits = []Edit{{Field: "KEDA", From: pausedAt(*held), To: "paused"}}
		plan.Effects = []string{"Someone else has paused KEDA too, and that stays."}
	default:
		plan.Edits, plan.Confirm = []Edit{{Field: "KEDA", From: pausedAt(*held), To: "scaling"}}, true
		plan.Warnings = []string{fmt.Sprintf("KEDA scales “%s” by its triggers again, between %d and %d replicas.",
			plan.Change.Target.Name, scaled.Spec.Min, scaled.Spec.Max)}
	}
}

// reachedKEDA reports whether the ScaledObject leaves nothing to write.
func (h Hold) reachedKEDA(scaled *keda.ScaledObject) bool {
	return ptr.Equal(heldByDeckhand(scaled), h.Replicas) != h.Release
}

func (h Hold) applyKEDA(ctx context.Context, c *Cluster) error {
	err := retryOnConflict(ctx, func() error {
		scaled, err := getScaledObject(ctx, c, h.Owner)
		if err != nil || h.reachedKEDA(scaled) {
			return err
		}
		patch := scaled.Hold(nil)
		if !h.Release {
			if heldByOthers(scaled) {
				return &Refusal{Reason: Conflict, Cause: "Someone else has paused KEDA in the meantime.", Next: "Nothing was written. Ask again."}
			}
			patch = scaled.Hold(h.Replicas)
		}
		_, err = patchCustomWith(ctx, c.client, KindScaledObject.Resource(), h.Owner.key(), patch, metav1.PatchOptions{
			FieldManager: owners.HoldManager,
		})
		return err
	})
	return explain(err, h.Owner)
}

func (h Hold) landedKEDA(ctx context.Context, c *Cluster) (Receipt, bool, error) {
	scaled, err := getScaledObject(ctx, c, h.Owner)
	return Receipt{}, err == nil && h.reachedKEDA(scaled), err
}

// followKEDA waits for KEDA to confirm the pause or its end, and keeps a pause under watch.
func (h Hold) followKEDA(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return watchUntil(ctx, c, watch, watched{target: h.Owner, lingers: !h.Release}, report, func(now snapshot) (Progress, bool) {
		scaled := scaledObjectIn(now.object)
		switch {
		case scaled == nil:
			return workloadDeleted(h.Owner), true
		case h.Release && (scaled.Paused() || !scaled.SeenPaused()):
			return Progress{State: Done, Summary: "released to KEDA"}, true
		case h.Release:
		case !h.reachedKEDA(scaled):
			return pauseEnding(scaled), true
		case scaled.SeenPaused() || now.last.State == Done:
			return Progress{State: Done, Summary: "KEDA is " + pausedAt(*h.Replicas)}, false
		}
		progress := Progress{State: Working, Summary: "waiting for KEDA"}
		if scaled.Fault() != "" && watch.Receipt.hadTimeToAct(now) {
			progress.stallOn(phrase.WithDetail("KEDA cannot act on it", scaled.Fault()))
		}
		return progress, false
	})
}

// pauseEnding is the report on a pause that is no longer this hold's to lift.
func pauseEnding(scaled *keda.ScaledObject) Progress {
	progress := Progress{State: PutBack, Summary: "the hold was taken away", Overwritten: true}
	if held := heldByDeckhand(scaled); held != nil {
		progress.State, progress.Summary = Replaced, fmt.Sprintf("held at %d by a later change", *held)
	} else if heldByOthers(scaled) {
		progress.State, progress.Summary = Replaced, "someone else has taken the hold over"
	}
	return progress
}
