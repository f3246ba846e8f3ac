package inspect

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Workload reads a live workload. The result's target has a UID.
func Workload(ctx context.Context, c *kube.Client, target actions.Target) (actions.Workload, error) {
	w, err := c.ReadWorkload(ctx, target)
	if err != nil {
		return actions.Workload{}, err
	}
	summary := actions.Workload{
		Target: w.Target, Replicas: w.Replicas, Ready: w.Ready, Updated: w.Updated, Old: max(w.Existing-w.Updated, 0), Paused: w.Paused,
	}
	for _, container := range w.Template.Spec.Containers {
		summary.Images = append(summary.Images, container.Image)
	}
	summary.Principal = c.PrincipalOf(ctx, w.Target, w)
	_, err = c.Locate(ctx, target.Kind)
	summary.Unmanaged = kube.IsUnavailable(err)
	summary.Stage, summary.Offers = w.DescribeStage()
	if scaled, _ := c.ScaledObjectOver(ctx, w.Target); scaled != nil { // If that fails, KEDA's autoscaler leads to it.
		summary.Autoscaler = new(c.ScaledObjectTarget(scaled))
		return summary, nil
	}
	autoscalers, err := c.AutoscalersOver(ctx, w)
	if err != nil && !apierrors.IsForbidden(err) {
		return actions.Workload{}, kube.Explain(err, target)
	}
	if len(autoscalers) > 0 {
		autoscaler := w.Sibling(actions.KindAutoscaler, autoscalers[0])
		summary.Autoscaler = &autoscaler
	}
	return summary, nil
}
