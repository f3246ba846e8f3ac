package router

import (
	"context"
	"slices"
	"sync"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

func listingQuery(at *site, r reading) catalog.Query {
	query := catalog.Query{Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Namespace: r.Target.Namespace, Text: r.Filter}
	if r.Target.Kind != "" {
		query.Kinds = []actions.Kind{r.Target.Kind}
	}
	return query
}

// troubledFirst moves the rows that are not well to the front, and otherwise keeps their order.
func troubledFirst[Row any](rows []Row, well func(Row) bool) []Row {
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(rows), well),
		slices.DeleteFunc(rows, func(row Row) bool { return !well(row) }))
}

// survey lists the workloads that the caller may see in some clusters, the worst first, and says what their verdicts lack.
func survey(ctx context.Context, s sites, r reading) (entries []catalog.Entry, gaps catalog.Gaps) {
	found, lacking := make([][]catalog.Entry, len(s.admitted)), make([]catalog.Gaps, len(s.admitted))
	var surveys sync.WaitGroup
	for i, at := range s.admitted {
		if r.stepping.Change.Action != nil { // A tap on a stepper is answered at once.
			found[i] = at.Catalog.List(listingQuery(at, r))
			continue
		}
		surveys.Go(func() { found[i], lacking[i] = at.Catalog.Survey(ctx, listingQuery(at, r)) })
	}
	surveys.Wait()
	for _, each := range lacking {
		gaps.Use, gaps.Syncs, gaps.PastPods = gaps.Use || each.Use, gaps.Syncs || each.Syncs, gaps.PastPods || each.PastPods
	}
	entries = visible(ctx, s, slices.Concat(found...), entryTarget)
	slices.SortStableFunc(entries, func(a, b catalog.Entry) int { return health.WorstFirst(a.Verdict, b.Verdict) })
	return entries, gaps
}

func listWorkloads(ctx context.Context, c *call, r reading) (view.Message, error) {
	entries, gaps := survey(ctx, c.sites, r)
	scene := c.scene()
	list := report.Listing{Entries: entries, Gaps: gaps, Unavailable: unlistable(c.sites), Stepping: r.stepping}
	for _, at := range c.sites.admitted {
		list.Timers = append(list.Timers, change.OwedIn(at.Journal.Open(), "")...)
	}
	kinds := workloadKinds
	if r.Target.Kind != "" {
		kinds = []actions.Kind{r.Target.Kind}
	}
	return report.Noting(scene, report.List(scene, r.Read, list), blindSpots(ctx, c.sites, kinds...)), nil
}

func listAutoscalers(ctx context.Context, c *call, r reading) (view.Message, error) {
	var all []actions.Autoscaler
	for _, at := range c.sites.admitted {
		all = append(all, at.Catalog.ListAutoscalers(listingQuery(at, r))...)
	}
	all = visible(ctx, c.sites, all, autoscalerTarget)
	all = troubledFirst(all, func(each actions.Autoscaler) bool { return each.Limited == "" })
	scene := c.scene()
	return report.Noting(scene, report.Autoscalers(scene, r.Read, all, unlistable(c.sites)), blindSpots(ctx, c.sites, autoscalerKinds...)), nil
}

func listNodes(ctx context.Context, c *call, r reading) (view.Message, error) {
	nodes, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]actions.Node, error) {
		if !at.Kube.Uses(actions.IntegrationNodes) {
			return nil, nil
		}
		var err error
		nodes, known := at.Catalog.Nodes()
		if !known {
			nodes, err = inspect.Nodes(ctx, at.Kube)
		}
		return slices.DeleteFunc(nodes, func(node actions.Node) bool { return !at.who.SeesNode(node.Target.Name) }), err
	})
	nodes = troubledFirst(nodes, func(node actions.Node) bool { return len(node.Faults) == 0 })
	return report.Nodes(c.scene(), r.Read, nodes, slices.Concat(c.sites.silent, silent)), err
}

// listClusters says how each cluster that the caller may see is doing.
func listClusters(ctx context.Context, c *call, _ reading) (view.Message, error) {
	entries, gaps := survey(ctx, c.sites, reading{})
	rows, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]report.ClusterState, error) {
		version, err := at.Version(ctx)
		var own []catalog.Entry
		for _, entry := range entries {
			if entry.Target.Cluster == at.Name {
				own = append(own, entry)
			}
		}
		return []report.ClusterState{{Name: at.Name, Version: version, Entries: own, Unlisted: at.Catalog.Unavailable(at.who.Sees)}}, err
	})
	return report.Clusters(c.scene(), rows, gaps, slices.Concat(c.sites.silent, silent)), err
}
