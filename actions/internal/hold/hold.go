package hold

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Handler carries out [actions.Hold].
type Handler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
	// FollowRollout reports on a workload's present rollout, with the deadline and the linger of the given watch.
	FollowRollout func(ctx context.Context, workload actions.Target, watch actions.Watch, report func(actions.Progress)) error
}

// Apply sets the switch, or restores it. It never takes over someone else's hold, and returns once its own is in force.
func (h Handler) Apply(ctx context.Context, hold actions.Hold, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	if hold.PausesKEDA() {
		return actions.Receipt{}, h.applyKEDA(ctx, hold)
	}
	if hold.StopsOnlySelfHeal() && !hold.Release {
		return actions.Receipt{}, &actions.Refusal{
			Reason: actions.Conflict, Cause: "That hold was planned to stop only self-heal, which does not keep Argo CD off.",
			Next: "Nothing was written. Ask again, for a hold that works.",
		}
	}
	target, control := plan.Change.Target, hold.Control()
	var bearer bearer
	wrote := false
	err := kube.RetryOnConflict(ctx, func() (err error) {
		if bearer, err = h.getBearer(ctx, hold, target); err != nil {
			return err
		}
		position := positionFor(hold, bearer)
		if reached(hold, position) {
			return nil
		}
		value := control.Released(bearer, hold.Was)
		if !hold.Release {
			if err := checkStillOpen(hold, target, bearer, position); err != nil {
				return err
			}
			value = control.Held(bearer)
		}
		_, err = bearer.set(ctx, control, value)
		wrote = err == nil
		return err
	})
	if err != nil {
		_, at := hold.Bearer(target)
		return actions.Receipt{}, kube.Explain(err, at)
	}
	return h.settle(ctx, hold, bearer, wrote), nil
}

// checkStillOpen refuses a hold that has become someone else's since its plan, or that would no longer work.
func checkStillOpen(hold actions.Hold, target actions.Target, bearer bearer, position owners.Position) error {
	switch {
	case position != owners.On:
		// To call somebody else's hold a success would arm a release against it.
		cause := fmt.Sprintf("Someone else has held %s off %s in the meantime.", hold.Tool().Product(), target)
		return &actions.Refusal{Reason: actions.Conflict, Cause: cause, Next: "Nothing was written. Ask again: it needs no hold now."}
	case bearer.app != nil && owners.SyncPasses(bearer.app, hold.Switch):
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: fmt.Sprintf("A sync of Application “%s” has begun that the hold would not stop.", hold.Owner.Name),
			Next: "Nothing was written. Ask again when it has ended.",
		}
	}
	return nil
}

// positionFor reads the hold's switch. A restore keeps the label, but need not keep the field manager that says whose it is.
func positionFor(hold actions.Hold, bearer bearer) owners.Position {
	if hold.Release && hold.Restored && owners.CameWithObject(hold.Control(), bearer) {
		return owners.OffByDeckhand
	}
	return hold.Control().Position(bearer)
}

// reached reports whether a switch in that position leaves nothing to write.
func reached(hold actions.Hold, position owners.Position) bool {
	if hold.Release {
		return position == owners.On || position == owners.OffByOthers
	}
	return position == owners.OffByDeckhand
}

// Landed reports whether the switch is in the wanted position.
func (h Handler) Landed(ctx context.Context, hold actions.Hold, plan actions.Plan) (actions.Receipt, bool, error) {
	if hold.PausesKEDA() {
		return h.landedKEDA(ctx, hold)
	}
	bearer, err := h.getBearer(ctx, hold, plan.Change.Target)
	if err != nil || !reached(hold, positionFor(hold, bearer)) {
		return actions.Receipt{}, false, err
	}
	return h.settle(ctx, hold, bearer, len(plan.Edits) > 0), true, nil
}

// settle does what follows the write, and notes where the owner's source stands. Turned says that the switch has just moved.
func (h Handler) settle(ctx context.Context, hold actions.Hold, bearer bearer, turned bool) actions.Receipt {
	var receipt actions.Receipt
	config := bearer.app
	switch {
	case config != nil && turned:
		config, receipt.Warning = notifyArgoCD(ctx, hold, bearer)
	case hold.Tool() != owners.Application:
		config = h.getFlux(ctx, hold)
	}
	if config != nil {
		receipt.Revision, receipt.Values = ownership.ShortRevision(owners.Revision(config)), owners.ValuesDigest(config)
		receipt.LastSync = owners.LastSync(config)
	}
	return receipt
}
