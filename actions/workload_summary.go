package actions

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Workload is how a Deployment, a StatefulSet, a DaemonSet, a Rollout or an operator's object stands.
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
	// Principal is what to change in its place: the Rollout that takes its template from it, or an owner that scales.
	Principal *Target
	// Unmanaged is set if Deckhand knows it by its pods alone, and can change nothing of it.
	Unmanaged bool
	// Stage says where a Rollout's update stands, if it has one, and Offers are the ways on from there.
	Stage  string
	Offers []Offer
}

// Workload reads a live workload. The result's target has a UID.
func (c *Cluster) Workload(ctx context.Context, target Target) (Workload, error) {
	w, err := readWorkload(ctx, c, target)
	if err != nil {
		return Workload{}, err
	}
	summary := Workload{
		Target: w.target, Replicas: w.replicas, Ready: w.ready, Updated: w.updated, Old: max(w.existing-w.updated, 0), Paused: w.paused,
	}
	for _, container := range w.template.Spec.Containers {
		summary.Images = append(summary.Images, container.Image)
	}
	summary.Principal = principalOf(ctx, c, w.target, w)
	_, err = c.locate(ctx, target.Kind)
	summary.Unmanaged = isUnavailable(err)
	summary.Stage, summary.Offers = describeStage(w)
	if scaled, _ := scaledObjectOver(ctx, c, w.target); scaled != nil { // If that fails, KEDA's autoscaler leads to it.
		summary.Autoscaler = new(scaledObjectTarget(c, scaled))
		return summary, nil
	}
	autoscalers, err := autoscalersOver(ctx, c, w)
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
func readWorkload(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	if err := c.owns(target); err != nil {
		return nil, err
	}
	w, err := getWorkload(ctx, c, target)
	return w, explain(err, target)
}

// readTemplated is readWorkload for what needs the template, which an owner that is known by its pods does not show.
func readTemplated(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	if _, err := c.locate(ctx, target.Kind); err != nil {
		return nil, explain(err, target)
	}
	if target.Kind.Custom() {
		return nil, &Refusal{
			Reason: Invalid, Cause: "Deckhand knows no revisions of " + target.String() + ".", Next: "Name a workload that it owns.",
		}
	}
	return readWorkload(ctx, c, target)
}
