package kube

import (
	"cmp"
	"context"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// DescribeAutoscaler sums up an autoscaler of the named cluster. The result shares no memory with it
// but strings.
func DescribeAutoscaler(cluster string, live *autoscalingv2.HorizontalPodAutoscaler) actions.Autoscaler {
	ref := live.Spec.ScaleTargetRef
	kind := actions.KindOf(ref.APIVersion, ref.Kind)
	described := actions.Autoscaler{
		Target:   actions.Target{Cluster: cluster, Namespace: live.Namespace, Kind: actions.KindAutoscaler, Name: live.Name, UID: live.UID},
		Workload: actions.Target{Cluster: cluster, Namespace: live.Namespace, Kind: kind, Name: ref.Name},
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

// GetAutoscaler reads the live autoscaler that the target is or has, and returns it as a pinned target.
func (c *Client) GetAutoscaler(ctx context.Context, target actions.Target) (*autoscalingv2.HorizontalPodAutoscaler, actions.Target, error) {
	if target.Kind != actions.KindAutoscaler {
		var err error
		if target, err = c.soleAutoscaler(ctx, target); err != nil {
			return nil, target, err
		}
	}
	live, err := c.API.AutoscalingV2().HorizontalPodAutoscalers(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, target, Explain(err, target)
	}
	if target.UID != "" && target.UID != live.UID {
		return nil, target, RefuseNamesake(target)
	}
	target.Cluster, target.UID = c.Name, live.UID
	return live, target, nil
}

func (c *Client) soleAutoscaler(ctx context.Context, target actions.Target) (actions.Target, error) {
	w, err := c.GetWorkload(ctx, target)
	if err != nil {
		return target, err
	}
	found, err := c.AutoscalersOver(ctx, w)
	if err != nil {
		return target, err
	}
	if len(found) == 0 {
		return target, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  target.String() + " has no autoscaler.",
			Next:   "Name an autoscaler, or a workload that has one.",
		}
	}
	var names []string
	var offers []actions.Offer
	for _, live := range found {
		names = append(names, "“"+live.Name+"”")
		offer := actions.EditBoundsOffer(w.Sibling(actions.KindAutoscaler, live))
		offer.Label = "Edit " + phrase.Shorten(live.Name, 40)
		offers = append(offers, offer)
	}
	if len(found) == 1 {
		return offers[0].Change.Target, nil
	}
	return target, &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  target.String() + " has several autoscalers: " + strings.Join(names, ", ") + ".",
		Next:   "Name the one that you mean. Kubernetes lets none of them scale until only one is left.",
		Offers: offers,
	}
}

// AutoscalersOver returns, by name, the autoscalers that scale the workload.
func (c *Client) AutoscalersOver(ctx context.Context, w *Workload) ([]*autoscalingv2.HorizontalPodAutoscaler, error) {
	var all, matching []*autoscalingv2.HorizontalPodAutoscaler
	cached := false
	if c.Options.Autoscalers != nil {
		all, cached = c.Options.Autoscalers(w.Target.Namespace)
	}
	if !cached {
		list, err := c.API.AutoscalingV2().HorizontalPodAutoscalers(w.Target.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		all = nil
		for i := range list.Items {
			all = append(all, &list.Items[i])
		}
	}
	for _, hpa := range all {
		if ref := hpa.Spec.ScaleTargetRef; refersTo(ref.APIVersion, ref.Kind, ref.Name, w.Target) {
			matching = append(matching, hpa)
		}
	}
	slices.SortFunc(matching, func(a, b *autoscalingv2.HorizontalPodAutoscaler) int { return cmp.Compare(a.Name, b.Name) })
	return matching, nil
}
