package inspect

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Autoscaler reads an autoscaler, given itself or its workload.
func Autoscaler(ctx context.Context, c *kube.Client, target actions.Target) (actions.Autoscaler, error) {
	return kube.Read(c, target, func() (actions.Autoscaler, error) {
		scaled, err := c.ScaledObjectOf(ctx, target)
		if err != nil {
			return actions.Autoscaler{}, err
		}
		if scaled != nil {
			described, _ := c.DescribeScaledObject(ctx, scaled)
			return described, nil
		}
		live, _, err := c.GetAutoscaler(ctx, target)
		if err != nil {
			return actions.Autoscaler{}, err
		}
		return kube.DescribeAutoscaler(c.Name, live), nil
	})
}
