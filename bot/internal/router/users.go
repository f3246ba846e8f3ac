package router

import (
	"context"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// mostSearched is how many namespaces of a cluster are searched for a Secret's users. Each takes a list of every kind.
const mostSearched = 10

// resolveUsers finds the workloads that read a Secret or a ConfigMap. Those of two namespaces read two different ones, so it asks which.
// The caveats name the users that cannot be restarted.
func resolveUsers(ctx context.Context, c *call, write command.Write) (targets []actions.Target, caveats []string, err error) {
	source := words.SourceName(write.Group.Using)
	for _, at := range c.sites.admitted {
		if len(searched(at, write)) > mostSearched {
			return nil, nil, problem.New("There are too many namespaces to search, so nothing was changed.", "Name one, as in -n shop.")
		}
	}
	users, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]inspect.User, error) { return usersIn(ctx, at, write) })
	if err != nil {
		return nil, nil, err
	}
	silent = append(silent, c.sites.silent...)
	var places []actions.Target
	inSight := visible(ctx, c.sites, slices.Clone(users), func(user inspect.User) actions.Target { return user.Target })
	for _, user := range inSight {
		if place := placeOfUser(user); user.Obstacle == inspect.NoObstacle && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	question := problem.New("Workloads in several namespaces use a "+source+", so nothing was changed.",
		"Say which you mean, as in -n shop.")
	switch {
	case len(silent) > 0:
		question = problem.New(view.Unavailable(silent), "Name the cluster and the namespace of the "+source+". Nothing was changed.")
	case len(places) == 0 && slices.ContainsFunc(inSight, func(user inspect.User) bool { return user.Obstacle != inspect.JobsUnread }):
		return nil, nil, problem.New("Nothing that I can restart uses the "+source+", so nothing was changed.",
			strings.Join(describeLeftOut(inSight), "\n"))
	case len(places) == 0:
		return nil, nil, problem.New("I found no workload whose pods use the "+source+", so nothing was changed.",
			words.Join(" ", "Check its name and its namespace. I look in the environment and the volumes of pod templates.",
				strings.Join(describeLeftOut(inSight), " ")))
	case len(places) == 1:
		for _, user := range users {
			if user.Obstacle == inspect.NoObstacle && placeOfUser(user) == places[0] {
				targets = append(targets, user.Target)
			}
		}
		if len(targets) > command.MaxTargets {
			return nil, nil, command.TooManyTargets(len(targets))
		}
		return targets, describeLeftOut(slices.DeleteFunc(inSight, func(user inspect.User) bool { return placeOfUser(user) != places[0] })), nil
	}
	for _, place := range places[:min(len(places), mostChoices)] {
		question.Buttons = append(question.Buttons, problem.Button{Label: c.scene().GroupChoice(place), Request: write.At(place)})
	}
	return nil, nil, question
}

func placeOfUser(user inspect.User) actions.Target {
	return actions.Target{Cluster: user.Target.Cluster, Namespace: user.Target.Namespace}
}

// searched returns the namespace that was named, or else the channel's, or else all, as far as they are in sight.
func searched(at *site, write command.Write) []string {
	if namespace, ok := onlyNamespace(at, write.Change.Target.Namespace); ok {
		return slices.DeleteFunc([]string{namespace}, func(namespace string) bool { return !at.who.Sees(namespace) })
	}
	return at.who.Namespaces()
}

func usersIn(ctx context.Context, at *site, write command.Write) ([]inspect.User, error) {
	var users []inspect.User
	for _, namespace := range searched(at, write) {
		found, err := inspect.UsersOf(ctx, at.Kube, namespace, write.Group.Using)
		if err != nil {
			return nil, err
		}
		users = append(users, found...)
	}
	return users, nil
}

// describeLeftOut names the users that are not restarted, with a sentence for each reason.
func describeLeftOut(users []inspect.User) []string {
	const mostNamed = 8
	var sentences []string
	for _, reason := range []struct {
		obstacle inspect.Obstacle
		why      string
	}{
		{inspect.RunsToEnd, "A run that is under way goes on as it is, and the next one reads the new value."},
		{inspect.LendsTemplate, "A Rollout takes its template from there, so a restart would start an update."},
		{inspect.OutOfReach, "I am not set up to restart those, so their pods have to be replaced another way."},
	} {
		var names []string
		for _, user := range users {
			if user.Obstacle == reason.obstacle {
				names = append(names, string(user.Target.Kind)+" “"+user.Target.Name+"”")
			}
		}
		if more := len(names) - mostNamed; more > 0 {
			names = append(names[:mostNamed], "and "+words.Count(more, "other"))
		}
		if len(names) > 0 {
			sentences = append(sentences, "Using it, but not restarted: "+strings.Join(names, ", ")+". "+reason.why)
		}
	}
	if slices.ContainsFunc(users, func(user inspect.User) bool { return user.Obstacle == inspect.JobsUnread }) {
		sentences = append(sentences, "Not checked: CronJobs and Jobs, which I am not set up to read.")
	}
	return sentences
}
