package kube

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Some workloads are not the thing to change: a Deployment that only lends its template to a Rollout, and a StatefulSet that an
// operator makes of an object with a count of its own. This file points from them to what is.

// PrincipalOf returns what to change in place of a workload: the Rollout that takes its template from it, or else its controller if that
// scales. It returns nil if there is none, or if that cannot be found out.
func (c *Client) PrincipalOf(ctx context.Context, target actions.Target, object metav1.Object) *actions.Target {
	ctx, cancel := context.WithTimeout(ctx, AdviceTimeout)
	defer cancel()
	if rollout := c.RolloutOver(ctx, target); rollout != nil {
		return rollout
	}
	ref := metav1.GetControllerOf(object)
	if ref == nil {
		return nil
	}
	parent := actions.Target{
		Cluster: c.Name, Namespace: target.Namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name, UID: ref.UID,
	}
	if _, err := c.locateListed(ctx, parent.Kind); err != nil {
		return nil
	}
	return &parent
}

// RolloutOver returns the Rollout whose workloadRef names the target, or nil.
func (c *Client) RolloutOver(ctx context.Context, target actions.Target) *actions.Target {
	if target.Kind != actions.KindDeployment || !c.mayRefer(actions.KindRollout, target) {
		return nil
	}
	source := listwatch.From(c.Options.Limiter, c.Locator(actions.KindRollout, target.Namespace), metav1.ListOptions{})
	found, _ := listwatch.List(ctx, source, func(object *unstructured.Unstructured) *actions.Target {
		rollout, err := argo.Decode(object)
		if err != nil || rollout.Spec.WorkloadRef == nil {
			return nil
		}
		if ref := rollout.Spec.WorkloadRef; !refersTo(ref.APIVersion, ref.Kind, ref.Name, target) {
			return nil
		}
		return &c.viewOfRollout(rollout).Target
	})
	for _, rollout := range found {
		if rollout != nil {
			return rollout
		}
	}
	return nil
}

// WarnOfUnreadRollout returns a warning if Deckhand may not read Rollouts, and one of them has pods that the target selects. That Rollout
// most likely takes its template from the target.
func (c *Client) WarnOfUnreadRollout(ctx context.Context, target actions.Target) string {
	unreferenced := c.Options.Unreferenced
	if target.Kind != actions.KindDeployment || c.Uses(actions.IntegrationRollouts) || unreferenced == nil ||
		unreferenced(target, actions.KindRollout) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, AdviceTimeout)
	defer cancel()
	w, err := c.GetWorkload(ctx, target)
	if err != nil {
		return ""
	}
	selector, err := labels.Parse(w.Selector)
	if err != nil {
		return ""
	}
	source := listwatch.From(c.Options.Limiter, c.API.AppsV1().ReplicaSets(target.Namespace),
		metav1.ListOptions{LabelSelector: argo.HashLabel})
	controllers, _ := listwatch.List(ctx, source, func(set *appsv1.ReplicaSet) *metav1.OwnerReference { // It only sharpens what is said.
		if !selector.Matches(labels.Set(set.Spec.Template.Labels)) {
			return nil
		}
		return metav1.GetControllerOf(set)
	})
	for _, ref := range controllers {
		if ref != nil && actions.KindOf(ref.APIVersion, ref.Kind) == actions.KindRollout {
			return fmt.Sprintf("Rollout “%s” runs pods with this Deployment’s labels, and likely takes its template from it. "+
				"Deckhand is not set up to read Rollouts here, so it cannot tell.", ref.Name)
		}
	}
	return ""
}

// OrItsRollout returns the Rollout that the target lends its template to, or else the target.
func (c *Client) OrItsRollout(ctx context.Context, target actions.Target) actions.Target {
	if rollout := c.RolloutOver(ctx, target); rollout != nil {
		return *rollout
	}
	return target
}

// LendsTemplate is the sentence about a Deployment whose template the Rollout uses.
func LendsTemplate(rollout actions.Target) string {
	return fmt.Sprintf("Rollout “%s” takes its template from this Deployment, and runs pods of its own.", rollout.Name)
}
