package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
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

func listWorkloads(ctx context.Context, c *call, r reading) (view.Message, error) {
	var entries []catalog.Entry
	for _, at := range c.sites.admitted {
		entries = append(entries, at.Catalog.List(listingQuery(at, r))...)
	}
	entries = troubledFirst(visible(ctx, c.sites, entries, entryTarget), func(entry catalog.Entry) bool { return entry.Healthy })
	scene := c.scene()
	list := report.Listing{Entries: entries, Unavailable: unlistable(c.sites), Stepping: r.stepping}
	for _, at := range c.sites.admitted {
		list.Timers = append(list.Timers, change.OwedIn(at.Journal.Open(), "")...)
	}
	if inFlight := r.stepping.Change.Action != nil && !r.stepping.Done; !inFlight {
		list.Troubled = troubledRows(ctx, c.sites, report.ListRows(scene, r.Read, entries))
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
		nodes, err := inspect.Nodes(ctx, at.Kube)
		return slices.DeleteFunc(nodes, func(node actions.Node) bool { return !at.who.SeesNode(node.Target.Name) }), err
	})
	nodes = troubledFirst(nodes, func(node actions.Node) bool { return len(node.Faults) == 0 })
	return report.Nodes(c.scene(), r.Read, nodes, slices.Concat(c.sites.silent, silent)), err
}

// listClusters says how each cluster that the caller may see is doing.
func listClusters(ctx context.Context, c *call, _ reading) (view.Message, error) {
	rows, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]report.ClusterState, error) {
		version, err := at.Version(ctx)
		workloads := visible(ctx, c.sites, at.Catalog.List(catalog.Query{Visible: at.who.Sees}), entryTarget)
		row := report.ClusterState{Name: at.Name, Version: version, Workloads: len(workloads), Unlisted: at.Catalog.Unavailable(at.who.Sees)}
		row.Unhealthy = len(slices.DeleteFunc(workloads, func(entry catalog.Entry) bool { return entry.Healthy }))
		return []report.ClusterState{row}, err
	})
	return report.Clusters(c.scene(), rows, slices.Concat(c.sites.silent, silent)), err
}
