package kube

import (
	"context"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// GetScaledObject reads a ScaledObject, and refuses a namesake.
func (c *Client) GetScaledObject(ctx context.Context, target actions.Target) (*keda.ScaledObject, error) {
	object, err := c.GetObject(ctx, target)
	if err != nil {
		return nil, Explain(err, target)
	}
	return keda.Decode(object)
}

// ScaledObjectOver returns the ScaledObject that scales a workload, or nil if none does or Deckhand is not set up to see it.
// It lists them all, since one that is paused has no autoscaler that would lead to it.
func (c *Client) ScaledObjectOver(ctx context.Context, workload actions.Target) (*keda.ScaledObject, error) {
	if !c.mayRefer(actions.KindScaledObject, workload) {
		return nil, nil
	}
	source := listwatch.From(c.Options.Limiter, c.Locator(actions.KindScaledObject, workload.Namespace), metav1.ListOptions{})
	all, err := listwatch.List(ctx, source, func(object *unstructured.Unstructured) *keda.ScaledObject {
		scaled, _ := keda.Decode(object) // KEDA cannot act on it either.
		return scaled
	})
	if IsUnavailable(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	for _, scaled := range all {
		if scaled == nil {
			continue
		}
		if ref := scaled.Spec.ScaleTargetRef; refersTo(ref.APIVersion, ref.Kind, ref.Name, workload) {
			return scaled, nil
		}
	}
	return nil, err
}

// ScaledObjectOf returns the ScaledObject that a target is, is made of or is scaled by, or nil if Deckhand sees none.
func (c *Client) ScaledObjectOf(ctx context.Context, target actions.Target) (*keda.ScaledObject, error) {
	switch {
	case target.Kind == actions.KindScaledObject:
		return c.GetScaledObject(ctx, target)
	case !c.Uses(actions.IntegrationKEDA):
		return nil, nil
	case target.Kind != actions.KindAutoscaler:
		return c.ScaledObjectOver(ctx, target)
	}
	live, _, err := c.GetAutoscaler(ctx, target)
	if err != nil {
		return nil, err
	}
	ref := metav1.GetControllerOf(live)
	if ref == nil || actions.KindOf(ref.APIVersion, ref.Kind) != actions.KindScaledObject {
		return nil, nil
	}
	return c.GetScaledObject(ctx, actions.Target{Namespace: target.Namespace, Kind: actions.KindScaledObject, Name: ref.Name, UID: ref.UID})
}

// ScaledObjectTarget pins a ScaledObject of this cluster.
func (c *Client) ScaledObjectTarget(scaled *keda.ScaledObject) actions.Target {
	return c.TargetOf(actions.KindScaledObject, scaled)
}

// DescribeScaledObject sums up a ScaledObject. It takes the count from the workload, and the load from the autoscaler that KEDA made, as
// far as they can be read. It returns that autoscaler too, or nil if there is none or the ScaledObject is idle or paused.
func (c *Client) DescribeScaledObject(
	ctx context.Context, scaled *keda.ScaledObject,
) (actions.Autoscaler, *autoscalingv2.HorizontalPodAutoscaler) {
	described := DescribeAutoscaler(c.Name, scaled.AsAutoscaler())
	described.Target.Kind, described.Resting, described.Limited = actions.KindScaledObject, scaled.Resting(), scaled.Limit()
	if w, err := c.GetWorkload(ctx, described.Workload); err == nil {
		described.Replicas = w.Replicas
	}
	if described.Resting != "" || described.Limited != "" || scaled.Status.HPAName == "" {
		return described, nil
	}
	made, _, err := c.GetAutoscaler(ctx, actions.Target{
		Namespace: scaled.Namespace, Kind: actions.KindAutoscaler, Name: scaled.Status.HPAName,
	})
	if err != nil || hpa.SwitchedOff(made) {
		return described, nil
	}
	described.Load, described.Limited = hpa.Load(made), hpa.Limited(made)
	return described, made
}

// GetBounded reads a pinned autoscaler. A ScaledObject is returned in the shape of one, with its own bounds.
func (c *Client) GetBounded(ctx context.Context, target actions.Target) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	if target.Kind != actions.KindScaledObject {
		live, _, err := c.GetAutoscaler(ctx, target)
		return live, err
	}
	scaled, err := c.GetScaledObject(ctx, target)
	if err != nil {
		return nil, err
	}
	return scaled.AsAutoscaler(), nil
}

// ScaledObjectIn returns the ScaledObject that the object is, or nil.
func ScaledObjectIn(object Object) *keda.ScaledObject {
	custom, ok := object.(*unstructured.Unstructured)
	if !ok || actions.KindOf(custom.GetAPIVersion(), custom.GetKind()) != actions.KindScaledObject {
		return nil
	}
	scaled, _ := keda.Decode(custom) // The definition of the kind lets nothing through that cannot be read.
	return scaled
}

// SpecKey turns the name of a field of an autoscaler's spec into that which it has on the kind.
func SpecKey(kind actions.Kind, key string) string {
	if kind == actions.KindScaledObject {
		return keda.SpecKey(key)
	}
	return key
}
