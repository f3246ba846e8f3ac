package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// ListWorkloads lists a namespace's Deployments, StatefulSets and DaemonSets, and its Rollouts where Deckhand reads those.
func (c *Client) ListWorkloads(ctx context.Context, namespace string, selection metav1.ListOptions) ([]*Workload, error) {
	apps, limiter := c.API.AppsV1(), c.Options.Limiter
	sources := []listwatch.Source{
		listwatch.From(limiter, apps.Deployments(namespace), selection), listwatch.From(limiter, apps.StatefulSets(namespace), selection),
		listwatch.From(limiter, apps.DaemonSets(namespace), selection),
	}
	if _, err := c.Locate(ctx, actions.KindRollout); err == nil {
		sources = append(sources, listwatch.From(limiter, c.Locator(actions.KindRollout, namespace), selection))
	}
	var workloads []*Workload
	for _, source := range sources {
		listed, err := listwatch.List(ctx, source, func(object Object) *Workload { return c.ViewOf(object) })
		if err != nil {
			return nil, err
		}
		for _, w := range listed {
			if w != nil {
				workloads = append(workloads, w)
			}
		}
	}
	return workloads, nil
}
