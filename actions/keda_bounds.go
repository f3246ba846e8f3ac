package actions

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// KEDA rewrites its autoscaler at once, so [Bounds] are written to the ScaledObject. They are worked out on an autoscaler that stands in
// for it.

// planScaledObject adds to the plan of new bounds what only holds under KEDA, or refuses.
func (b Bounds) planScaledObject(ctx context.Context, c *Cluster, scaled *keda.ScaledObject) (Plan, error) {
	target, live := scaledObjectTarget(c, scaled), scaled.AsAutoscaler()
	described, _ := describeScaledObject(ctx, c, scaled)
	live.Status.CurrentReplicas = described.Replicas
	next, err := b.onScaledObject(target, scaled)
	if err != nil {
		return Plan{}, err
	}
	plan, err := b.planOn(ctx, c, target, live)
	plan.Needs = permissionOn(KindScaledObject.Resource(), scaled.Name, "patch", "")
	if err != nil || plan.Settled != "" {
		return plan, err
	}
	plan.Effects = nil
	if count := next.Forces(described.Replicas); scaled.Paused() {
		plan.Effects = []string{boundsWait(scaled)}
	} else if count != described.Replicas {
		plan.Effects = []string{fmt.Sprintf("KEDA will take %s “%s” from %d to %d replicas.",
			described.Workload.Kind.Noun(), described.Workload.Name, described.Replicas, count)}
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

// onScaledObject returns a copy of the object with the wanted bounds. It refuses what KEDA would, whose own webhook may be missing.
func (b Bounds) onScaledObject(target Target, scaled *keda.ScaledObject) (*keda.ScaledObject, error) {
	refusal := &Refusal{Reason: Invalid, Next: "Choose other bounds.", Offers: []Offer{editBoundsOffer(target)}}
	if b.CPU != nil {
		refusal.Cause = fmt.Sprintf("KEDA scales by the triggers of ScaledObject “%s”, and Deckhand never changes those.", scaled.Name)
		refusal.Next = "Leave the CPU target out."
		return nil, refusal
	}
	spec, err := b.applyTo(target, scaled.AsAutoscaler())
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

func (b Bounds) applyToScaledObject(ctx context.Context, c *Cluster, target Target) (Receipt, error) {
	return Receipt{}, retryOnConflict(ctx, func() error {
		scaled, err := getScaledObject(ctx, c, target)
		if err != nil {
			return err
		}
		next, err := b.onScaledObject(target, scaled)
		if err == nil {
			_, err = patchCustom(ctx, c.client, KindScaledObject.Resource(), target.key(), scaled.SetBounds(next.Spec.Min, next.Spec.Max))
		}
		return err
	})
}

// getBounded reads a pinned autoscaler, or the stand-in for a ScaledObject.
func getBounded(ctx context.Context, c *Cluster, target Target) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	if target.Kind != KindScaledObject {
		live, _, err := getAutoscaler(ctx, c, target)
		return live, err
	}
	scaled, err := getScaledObject(ctx, c, target)
	if err != nil {
		return nil, err
	}
	return scaled.AsAutoscaler(), nil
}

// scaledObjectIn returns the ScaledObject that the object is, or nil.
func scaledObjectIn(object apiObject) *keda.ScaledObject {
	custom, ok := object.(*unstructured.Unstructured)
	if !ok || kindOf(custom.GetAPIVersion(), custom.GetKind()) != KindScaledObject {
		return nil
	}
	scaled, _ := keda.Decode(custom) // The definition of the kind lets nothing through that cannot be read.
	return scaled
}

// specKey turns the name of a field of an autoscaler's spec into that which it has on the kind.
func specKey(kind Kind, key string) string {
	if kind == KindScaledObject {
		return keda.SpecKey(key)
	}
	return key
}

// scaledProgress says whether KEDA has acted on new bounds. That shows on two other objects, so they are read: this is asked only
// until the answer is yes.
func scaledProgress(ctx context.Context, c *Cluster, scaled *keda.ScaledObject) Progress {
	progress := Progress{State: Done, Summary: hpa.Summarize(scaled.AsAutoscaler().Spec).Bounds()}
	if scaled.Paused() {
		progress.Notes = []string{boundsWait(scaled)}
		return progress
	}
	ctx, cancel := context.WithTimeout(ctx, ownerReadTimeout)
	defer cancel()
	made, err := getBounded(ctx, c, Target{Namespace: scaled.Namespace, Kind: KindAutoscaler, Name: scaled.AutoscalerName()})
	if err != nil || !scaled.Drives(made) {
		progress.State = Working
		progress.Summary += "; waiting for KEDA"
	} else {
		count := made.Status.CurrentReplicas
		if w, err := getWorkload(ctx, c, DescribeAutoscaler(c.name, made).Workload); err == nil {
			count = w.replicas
		}
		if forced := scaled.Forces(count); forced != count {
			progress.State = Working
			progress.Summary += fmt.Sprintf("; scaling from %d to %d", count, forced)
		}
	}
	if progress.State == Working && scaled.Fault() != "" {
		progress.stallOn(phrase.WithDetail("KEDA cannot act on it", scaled.Fault()))
	}
	return progress
}
