package router

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// planGroup plans a step for each target that has something to write. One that is refused refuses them all.
func planGroup(ctx context.Context, c *call, write command.Write, targets []actions.Target) (proposal, error) {
	spec, _ := command.Lookup(write.Verb)
	group := view.Group{Verb: write.Verb, Using: write.Group.Using}
	var steps []change.Step
	for _, target := range targets {
		wanted := actions.Change{Target: target, Action: spec.Action}
		step, err := planMember(ctx, c, write, wanted)
		if err != nil {
			return proposal{}, blame(err, target)
		}
		member := view.Member{Workload: target, Plan: step.Plan}
		if step.Plan.Settled == "" {
			step.AfterDone = write.Verb == command.Restart && len(steps) > 0
			steps = append(steps, step)
		} else {
			member.Timed = len(change.Overlapping(change.OwedIn(c.site.Journal.Open(), ""), step.Plan)) > 0
		}
		group.Members = append(group.Members, member)
	}
	switch {
	case len(steps) == 0:
		return proposal{}, group.NothingToWrite()
	case len(targets) == 1 && len(write.Group.Names) > 0 && steps[0].Target().Kind == targets[0].Kind:
		steps[0].Plan.Confirm = true
		return proposal{steps: steps}, nil
	}
	return proposal{outline: new(group.Outline()), steps: steps}, nil
}

func planMember(ctx context.Context, c *call, write command.Write, wanted actions.Change) (change.Step, error) {
	if write.Verb != command.Scale {
		return planStep(ctx, c, wanted, 0)
	}
	if _, err := c.authorize(ctx, access.Intend{Change: wanted}); err != nil {
		return change.Step{}, err
	}
	wanted, err := scaling(ctx, c.site.Actions, wanted.Target, *write.Group)
	if err != nil {
		return change.Step{}, err
	}
	return planStep(ctx, c, wanted, write.For)
}

// scaling fixes the group's count for one workload. Under an autoscaler a higher count lasts only as its minimum, so it raises that.
func scaling(ctx context.Context, cluster *actions.Cluster, target actions.Target, group command.Group) (actions.Change, error) {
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

// blame says which target a refusal is about. It drops the refusal's offers, each of which would change that one alone.
func blame(err error, target actions.Target) error {
	if !problem.IsDeliberate(err) {
		return err
	}
	worded := problem.From(err)
	worded.Cause, worded.Offers = fmt.Sprintf("Nothing was changed, because of “%s”. %s", target.Name, worded.Cause), nil
	return worded
}
