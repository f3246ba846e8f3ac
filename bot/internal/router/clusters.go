package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// listClusters says how each cluster that the caller may see is doing.
func listClusters(ctx context.Context, c *call, _ reading) (view.Message, error) {
	rows, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]view.ClusterState, error) {
		version, err := at.Version(ctx)
		workloads := visible(ctx, c.sites, at.Catalog.List(catalog.Query{Visible: at.who.Sees}), entryTarget)
		row := view.ClusterState{Name: at.Name, Version: version, Workloads: len(workloads), Unlisted: at.Catalog.Unavailable(at.who.Sees)}
		row.Unhealthy = len(slices.DeleteFunc(workloads, func(entry catalog.Entry) bool { return entry.Healthy }))
		return []view.ClusterState{row}, err
	})
	return c.scene().Clusters(rows, slices.Concat(c.sites.silent, silent)), err
}

// diagnoseEach adds to a question of which cluster is meant how the workload is doing in each, since that is what "why" asks.
func diagnoseEach(ctx context.Context, c *call, question *problem.Problem) view.Message {
	findings, silent, _ := span(ctx, c.sites, func(ctx context.Context, at *site) (found []view.Finding, err error) {
		for _, choice := range question.Choices {
			_, target := choice.Subject()
			if target.Cluster != at.Name {
				continue
			}
			if _, err := at.Gate.Authorize(ctx, at.who, access.Read{Verb: command.Why, Target: target}); err != nil {
				found = append(found, view.Finding{Target: target, Request: choice, Diagnosis: actions.Diagnosis{Cause: problem.From(err).Cause}})
				continue
			}
			diagnosis, err := at.Actions.Why(ctx, target)
			if err != nil {
				return nil, err
			}
			found = append(found, view.Finding{Target: target, Request: choice, Diagnosis: diagnosis})
		}
		return found, nil
	})
	return c.scene().Findings(findings, slices.Concat(c.sites.silent, silent))
}
