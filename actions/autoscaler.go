package actions

import (
	"context"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Autoscaler is how a HorizontalPodAutoscaler or a ScaledObject stands.
type Autoscaler struct {
	// Workload is what it scales, without a UID. The kind of a custom resource ends in its group.
	Target, Workload   Target
	Min, Max, Replicas int32
	// CPU is the target utilisation in percent, if it has one.
	CPU *int32
	// Load has each metric against its target, as in "CPU at 140% (target 60%)".
	Load []string
	// Limited says why it cannot follow the load, as in "at its maximum of 6". It is empty if it can.
	Limited string
	// Resting says why a ScaledObject is not following the load, where that is no fault: "idle", "paused at 0".
	Resting string
}

// Autoscaler reads an autoscaler, given itself or its workload.
func (c *Cluster) Autoscaler(ctx context.Context, target Target) (Autoscaler, error) {
	return read(c, target, func() (Autoscaler, error) {
		scaled, err := scaledObjectOf(ctx, c, target)
		if err != nil {
			return Autoscaler{}, err
		}
		if scaled != nil {
			described, _ := describeScaledObject(ctx, c, scaled)
			return described, nil
		}
		live, _, err := getAutoscaler(ctx, c, target)
		if err != nil {
			return Autoscaler{}, err
		}
		return DescribeAutoscaler(c.name, live), nil
	})
}

// read gives a look at the cluster the same checks and refusals as a change.
func read[T any](c *Cluster, target Target, look func() (T, error)) (result T, err error) {
	if err = c.owns(target); err == nil {
		result, err = look()
	}
	return result, explain(err, target)
}

// DescribeAutoscaler sums up an autoscaler of the named cluster. The result shares no memory with it
// but strings.
func DescribeAutoscaler(cluster string, live *autoscalingv2.HorizontalPodAutoscaler) Autoscaler {
	ref := live.Spec.ScaleTargetRef
	kind := kindOf(ref.APIVersion, ref.Kind)
	described := Autoscaler{
		Target:   Target{Cluster: cluster, Namespace: live.Namespace, Kind: KindAutoscaler, Name: live.Name, UID: live.UID},
		Workload: Target{Cluster: cluster, Namespace: live.Namespace, Kind: kind, Name: ref.Name},
		Min:      ptr.Deref(live.Spec.MinReplicas, 1),
		Max:      live.Spec.MaxReplicas,
		Replicas: live.Status.CurrentReplicas,
		Load:     hpa.Load(live),
		Limited:  hpa.Limited(live),
	}
	if i := hpa.CPUIndex(live.Spec.Metrics); i >= 0 {
		described.CPU = ptr.To(*live.Spec.Metrics[i].Resource.Target.AverageUtilization)
	}
	return described
}

// getAutoscaler reads the live autoscaler that the target is or has, and returns it as a pinned target.
func getAutoscaler(ctx context.Context, c *Cluster, target Target) (*autoscalingv2.HorizontalPodAutoscaler, Target, error) {
	if target.Kind != KindAutoscaler {
		var err error
		if target, err = soleAutoscaler(ctx, c, target); err != nil {
			return nil, target, err
		}
	}
	live, err := c.client.AutoscalingV2().HorizontalPodAutoscalers(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, target, explain(err, target)
	}
	if target.UID != "" && target.UID != live.UID {
		return nil, target, namesake(target)
	}
	target.Cluster, target.UID = c.name, live.UID
	return live, target, nil
}

func soleAutoscaler(ctx context.Context, c *Cluster, target Target) (Target, error) {
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return target, err
	}
	found, err := autoscalersOver(ctx, c, w)
	if err != nil {
		return target, err
	}
	if len(found) == 0 {
		return target, &Refusal{
			Reason: Invalid,
			Cause:  target.String() + " has no autoscaler.",
			Next:   "Name an autoscaler, or a workload that has one.",
		}
	}
	var names []string
	var offers []Offer
	for _, live := range found {
		names = append(names, "“"+live.Name+"”")
		offer := editBoundsOffer(w.sibling(KindAutoscaler, live))
		offer.Label = "Edit " + phrase.Shorten(live.Name, 40)
		offers = append(offers, offer)
	}
	if len(found) == 1 {
		return offers[0].Change.Target, nil
	}
	return target, &Refusal{
		Reason: Invalid,
		Cause:  target.String() + " has several autoscalers: " + strings.Join(names, ", ") + ".",
		Next:   "Name the one that you mean. Kubernetes lets none of them scale until only one is left.",
		Offers: offers,
	}
}
