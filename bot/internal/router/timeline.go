package router

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/internal/bulk"
)

// readTimeline works out the period, and the one namespace or workload that is meant. A bare name is a namespace's if it can be.
func readTimeline(ctx context.Context, c *call, read command.Read) (err error) {
	if read.Period, err = read.Period.Resolve(c.router.Clock.Now(), c.person.Zone()); err != nil {
		return err
	}
	named := read.Target
	if named.Namespace == "" && named.Kind == "" && c.sites.hasNamespace(named.Name) {
		read.Target.Namespace, read.Target.Name = named.Name, ""
	}
	if read.Target.Name == "" {
		return readNamespace(ctx, c, read)
	}
	var could []actions.Target
	for _, at := range c.sites.admitted {
		for _, namespace := range namespacesWith(ctx, at, named) {
			could = append(could, actions.Target{Cluster: at.Name, Namespace: namespace, Kind: named.Kind, Name: named.Name})
		}
	}
	if len(could) == 0 && len(c.sites.silent) == 0 {
		return problem.New(fmt.Sprintf("I know no namespace or workload named “%s”.", named.Name), "Ask me for “list” to see the workloads.")
	}
	return readOneOf(ctx, c, read, could)
}

// namespacesWith lists those in sight that have something of that name, or had: a timeline outlives what it is about.
func namespacesWith(ctx context.Context, at *site, named actions.Target) []string {
	known := targets(at.Catalog.Find(catalog.Query{Visible: at.who.Sees, Kinds: actions.Kinds(0), Custom: true, Text: named.Name}))
	episodes, _ := at.Catalog.Episodes()
	for _, episode := range episodes {
		known = append(known, episode.Target)
	}
	for record := range at.Journal.All() {
		for _, step := range record.Steps {
			if target := step.Target(); isNamedBy(named, target) && !slices.Contains(known, target) {
				known = append(known, target)
			}
		}
	}
	var namespaces []string
	for _, each := range known {
		if each.Namespace != "" && isNamedBy(named, each) && at.who.Sees(each.Namespace) && at.who.SeesKind(ctx, each) {
			namespaces = append(namespaces, each.Namespace)
		}
	}
	if usual := at.who.DefaultNamespace(); slices.Contains(namespaces, usual) {
		return []string{usual}
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}

// isNamedBy reports whether the target has as much of a namespace, a kind and a name as was given.
func isNamedBy(named, target actions.Target) bool {
	return cmp.Or(named.Namespace, target.Namespace) == target.Namespace && cmp.Or(named.Kind, target.Kind) == target.Kind &&
		cmp.Or(named.Name, target.Name) == target.Name
}

// showTimeline draws what its sources have, and says which of them could not be read.
func showTimeline(ctx context.Context, c *call, r reading) (view.Message, error) {
	at := c.site
	hidden := func(target actions.Target) bool { return !isNamedBy(r.Target, target) || !at.who.SeesKind(ctx, target) }
	sources := report.Sources{ChangesKept: journal.LeastKept}

	deploys, err := inspect.Deploys(ctx, at.Kube, r.Target)
	sources.Deploys = slices.DeleteFunc(deploys, func(deploy actions.Deploy) bool { return hidden(deploy.Workload) })
	if err != nil {
		sources.DeploysUnread = problem.From(err).Cause
	}

	sources.Episodes, sources.EpisodesSince = at.Catalog.Episodes()
	sources.Episodes = slices.DeleteFunc(sources.Episodes, func(episode health.Episode) bool { return hidden(episode.Target) })

	changes, err := records(c.within(at), r, func(record change.Record) bool { return !rights.OnlyReads(record.Plan().Right) })
	sources.Records, sources.ChangesUnread = changes.Records, err != nil
	if r.Target.Name != "" {
		// A freeze of its namespace is part of a workload's story.
		sources.Records = append(sources.Records, at.Journal.Select(func(record change.Record) bool {
			return record.IsFreeze() && record.Target().Namespace == r.Target.Namespace
		})...)
	}
	if err := bulk.Keep(ctx, len(sources.Records)); err != nil {
		return view.Message{}, err
	}
	timeline := report.NewTimeline(r.Read, sources)
	return timeline.Draw(c.scene(), r.sharedBy), r.checkSeen(timeline.Seen())
}

// within returns the call as if it could only be about that cluster.
func (c *call) within(at *site) *call {
	narrow := *c
	narrow.sites = sites{admitted: []*site{at}}
	return &narrow
}
