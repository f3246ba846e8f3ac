package kube

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// ListWorkloads lists a namespace's Deployments, StatefulSets and DaemonSets, and its Rollouts where Deckhand reads those.
func (c *Client) ListWorkloads(ctx context.Context, namespace string, selection metav1.ListOptions) ([]*Workload, error) {
	apps, limiter := c.API.AppsV1(), c.Options.Limiter
	sources := []listwatch.Source{
		listwatch.From(limiter, apps.Deployments(namespace), selection), listwatch.From(limiter, apps.StatefulSets(namespace), selection),
		listwatch.From(limiter, apps.DaemonSets(namespace), selection),
	}
	if _, err := c.Locate(ctx, actions.KindRollout); err == nil {
		sources = append(sources, listwatch.From(limiter, c.Locator(actions.KindRollout, namespace), selection))
	}
	var workloads []*Workload
	for _, source := range sources {
		listed, err := listwatch.List(ctx, source, func(object Object) *Workload { return c.ViewOf(object) })
		if err != nil {
			return nil, err
		}
		for _, w := range listed {
			if w != nil {
				workloads = append(workloads, w)
			}
		}
	}
	return workloads, nil
}

// ControllerByName returns what runs a pod, going by names alone: a ReplicaSet is named after its workload and the hash in its pods'
// label. It reports false for a pod that has no controller.
func (c *Client) ControllerByName(pod *corev1.Pod) (actions.Target, bool) {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return actions.Target{}, false
	}
	target := actions.Target{Cluster: c.Name, Namespace: pod.Namespace, Kind: actions.KindOf(owner.APIVersion, owner.Kind), Name: owner.Name}
	if owner.Kind == "ReplicaSet" {
		target.Kind, target.Name = actions.KindDeployment, strings.TrimSuffix(owner.Name, "-"+RevisionLabel(pod))
		if pod.Labels[argo.HashLabel] != "" {
			target.Kind = actions.KindRollout
		}
	}
	return target, true
}
