package inspect

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Nodes lists the nodes, those with faults first, then cordoned ones.
func Nodes(ctx context.Context, c *kube.Client) ([]actions.Node, error) {
	if err := c.Require(actions.IntegrationNodes); err != nil {
		return nil, err
	}
	source := listwatch.From(c.Options.Limiter, c.API.CoreV1().Nodes(), metav1.ListOptions{})
	all, err := listwatch.List(ctx, source, func(node *corev1.Node) actions.Node { return describeNode(c, node) })
	if err != nil {
		return nil, kube.Explain(err, actions.Target{Kind: actions.KindNode})
	}
	nodes.SortWorstFirst(all)
	return all, nil
}

// Node reads a live node. The result's target has a UID.
func Node(ctx context.Context, c *kube.Client, target actions.Target) (actions.Node, error) {
	return kube.Read(c, target, func() (actions.Node, error) {
		node, err := c.GetNode(ctx, target)
		if err != nil {
			return actions.Node{}, err
		}
		return describeNode(c, node), nil
	})
}

// NodeLoad reads the pods on a node. Where it may not list pods across the cluster, it looks in the given namespaces.
func NodeLoad(ctx context.Context, c *kube.Client, target actions.Target, namespaces []string) (actions.NodeLoad, error) {
	return kube.Read(c, target, func() (actions.NodeLoad, error) {
		if err := c.Require(actions.IntegrationNodes); err != nil {
			return actions.NodeLoad{}, err
		}
		pods, searched, err := c.PodsOnNode(ctx, target.Name, namespaces)
		load := actions.NodeLoad{Requested: nodes.Requested(pods), Whole: kube.IsWholeCluster(searched)}
		for _, pod := range podhealth.WorstFirst(pods, time.Now()) {
			load.Pods = append(load.Pods, describePod(c, pod, nil))
		}
		return load, err
	})
}

func describeNode(c *kube.Client, node *corev1.Node) actions.Node {
	return actions.Node{
		Target: c.TargetOf(actions.KindNode, node), Faults: nodes.Faults(node), Remarks: nodes.Remarks(node),
		Cordoned: node.Spec.Unschedulable, Allocatable: node.Status.Allocatable,
	}
}
