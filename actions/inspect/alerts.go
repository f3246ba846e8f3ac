package inspect

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Alerts lists those that fire for a workload, a Job or a CronJob. It needs an Alertmanager among the client's options.
func Alerts(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Firing, error) {
	standard, others, err := c.AlertSelectors(ctx, target)
	if err != nil {
		return nil, err
	}
	alerts, err := c.Options.Alertmanager.Alerts(ctx, c.Options.Alertmanager.Place(target.Namespace))
	return alertmanager.Picked(alerts, append(standard, others...)...), err
}
