package router

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

const mostChoices = 10

// serveGroup works out which workloads a write of several is about, all in one cluster, and submits it as one record.
func serveGroup(ctx context.Context, c *call, write command.Write) error {
	c.change = write.Change
	group := intake.Group{Verb: write.Verb, Group: *write.Group}
	var err error
	if len(write.Group.Names) == 0 {
		group.Targets, group.Caveats, err = resolveUsers(ctx, c, write)
	} else {
		group.Targets, err = resolveNames(ctx, c, write)
	}
	if err != nil {
		return err
	}
	c.site = c.sites.named(group.Targets[0].Cluster)
	_, err = submit(ctx, c, group, write.Terms)
	return err
}

// resolveNames resolves each name as if it had been typed alone.
func resolveNames(ctx context.Context, c *call, write command.Write) ([]actions.Target, error) {
	named, err := write.Group.Targets(write.Change.Target)
	if err != nil {
		return nil, err
	}
	spec, _ := command.Lookup(write.Verb)
	spec.Kinds = slices.DeleteFunc(slices.Clone(spec.Kinds), func(kind actions.Kind) bool { return kind == actions.KindPod })
	var targets []actions.Target
	for i, each := range named {
		alone := *c
		alone.line.Request = command.Write{Verb: write.Verb, Change: actions.Change{Target: each, Action: spec.Action}}
		_, target, err := resolve(ctx, &alone, spec)
		switch {
		case err != nil:
			return nil, askOfGroup(c, err, write, i)
		case i > 0 && target.Cluster != targets[0].Cluster:
			return nil, problem.New(
				fmt.Sprintf("“%s” is in %s and “%s” is in %s, so nothing was changed.",
					targets[0].Name, targets[0].Cluster, target.Name, target.Cluster),
				"Ask once for each cluster.")
		case !slices.Contains(targets, target):
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// askOfGroup turns the choices for the i-th name into choices for the whole request, so that a tap drops none of the others.
func askOfGroup(c *call, err error, write command.Write, i int) error {
	question, ok := errors.AsType[*problem.Problem](err)
	if !ok {
		return err
	}
	asked := problem.From(question)
	asked.Choices = nil
	for _, choice := range question.Choices[:min(len(question.Choices), mostChoices)] {
		_, meant := choice.Subject()
		again := write
		again.Group, again.Change.Target.Cluster = write.Group.With(i, meant), meant.Cluster
		asked.Buttons = append(asked.Buttons, problem.Button{Label: c.scene().GroupChoice(meant), Request: again})
	}
	return asked
}
