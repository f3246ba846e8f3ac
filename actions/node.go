package actions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Node is how a node stands.
type Node struct {
	Target Target
	// Faults are its conditions that are not as they should be, the worst first.
	Faults []NodeFault
	// Remarks quote the conditions that add-ons have set, which may be good or bad.
	Remarks  []string
	Cordoned bool
	// Allocatable is what pods may ask of it, their number included.
	Allocatable corev1.ResourceList
}

// NodeFault is one condition of a node.
type NodeFault struct {
	// Name is as kubectl has it, such as "NotReady". Cause is a sentence.
	Name, Cause string
	Since       time.Time
}

// NodeLoad is what runs on a node.
type NodeLoad struct {
	// Pods have not ended. Unwell ones come first. They are of every namespace that could be read, whoever may see them.
	Pods []Pod
	// Requested is the sum of their requests.
	Requested corev1.ResourceList
	// Whole is set if every namespace could be read. Otherwise there may be more.
	Whole bool
}

// Nodes lists the nodes, those with faults first, then cordoned ones.
func (c *Cluster) Nodes(ctx context.Context) ([]Node, error) {
	if err := c.require(IntegrationNodes); err != nil {
		return nil, err
	}
	source := listwatch.From(c.limiter, c.client.CoreV1().Nodes(), metav1.ListOptions{})
	all, err := listwatch.List(ctx, source, func(node *corev1.Node) Node { return describeNode(c, node) })
	if err != nil {
		return nil, explain(err, Target{Kind: KindNode})
	}
	rank := func(node Node) int { return slices.Index([]bool{len(node.Faults) > 0, node.Cordoned, true}, true) }
	slices.SortFunc(all, func(a, b Node) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Target.Name, b.Target.Name)) })
	return all, nil
}

// Node reads a live node. The result's target has a UID.
func (c *Cluster) Node(ctx context.Context, target Target) (Node, error) {
	return read(c, target, func() (Node, error) {
		node, err := getNode(ctx, c, target)
		if err != nil {
			return Node{}, err
		}
		return describeNode(c, node), nil
	})
}

// NodeLoad reads the pods on a node. Where it may not list pods across the cluster, it looks in the given namespaces.
func (c *Cluster) NodeLoad(ctx context.Context, target Target, namespaces []string) (NodeLoad, error) {
	return read(c, target, func() (NodeLoad, error) {
		if err := c.require(IntegrationNodes); err != nil {
			return NodeLoad{}, err
		}
		pods, searched, err := podsOnNode(ctx, c, target.Name, namespaces)
		load := NodeLoad{Requested: nodes.Requested(pods), Whole: isWholeCluster(searched)}
		for _, pod := range podhealth.WorstFirst(pods, time.Now()) {
			load.Pods = append(load.Pods, describePod(c, pod, nil))
		}
		return load, err
	})
}

func describeNode(c *Cluster, node *corev1.Node) Node {
	described := Node{
		Target: targetOf(c, KindNode, node), Remarks: nodes.Remarks(node),
		Cordoned: node.Spec.Unschedulable, Allocatable: node.Status.Allocatable,
	}
	for _, fault := range nodes.Faults(node) {
		described.Faults = append(described.Faults, NodeFault(fault))
	}
	return described
}

func getNode(ctx context.Context, c *Cluster, target Target) (*corev1.Node, error) {
	return getOptional(ctx, c, target, KindNode, c.client.CoreV1().Nodes().Get)
}

// onNode selects the pods on a node that have not ended.
func onNode(node string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.AndSelectors(fields.OneTermEqualSelector("spec.nodeName", node), notEnded()).String()}
}

func isWholeCluster(searched []string) bool { return slices.Contains(searched, metav1.NamespaceAll) }

// podsOnNode lists across the cluster if it may, and else in those of the namespaces where it may. Searched says which it was.
func podsOnNode(ctx context.Context, c *Cluster, node string, namespaces []string) (pods []*corev1.Pod, searched []string, err error) {
	pods, err = c.listPods(ctx, metav1.NamespaceAll, onNode(node))
	if err == nil {
		return pods, []string{metav1.NamespaceAll}, nil
	}
	if !apierrors.IsForbidden(err) || len(namespaces) == 0 {
		return nil, nil, err
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	lists, faults := make([][]*corev1.Pod, len(namespaces)), make([]error, len(namespaces))
	var lookups errgroup.Group
	lookups.SetLimit(parallelLookups)
	for i, namespace := range namespaces {
		lookups.Go(func() error {
			lists[i], faults[i] = c.listPods(ctx, namespace, onNode(node))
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
