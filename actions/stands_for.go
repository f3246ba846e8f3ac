package actions

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Some workloads are not the thing to change: a Deployment that only lends its template to a Rollout, and a StatefulSet that an
// operator makes of an object with a count of its own. This file points from them to what is.

// principalOf returns the Rollout that takes its template from the workload, or else its controller if that scales, or nil.
// It only sharpens what is said, so it gives up quietly.
func principalOf(ctx context.Context, c *Cluster, target Target, object metav1.Object) *Target {
	ctx, cancel := context.WithTimeout(ctx, ownerReadTimeout)
	defer cancel()
	if rollout := rolloutOver(ctx, c, target); rollout != nil {
		return rollout
	}
	ref := metav1.GetControllerOf(object)
	if ref == nil {
		return nil
	}
	owner := Target{Cluster: c.name, Namespace: target.Namespace, Kind: kindOf(ref.APIVersion, ref.Kind), Name: ref.Name, UID: ref.UID}
	if _, err := c.locateListed(ctx, owner.Kind); err != nil {
		return nil
	}
	return &owner
}

// rolloutOver returns the Rollout whose workloadRef names the target, or nil.
func rolloutOver(ctx context.Context, c *Cluster, target Target) *Target {
	if target.Kind != KindDeployment || !mayRefer(c, KindRollout, target) {
		return nil
	}
	source := listwatch.From(c.limiter, locator(c, KindRollout, target.Namespace), metav1.ListOptions{})
	found, _ := listwatch.List(ctx, source, func(object *unstructured.Unstructured) *Target {
		rollout, err := argo.Decode(object)
		if err != nil || rollout.Spec.WorkloadRef == nil {
			return nil
		}
		if ref := rollout.Spec.WorkloadRef; !refersTo(ref.APIVersion, ref.Kind, ref.Name, target) {
			return nil
		}
		return &viewOfRollout(c, rollout).target
	})
	for _, rollout := range found {
		if rollout != nil {
			return rollout
		}
	}
	return nil
}

// warnOfUnreadRollout is for where Deckhand may not read Rollouts. It returns a warning if one has pods that the target selects, as it has
// if it takes its template from the target.
func warnOfUnreadRollout(ctx context.Context, c *Cluster, target Target) string {
	unreferenced := c.options.Unreferenced
	if target.Kind != KindDeployment || c.Uses(IntegrationRollouts) || unreferenced == nil || unreferenced(target, KindRollout) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, ownerReadTimeout)
	defer cancel()
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return ""
	}
	selector, err := labels.Parse(w.selector)
	if err != nil {
		return ""
	}
	source := listwatch.From(c.limiter, c.client.AppsV1().ReplicaSets(target.Namespace), metav1.ListOptions{LabelSelector: argo.HashLabel})
	controllers, _ := listwatch.List(ctx, source, func(set *appsv1.ReplicaSet) *metav1.OwnerReference { // It only sharpens what is said.
		if !selector.Matches(labels.Set(set.Spec.Template.Labels)) {
			return nil
		}
		return metav1.GetControllerOf(set)
	})
	for _, ref := range controllers {
		if ref != nil && kindOf(ref.APIVersion, ref.Kind) == KindRollout {
			return fmt.Sprintf("Rollout “%s” runs pods with this Deployment’s labels, and likely takes its template from it. "+
				"Deckhand is not set up to read Rollouts here, so it cannot tell.", ref.Name)
		}
	}
	return ""
}

// orItsRollout returns the Rollout that the target lends its template to, or else the target.
func orItsRollout(ctx context.Context, c *Cluster, target Target) Target {
	if rollout := rolloutOver(ctx, c, target); rollout != nil {
		return *rollout
	}
	return target
}

// pointToPrincipal says so if the plan's target stands for something else, and offers the same change of that.
func pointToPrincipal(ctx context.Context, c *Cluster, plan *Plan, object metav1.Object) {
	if warning := warnOfUnreadRollout(ctx, c, plan.Change.Target); warning != "" {
		plan.Warnings, plan.Confirm = append(plan.Warnings, warning+" A change here would bypass the Rollout’s steps, or start them."), true
	}
	principal := principalOf(ctx, c, plan.Change.Target, object)
	if principal == nil {
		return
	}
	var same Action
	consequence := "This does not reach them."
	switch action := plan.Change.Action.(type) {
	case Scale:
		same = Scale{To: action.To}
	case Pause:
		same = action
	case Restart:
		same, consequence = Restart{}, "A restart here changes the template, and so starts an update through all of the Rollout’s steps."
	case Delete:
		consequence = "It cannot work without it."
	default:
		consequence = "A change here starts an update through the Rollout’s steps."
	}
	if principal.Kind.Custom() {
		// An operator's count may be of something else, such as shards.
		scale, isScale := plan.Change.Action.(Scale)
		own, err := getScale(ctx, c, *principal)
		if !isScale || err != nil || own.Spec.Replicas != *scale.From {
			return
		}
		same = Scale{From: scale.From, To: scale.To}
		plan.Effects = append(plan.Effects, fmt.Sprintf("The count that lasts is that of %s “%s”.", principal.Kind.Noun(), principal.Name))
	} else {
		plan.Warnings, plan.Confirm = append(plan.Warnings, lendsTemplate(*principal)+" "+consequence), true
	}
	if same != nil {
		plan.Instead = append(plan.Instead, Offer{Label: plan.Verb + " the " + principal.Kind.Noun(), Change: Change{*principal, same}})
	}
}

func lendsTemplate(rollout Target) string {
	return fmt.Sprintf("Rollout “%s” takes its template from this Deployment, and runs pods of its own.", rollout.Name)
}
