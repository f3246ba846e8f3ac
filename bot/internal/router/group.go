package router

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	// mostSearched is how many namespaces of a cluster are searched for a Secret's users. Each takes a list of every kind.
	mostSearched = 10
	mostChoices  = 10
)

// serveGroup works out which workloads a write of several is about, all in one cluster, and submits it as one record.
func serveGroup(ctx context.Context, c *call, write command.Write) error {
	c.change = write.Change
	find := resolveNames
	if len(write.Group.Names) == 0 {
		find = resolveUsers
	}
	targets, err := find(ctx, c, write)
	if err != nil {
		return err
	}
	c.site = c.sites.named(targets[0].Cluster)
	_, err = submit(ctx, c, intake.Group{Verb: write.Verb, Group: *write.Group, Targets: targets}, write.Terms)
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

// resolveUsers finds the workloads that read a Secret or a ConfigMap. Those of two namespaces read two different ones, so it asks which.
func resolveUsers(ctx context.Context, c *call, write command.Write) ([]actions.Target, error) {
	source := words.SourceName(write.Group.Using)
	for _, at := range c.sites.admitted {
		if len(searched(at, write)) > mostSearched {
			return nil, problem.New("There are too many namespaces to search, so nothing was changed.", "Name one, as in -n shop.")
		}
	}
	users, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]actions.Target, error) { return usersIn(ctx, at, write) })
	if err != nil {
		return nil, err
	}
	silent = append(silent, c.sites.silent...)
	var places []actions.Target
	for _, user := range visible(ctx, c.sites, slices.Clone(users), itself) {
		if place := (actions.Target{Cluster: user.Cluster, Namespace: user.Namespace}); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	question := problem.New("Workloads in several namespaces use a "+source+", so nothing was changed.",
		"Say which you mean, as in -n shop.")
	switch {
	case len(silent) > 0:
		question = problem.New(view.Unavailable(silent), "Name the cluster and the namespace of the "+source+". Nothing was changed.")
	case len(places) == 0:
		return nil, problem.New("I found no workload whose pods use the "+source+", so nothing was changed.",
			"Check its name and its namespace. I look in the environment and the volumes of pod templates.")
	case len(places) == 1:
		users = slices.DeleteFunc(users, func(user actions.Target) bool {
			return user.Cluster != places[0].Cluster || user.Namespace != places[0].Namespace
		})
		if len(users) > command.MaxTargets {
			return nil, command.TooManyTargets(len(users))
		}
		return users, nil
	}
	for _, place := range places[:min(len(places), mostChoices)] {
		question.Buttons = append(question.Buttons, problem.Button{Label: c.scene().GroupChoice(place), Request: write.At(place)})
	}
	return nil, question
}

// searched returns the namespace that was named, or else the channel's, or else all, as far as they are in sight.
func searched(at *site, write command.Write) []string {
	if namespace, ok := onlyNamespace(at, write.Change.Target.Namespace); ok {
		return slices.DeleteFunc([]string{namespace}, func(namespace string) bool { return !at.who.Sees(namespace) })
	}
	return at.who.Namespaces()
}

func usersIn(ctx context.Context, at *site, write command.Write) ([]actions.Target, error) {
	var users []actions.Target
	for _, namespace := range searched(at, write) {
		found, err := inspect.WorkloadsUsing(ctx, at.Kube, namespace, write.Group.Using)
		if err != nil {
			return nil, err
		}
		users = append(users, found...)
	}
	return users, nil
}
