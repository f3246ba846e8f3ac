package intake

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// Group asks for a scale or a restart of several workloads, as one record.
type Group struct {
	Verb command.Verb
	// Group has the count, or the source that the targets use.
	Group   command.Group
	Targets []actions.Target
	// Caveats name the users of the source that are not among the targets.
	Caveats []string
}

// plan plans a step for each target that has something to write. One that is refused refuses them all.
func (g Group) plan(ctx context.Context, p planner) (proposal, error) {
	spec, _ := command.Lookup(g.Verb)
	group := plannedGroup{Verb: g.Verb, Using: g.Group.Using}
	var steps []change.Step
	for _, target := range g.Targets {
		wanted := actions.Change{Target: target, Action: spec.Action}
		step, err := g.planMember(ctx, p, wanted)
		if err != nil {
			return proposal{}, nameTarget(err, target)
		}
		each := member{Workload: target, Plan: step.Plan}
		if !step.Plan.NoOp {
			step.AfterDone = g.Verb == command.Restart && len(steps) > 0
			steps = append(steps, step)
		} else {
			each.Timed = len(change.Overlapping(p.owed(), step.Plan)) > 0
		}
		group.Members = append(group.Members, each)
	}
	switch {
	case len(steps) == 0:
		return proposal{}, group.nothingToWrite()
	case len(g.Targets) == 1 && len(g.Group.Names) > 0 && steps[0].Target().Kind == g.Targets[0].Kind:
		steps[0].Plan.Confirm = true
		return proposal{steps: steps}, nil
	}
	outline := group.outline()
	outline.Caveats = g.Caveats
	return proposal{outline: &outline, steps: steps}, nil
}

func (g Group) planMember(ctx context.Context, p planner, wanted actions.Change) (change.Step, error) {
	if g.Verb != command.Scale {
		return p.step(ctx, wanted, 0)
	}
	if _, err := p.authorize(ctx, access.Intend{Change: wanted}); err != nil {
		return change.Step{}, err
	}
	wanted, err := scaling(ctx, p.Cluster, wanted.Target, g.Group)
	if err != nil {
		return change.Step{}, err
	}
	return p.step(ctx, wanted, p.terms.For)
}

// scaling fixes the group's count for one workload. Under an autoscaler a higher count lasts only as its minimum, so it raises that.
func scaling(ctx context.Context, cluster Cluster, target actions.Target, group command.Group) (actions.Change, error) {
	now, err := cluster.Workload(ctx, target)
	if err != nil {
		return actions.Change{}, err
	}
	to := group.Replicas(now.Replicas)
	scale := actions.Change{Target: now.Target, Action: actions.Scale{From: &now.Replicas, To: to}}
	// An autoscaler does nothing for a workload at zero.
	if now.Autoscaler == nil || now.Replicas == 0 || to < now.Replicas || to > actions.MaxReplicas {
		return scale, nil
	}
	autoscaler, err := cluster.Autoscaler(ctx, now.Target)
	if err != nil || to <= autoscaler.Min {
		return scale, err
	}
	bounds := actions.Bounds{Min: &to}
	if to > autoscaler.Max {
		bounds.Max = &to
	}
	return actions.Change{Target: autoscaler.Target, Action: bounds}, nil
}

// nameTarget says which target a refusal is about. It drops the refusal's offers, each of which would change that one alone.
func nameTarget(err error, target actions.Target) error {
	if !problem.IsExpected(err) {
		return err
	}
	worded := problem.From(err)
	worded.Cause, worded.Offers = fmt.Sprintf("Nothing was changed, because of “%s”. %s", target.Name, worded.Cause), nil
	return worded
}
