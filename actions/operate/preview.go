package operate

import (
	"context"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/resize"
	"github.com/deckhand-bot/deckhand/actions/internal/rollouts"
)

// Preview says how a rollout of the workload would go, in a plan's Effects, Warnings and Rollout. A surge or an unavailable that is not
// nil is tried in place of the workload's own.
func (c *Cluster) Preview(ctx context.Context, target actions.Target, surge, unavailable *intstr.IntOrString) (actions.Plan, error) {
	return rollouts.Preview(ctx, c.client, target, surge, unavailable)
}

// Sizes lists the containers and sidecars that an [actions.Resize] of the target can take, with the resources that their spec asks for.
// For a workload these are its first ready pod's, not its template's.
func (c *Cluster) Sizes(ctx context.Context, target actions.Target) ([]actions.Container, error) {
	return resize.Sizes(ctx, c.client, target)
}
