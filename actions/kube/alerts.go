package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/deckhand-bot/deckhand/actions"
)

// AlertSelectors returns the ways in which an alert can name the workload, as [alertmanager.Client.Selectors] does. It needs an
// Alertmanager among the options.
func (c *Client) AlertSelectors(ctx context.Context, workload actions.Target) (standard, others []actions.Selector, err error) {
	var names []string
	if workload.Kind.Can(actions.Scalable) {
		autoscalers, err := c.AutoscalersOver(ctx, &Workload{Target: workload})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, nil, err
		}
		for _, each := range autoscalers {
			names = append(names, each.Name)
		}
	}
	standard, others = c.Options.Alertmanager.Selectors(workload, names)
	return standard, others, nil
}
