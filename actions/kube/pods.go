package kube

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// ListPods lists the selected pods, a page at a time. They are trimmed by package podtrim, and must not be changed.
func (c *Client) ListPods(ctx context.Context, namespace string, selection metav1.ListOptions) ([]*corev1.Pod, error) {
	return listwatch.List(ctx, listwatch.From(c.Options.Limiter, c.API.CoreV1().Pods(namespace), selection), podtrim.New())
}

// GetPod reads the pod, and refuses a namesake of a target that has a UID.
func (c *Client) GetPod(ctx context.Context, target actions.Target) (*corev1.Pod, error) {
	if target.Kind != actions.KindPod {
		return nil, &actions.Refusal{Reason: actions.Invalid, Cause: target.String() + " is not a pod.", Next: "Name one of its pods."}
	}
	pod, err := c.API.CoreV1().Pods(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if target.UID != "" && target.UID != pod.UID {
		return nil, RefuseNamesake(target)
	}
	return pod, nil
}

// NotEnded selects the pods that still take up room.
func NotEnded() fields.Selector {
	return fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)),
	)
}

// ResizableContainers lists the containers and sidecars that run for the pod's life, with the resources in its spec.
func ResizableContainers(pod *corev1.Pod) []actions.Container {
	var containers []actions.Container
	for i, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if !podspec.RunsOnce(pod, container.Name) {
			containers = append(containers, actions.Container{
				Name: container.Name, Sidecar: i >= len(pod.Spec.Containers), Resources: container.Resources,
			})
		}
	}
	return containers
}

// GetNode reads a node, and refuses a namesake.
func (c *Client) GetNode(ctx context.Context, target actions.Target) (*corev1.Node, error) {
	return getOptional(ctx, c, target, actions.KindNode, c.API.CoreV1().Nodes().Get)
}

// OnNode selects the pods on a node that have not ended.
func OnNode(node string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.AndSelectors(fields.OneTermEqualSelector("spec.nodeName", node), NotEnded()).String()}
}

// IsWholeCluster reports whether [Client.PodsOnNode] could search every namespace.
func IsWholeCluster(searched []string) bool { return slices.Contains(searched, metav1.NamespaceAll) }

// PodsOnNode lists the pods on a node that have not ended: across the cluster if RBAC allows that, and else in those of the namespaces
// where it does. Searched has the namespaces that were listed: see [IsWholeCluster].
func (c *Client) PodsOnNode(ctx context.Context, node string, namespaces []string) (pods []*corev1.Pod, searched []string, err error) {
	pods, err = c.ListPods(ctx, metav1.NamespaceAll, OnNode(node))
	if err == nil {
		return pods, []string{metav1.NamespaceAll}, nil
	}
	if !apierrors.IsForbidden(err) || len(namespaces) == 0 {
		return nil, nil, err
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	lists, faults := make([][]*corev1.Pod, len(namespaces)), make([]error, len(namespaces))
	var lookups errgroup.Group
	lookups.SetLimit(ParallelLookups)
	for i, namespace := range namespaces {
		lookups.Go(func() error {
			lists[i], faults[i] = c.ListPods(ctx, namespace, OnNode(node))
			if apierrors.IsForbidden(faults[i]) {
				return nil
			}
			return faults[i]
		})
	}
	if err := lookups.Wait(); err != nil {
		return nil, nil, err
	}
	for i, list := range lists {
		if faults[i] == nil {
			pods, searched = append(pods, list...), append(searched, namespaces[i])
		}
	}
	return pods, searched, nil
}

// RunsSelf reports whether Deckhand's own pod is one of the workload's.
func (c *Client) RunsSelf(ctx context.Context, w *Workload) (bool, error) {
	self := c.Options.OwnPod
	if self.Name == "" || self.Namespace != w.Target.Namespace {
		return false, nil
	}
	pods, err := c.PodsOf(ctx, w)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == self.Name }), err
}

// RefuseOwnEnd refuses to leave the workload without pods if Deckhand runs in one of them, since nobody could then undo that through it.
func (c *Client) RefuseOwnEnd(ctx context.Context, w *Workload) error {
	if itself, err := c.RunsSelf(ctx, w); !itself {
		return err
	}
	return &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  w.Target.String() + " is Deckhand itself. With no pod left, nobody could bring it back from here, and no timer would run.",
		Next:   "To stop it, use kubectl or Helm.",
	}
}
