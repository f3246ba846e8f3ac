package actions

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

func getScaledObject(ctx context.Context, c *Cluster, target Target) (*keda.ScaledObject, error) {
	object, err := getObject(ctx, c, target)
	if err != nil {
		return nil, explain(err, target)
	}
	return keda.Decode(object)
}

// scaledObjectOver returns the ScaledObject that scales a workload, or nil if none does or Deckhand is not set up to see it.
// It lists them all, since one that is paused has no autoscaler that would lead to it.
func scaledObjectOver(ctx context.Context, c *Cluster, workload Target) (*keda.ScaledObject, error) {
	if !mayRefer(c, KindScaledObject, workload) {
		return nil, nil
	}
	source := listwatch.From(c.limiter, locator(c, KindScaledObject, workload.Namespace), metav1.ListOptions{})
	all, err := listwatch.List(ctx, source, func(object *unstructured.Unstructured) *keda.ScaledObject {
		scaled, _ := keda.Decode(object) // KEDA cannot act on it either.
		return scaled
	})
	if isUnavailable(err) || apierrors.IsForbidden(err) {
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

// scaledObjectOf returns the ScaledObject that a target is, is made of or is scaled by, or nil if Deckhand sees none.
func scaledObjectOf(ctx context.Context, c *Cluster, target Target) (*keda.ScaledObject, error) {
	switch {
	case target.Kind == KindScaledObject:
		return getScaledObject(ctx, c, target)
	case !c.Uses(IntegrationKEDA):
		return nil, nil
	case target.Kind != KindAutoscaler:
		return scaledObjectOver(ctx, c, target)
	}
	live, _, err := getAutoscaler(ctx, c, target)
	if err != nil {
		return nil, err
	}
	ref := metav1.GetControllerOf(live)
	if ref == nil || kindOf(ref.APIVersion, ref.Kind) != KindScaledObject {
		return nil, nil
	}
	return getScaledObject(ctx, c, Target{Namespace: target.Namespace, Kind: KindScaledObject, Name: ref.Name, UID: ref.UID})
}

func scaledObjectTarget(c *Cluster, scaled *keda.ScaledObject) Target {
	return targetOf(c, KindScaledObject, scaled)
}

// describeScaledObject takes the count from the workload, and the load from the autoscaler that KEDA made, as far as they can be read.
// That autoscaler is nil if there is none, or if it is rightly at rest.
func describeScaledObject(ctx context.Context, c *Cluster, scaled *keda.ScaledObject) (Autoscaler, *autoscalingv2.HorizontalPodAutoscaler) {
	described := DescribeAutoscaler(c.name, scaled.AsAutoscaler())
	described.Target.Kind, described.Resting, described.Limited = KindScaledObject, scaled.Resting(), scaled.Limit()
	if w, err := getWorkload(ctx, c, described.Workload); err == nil {
		described.Replicas = w.replicas
	}
	if described.Resting != "" || described.Limited != "" || scaled.Status.HPAName == "" {
		return described, nil
	}
	made, _, err := getAutoscaler(ctx, c, Target{Namespace: scaled.Namespace, Kind: KindAutoscaler, Name: scaled.Status.HPAName})
	if err != nil || hpa.SwitchedOff(made) {
		return described, nil
	}
	described.Load, described.Limited = hpa.Load(made), hpa.Limited(made)
	return described, made
}

// weighScaledObject is [weighAutoscalers] for a workload under KEDA. It reports false for any other.
func weighScaledObject(ctx context.Context, c *Cluster, w *workload, d *Diagnosis) bool {
	scaled, _ := scaledObjectOver(ctx, c, w.target) // It only explains.
	if scaled == nil {
		return false
	}
	described, made := describeScaledObject(ctx, c, scaled)
	finding := func(state string) string {
		return fmt.Sprintf("ScaledObject “%s” is %s.", scaled.Name, strings.TrimSuffix(state, "."))
	}
	atMaximum := made != nil && hpa.AtMaximum(made)
	switch {
	case described.Resting != "":
		d.Evidence = append(d.Evidence, finding(described.Resting))
	case d.Healthy && (atMaximum || scaled.Limit() != ""):
		*d = Diagnosis{Cause: finding(described.Limited)}
	case described.Limited != "":
		d.Evidence = append(d.Evidence, finding(described.Limited))
	}
	if atMaximum {
		d.Evidence = append(d.Evidence, phrase.WithDetail("Load", strings.Join(described.Load, ", ")))
		d.Offers = append(d.Offers, editBoundsOffer(described.Target))
	}
	return true
}
