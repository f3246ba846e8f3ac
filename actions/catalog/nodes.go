package catalog

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

func (c *Catalog) watchNodes(client kubernetes.Interface, limiter *listwatch.Limiter) {
	if c.options.IsOn(actions.IntegrationNodes) {
		source := listwatch.From(limiter, client.CoreV1().Nodes(), metav1.ListOptions{})
		addFeed(c, metav1.NamespaceNone, actions.KindNode, source, nodeRecord).optional = true
	}
}

// Nodes lists the nodes with their faults, and no more. It reports false unless they are under watch right now.
func (c *Catalog) Nodes() ([]actions.Node, bool) {
	live := c.liveFeed(actions.KindNode, metav1.NamespaceNone)
	if live == nil || c.options.IsAway() {
		return nil, false
	}
	var all []actions.Node
	for r := range live.cache.All() {
		all = append(all, actions.Node{Target: c.targetOf(r), Cordoned: r.paused, Faults: ptr.Deref(r.faults, nil)})
	}
	nodes.SortWorstFirst(all)
	return all, true
}

func nodeRecord(node *corev1.Node) record {
	r := record{paused: node.Spec.Unschedulable}
	if faults := nodes.Faults(node); len(faults) > 0 {
		r.faults = &faults
	}
	r.setStatus(health.OfNode(node), true)
	return r
}
