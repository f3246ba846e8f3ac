package router

import (
	"context"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// showVersions compares a workload across the clusters or, if no workload has the name, those of the namespace that has it.
func showVersions(ctx context.Context, c *call, r reading) (view.Message, error) {
	named := r.Target
	if named.Name == "" {
		return compareNamespace(ctx, c, r.Read, named.Namespace)
	}
	spec := command.Spec{Kinds: actions.Kinds(actions.HasRevisions)}
	finder := resolver{sites: c.sites, request: r.Read, spec: spec, named: named}
	unknown := finder.awaitCatalogs(ctx)
	var matches, near []actions.Target
	for _, at := range c.sites.admitted {
		matches = append(matches, finder.listed(at)...)
	}
	matches = slices.DeleteFunc(visible(ctx, c.sites, matches, itself), func(target actions.Target) bool {
		_, err := c.sites.named(target.Cluster).Gate.Authorize(ctx, c.sites.named(target.Cluster).who, access.Read{Verb: r.Verb, Target: target})
		return err != nil
	})
	if local := slices.DeleteFunc(slices.Clone(matches), finder.isAway); len(local) > 0 {
		matches = local
	}
	if len(matches) > 0 {
		return compareWorkload(ctx, c, matches, unknown)
	}
	if named.Namespace == "" && named.Kind == "" && c.sites.hasNamespace(named.Name) {
		return compareNamespace(ctx, c, r.Read, named.Name)
	}
	if len(unknown) > 0 {
		return view.Message{}, problem.New(view.Unavailable(unknown),
			fmt.Sprintf("So I cannot tell what “%s” is. Try again in a moment.", named.Name))
	}
	for _, at := range c.sites.admitted {
		near = append(near, targets(at.Catalog.Near(finder.query(at)))...)
	}
	answer := problem.New(fmt.Sprintf("I found no workload or namespace named “%s”.", named.Name), "Ask me for “list” to see the workloads.")
	for _, target := range visible(ctx, c.sites, near, itself) {
		if choice := report.VersionsOf(target); !slices.Contains(answer.Choices, command.Request(choice)) {
			answer.Next, answer.Choices = "Did you mean one of these?", append(answer.Choices, choice)
		}
	}
	return view.Message{}, answer
}

// compareWorkload shows namesakes in other namespaces too, since many teams keep their stages apart that way.
func compareWorkload(ctx context.Context, c *call, matches []actions.Target, unknown []string) (view.Message, error) {
	const most = 20
	if len(matches) > most {
		return view.Message{}, problem.New(fmt.Sprintf("“%s” matches %d things.", matches[0].Name, len(matches)),
			"Name the namespace, as in "+matches[0].Namespace+"/"+matches[0].Name+".")
	}
	versions, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) (versions []actions.Version, err error) {
		for _, target := range matches {
			if target.UID = ""; target.Cluster != at.Name {
				continue
			}
			version, err := inspect.Version(ctx, at.Kube, target)
			if err != nil {
				return nil, err
			}
			versions = append(versions, version)
		}
		return versions, nil
	})
	var lacking []string
	for _, at := range c.sites.admitted {
		isThere := func(target actions.Target) bool { return target.Cluster == at.Name }
		isSeen := func(target actions.Target) bool { return at.who.Sees(target.Namespace) && at.who.SeesKind(ctx, target) }
		if !slices.ContainsFunc(matches, isThere) && slices.ContainsFunc(matches, isSeen) && len(unavailable(c.sites, at, nil)) == 0 {
			lacking = append(lacking, at.Name)
		}
	}
	return report.Versions(c.scene(), matches[0].Name, versions, lacking, slices.Concat(unknown, silent)), err
}

func compareNamespace(ctx context.Context, c *call, read command.Read, namespace string) (view.Message, error) {
	if namespace == "" && len(c.sites.admitted) > 0 {
		namespace, _ = onlyNamespace(c.sites.admitted[0], "")
	}
	if namespace == "" {
		spec, _ := command.Lookup(read.Verb)
		return view.Message{}, problem.New("The name is missing.", "Usage: "+spec.Synopsis())
	}
	read.Target = actions.Target{Cluster: read.Target.Cluster, Namespace: namespace}
	having := sites{silent: c.sites.silent, admitted: slices.DeleteFunc(slices.Clone(c.sites.admitted), func(at *site) bool {
		_, err := at.Gate.Authorize(ctx, at.who, access.Read{Verb: read.Verb, Target: read.Target})
		return err != nil
	})}
	if len(having.admitted)+len(having.silent) == 0 {
		return view.Message{}, access.ErrHidden
	}
	versions, silent, err := span(ctx, having, func(ctx context.Context, at *site) ([]actions.Version, error) {
		return inspect.Versions(ctx, at.Kube, namespace)
	})
	// A kind that the caller may not list in one of the clusters would look as if it were missing there.
	versions = slices.DeleteFunc(versions, func(version actions.Version) bool {
		return slices.ContainsFunc(having.admitted, func(at *site) bool { return !at.who.SeesKind(ctx, version.Target) })
	})
	answered := slices.DeleteFunc(having.names(), func(name string) bool { return slices.Contains(silent, name) })
	scene := c.scene()
	scene.Spans = answered
	message := report.Differences(scene, read, versions, answered, slices.Concat(having.silent, silent))
	return report.Noting(scene, message, blindSpots(ctx, having, actions.KindRollout)), err
}
