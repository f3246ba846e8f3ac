package actions

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Workload is how a Deployment, a StatefulSet or a DaemonSet stands.
type Workload struct {
	Target Target
	// Replicas is how many pods there should be.
	Replicas, Ready, Updated int32
	// Old pods have an earlier template. With a surge, they can remain when Updated is full.
	Old    int32
	Paused bool
	// Images has one for each container.
	Images []string
	// Autoscaler is nil if none is known to scale it.
	Autoscaler *Target
}

// Workload reads a live workload. The result's target has a UID.
func (c *Cluster) Workload(ctx context.Context, target Target) (Workload, error) {
	w, err := c.readWorkload(ctx, target)
	if err != nil {
		return Workload{}, err
	}
	summary := Workload{
		Target: w.target, Replicas: w.replicas, Ready: w.ready, Updated: w.updated, Old: max(w.existing-w.updated, 0), Paused: w.paused,
	}
	for _, container := range w.template.Spec.Containers {
		summary.Images = append(summary.Images, container.Image)
	}
	autoscalers, err := c.autoscalersOver(ctx, w)
	if err != nil && !apierrors.IsForbidden(err) {
		return Workload{}, explain(err, target)
	}
	if len(autoscalers) > 0 {
		autoscaler := w.sibling(KindAutoscaler, autoscalers[0])
		summary.Autoscaler = &autoscaler
	}
	return summary, nil
}

// readWorkload is getWorkload for the reads that are not part of a plan.
func (c *Cluster) readWorkload(ctx context.Context, target Target) (*workload, error) {
	if err := c.owns(target); err != nil {
		return nil, err
	}
	w, err := c.getWorkload(ctx, target)
	return w, explain(err, target)
}
