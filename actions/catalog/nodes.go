package catalog

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

func (c *Catalog) watchNodes(client kubernetes.Interface, limiter *listwatch.Limiter) {
	if c.options.IsOn(actions.IntegrationNodes) {
		source := listwatch.From(limiter, client.CoreV1().Nodes(), metav1.ListOptions{})
		addFeed(c, metav1.NamespaceNone, actions.KindNode, source, nodeRecord).optional = true
	}
}

func nodeRecord(node *corev1.Node) record {
	r := record{paused: node.Spec.Unschedulable}
	r.setStatus(health.OfNode(node), true)
	return r
}
