package access

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// A freeze stops the bot, and not deploys. So someone whom the policy names for emergencies may take a bad one back through it.

// waysBack are the rights that take a deploy back.
var waysBack = []actions.Right{actions.RightRollback, actions.RightAbort}

// TakesDeployBack reports whether the right is one that an emergency lets through a freeze.
func TakesDeployBack(right actions.Right) bool { return slices.Contains(waysBack, right) }

// mayPassFreeze reports whether the caller could use the right on the target through a freeze. A hold passes only for a way back.
func mayPassFreeze(ctx context.Context, who Caller, right actions.Right, target actions.Target) bool {
	if right == rights.Hold {
		right = actions.RightRollback
	}
	ask := askFor(right, target)
	if ask.Workload.Any = true; !TakesDeployBack(right) || !who.scope.InEmergency(ask) {
		return false
	}
	if ask.Workload.Any = false; who.scope.InEmergency(ask) {
		return true
	}
	ask.Workload, _ = who.workloadOf(ctx, target) // Without it, the freeze holds.
	return who.scope.InEmergency(ask)
}

// checkFreezes refuses a write to a frozen namespace, and returns the freezes that an emergency lets it pass.
func (w Write) checkFreezes(ctx context.Context, g *Gate, who Caller) (passed []change.PassedFreeze, err error) {
	for _, plan := range w.Plans {
		target := plan.Change.Target
		frozen := g.checkNotFrozen(plan.Right, target.Namespace)
		if frozen == nil {
			continue
		}
		hold, _ := plan.Change.Action.(actions.Hold)
		if !g.config.Journal.Ready() || !hasRight(w.Plans, waysBack...) || hold.Release || !mayPassFreeze(ctx, who, plan.Right, target) {
			return nil, frozen
		}
		if !policy.IsReason(w.Reason) {
			return nil, &policy.Denial{
				Cause: target.Namespace + " is frozen. In an emergency you may roll back through that, with a reason.",
				Next:  `Run the command again with reason="..." at the end.`, NeedsReason: true,
			}
		}
		for _, freeze := range g.Freezes(target.Namespace) {
			if !slices.Contains(passed, freeze.AsPassed()) {
				passed = append(passed, freeze.AsPassed())
			}
		}
	}
	return passed, nil
}

// checkOnlyPassed is [Gate.checkNotFrozen] for a plan of a record, which passes the freezes that its asker was told of and no later one.
func (g *Gate) checkOnlyPassed(record change.Record, plan actions.Plan) error {
	namespace := plan.Change.Target.Namespace
	frozen := g.checkNotFrozen(plan.Right, namespace)
	if frozen == nil || !g.config.Journal.Ready() {
		return frozen
	}
	if later := slices.DeleteFunc(g.Freezes(namespace), record.Passes); len(later) > 0 {
		return g.refuseFrozen(later[0])
	}
	return nil
}
