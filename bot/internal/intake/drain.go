package intake

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// planDrain plans a cordon, the evictions that the asker could ask for one by one, and a last look at the node.
func planDrain(ctx context.Context, p planner, drain actions.Change) (proposal, error) {
	cordon := actions.Change{Target: drain.Target, Action: actions.Cordon{Cordoned: true}}
	for _, wanted := range []actions.Change{drain, cordon} {
		if _, err := p.authorize(ctx, access.Intend{Change: wanted}); err != nil {
			return proposal{}, err
		}
	}
	var removal actions.Action = actions.Evict{}
	asked, _ := drain.Action.(actions.Drain)
	if asked.Now {
		removal = actions.DeletePod{Now: true}
	}
	if err := p.Gate.SwitchedOff(actions.Change{Action: removal}.Right()); err != nil && asked.Now {
		return proposal{}, err
	}
	var frozen []string
	outline, plans, err := p.Cluster.PlanDrain(ctx, drain, actions.Reach{
		Namespaces: p.Namespaces,
		Sees:       func(namespace string) bool { return p.who.SeesPods(ctx, namespace) },
		MayEvict: func(namespace string) bool {
			if p.who.Sees(namespace) && len(p.Gate.Freezes(namespace)) > 0 && !slices.Contains(frozen, namespace) {
				frozen = append(frozen, namespace)
			}
			evict := actions.Change{Target: actions.Target{Namespace: namespace, Kind: actions.KindPod}, Action: removal}
			_, err := p.authorize(ctx, access.Intend{Change: evict})
			return err == nil
		},
		Allows: func(plan actions.Plan) bool { return p.who.Covers(ctx, plan) },
	})
	if err != nil {
		return proposal{}, err
	}
	for _, namespace := range frozen {
		outline.Warnings = append(outline.Warnings, namespace+" is frozen, so its pods are out of reach.")
	}
	plans[len(plans)-1].Alternatives = outline.Alternatives // a button finds its offer among the steps
	steps := change.NewDrain(plans)
	steps[0].Overlay(p.owed())
	if !asked.Now {
		outline.Effects = append(outline.Effects, "I wait up to an hour for each budget, and never delete a pod instead.")
	}
	return proposal{outline: &outline, steps: steps}, nil
}
