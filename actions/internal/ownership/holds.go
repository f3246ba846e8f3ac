package ownership

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// HoldOn returns the hold that keeps the owner off.
func HoldOn(owner owners.Owner) actions.Hold {
	hold := actions.Hold{Switch: owner.Switch, Owner: actions.Target{
		Cluster: owner.Cluster, Namespace: owner.Ref.Namespace, Kind: actions.Kind(owner.Tool), Name: owner.Ref.Name, UID: owner.UID,
	}}
	if owner.Switch == owners.DenyWindow {
		hold.Project = actions.Target{Namespace: owner.Project.Namespace, Kind: "AppProject", Name: owner.Project.Name, UID: owner.ProjectUID}
	}
	return hold
}

func addHold(plan *actions.Plan, hold actions.Change) {
	if plan.Hold == nil {
		plan.Hold = &hold
		return
	}
	plan.MoreHolds = append(plan.MoreHolds, hold)
}

// holdInDoubt returns the hold on the owner that would put the object's count back if Git declared that, or nil.
func holdInDoubt(ctx context.Context, c *kube.Client, target actions.Target, object owners.Subject) *actions.Change {
	for _, owner := range OwnersOf(ctx, c, object, []owners.Field{owners.Presumed("spec", "replicas")}) {
		if owner.Claim != owners.None && (owner.Stance.Undoes() || owner.Stance == owners.Held) && CanHold(c, owner) {
			return &actions.Change{Target: target, Action: HoldOn(owner)}
		}
	}
	return nil
}

// CanHold reports whether the owner has a switch within reach. Flux's is on the target, so its own object need not be readable.
func CanHold(c *kube.Client, owner owners.Owner) bool {
	return !owner.Tool.Resource().Empty() && c.Uses(IntegrationOf(owner.Tool)) && (owner.Tool != owners.Application || owner.UID != "")
}

// KEDAHeldByDeckhand returns the count at which Deckhand alone has paused the object, or nil.
func KEDAHeldByDeckhand(scaled *keda.ScaledObject) *int32 {
	managers := owners.Managers(scaled, "metadata", "annotations", keda.PausedReplicasAnnotation)
	if len(managers) != 1 || managers[0].Manager != owners.HoldManager {
		return nil
	}
	return scaled.Held()
}

// KEDAHeldByOthers reports whether someone else has paused the object at a count.
func KEDAHeldByOthers(scaled *keda.ScaledObject) bool {
	_, held := scaled.Annotations[keda.PausedReplicasAnnotation]
	return held && KEDAHeldByDeckhand(scaled) == nil
}
