package why

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/placement"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// explainPending says what a pod that fits no node asks for, and which of its claims is not bound. Of any other pod it says nothing.
func explainPending(ctx context.Context, c *kube.Client, pod *corev1.Pod) []string {
	if podhealth.Condition(pod, corev1.PodScheduled).Reason != corev1.PodReasonUnschedulable || pod.DeletionTimestamp != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	whole, err := c.GetPod(ctx, c.TargetOf(actions.KindPod, pod)) // A trimmed pod lacks its constraints.
	if err != nil {
		return []string{notChecked("what the pod asks for", err)}
	}
	return append(placement.Explain(whole, placeableNodes(ctx, c)), unboundClaims(ctx, c, whole)...)
}

// placeableNodes returns the labels, taints and sizes of all nodes, or nil where Deckhand does not read nodes.
func placeableNodes(ctx context.Context, c *kube.Client) []corev1.Node {
	if !c.Uses(actions.IntegrationNodes) {
		return nil
	}
	source := listwatch.From(c.Options.Limiter, c.API.CoreV1().Nodes(), metav1.ListOptions{})
	nodes, err := listwatch.List(ctx, source, func(node *corev1.Node) corev1.Node {
		return corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels},
			Spec:       corev1.NodeSpec{Taints: node.Spec.Taints}, Status: corev1.NodeStatus{Allocatable: node.Status.Allocatable},
		}
	})
	if err != nil {
		return nil // The scheduler's own words stand without them.
	}
	return nodes
}

// unboundClaims explains the first of the pod's claims that it cannot mount.
func unboundClaims(ctx context.Context, c *kube.Client, pod *corev1.Pod) []string {
	names := podspec.Claims(pod)
	if len(names) == 0 {
		return nil
	}
	all, err := c.ListClaims(ctx, pod.Namespace)
	if err != nil {
		return []string{notChecked("its claims", err)}
	}
	for _, name := range names {
		i := slices.IndexFunc(all, func(claim corev1.PersistentVolumeClaim) bool { return claim.Name == name })
		if i < 0 {
			return []string{fmt.Sprintf("Claim “%s” does not exist.", name)}
		}
		if claim := &all[i]; claim.Status.Phase != corev1.ClaimBound || claim.DeletionTimestamp != nil {
			_, cause := examineUnbound(ctx, c, claim)
			return []string{cause}
		}
	}
	return nil
}
