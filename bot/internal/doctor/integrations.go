package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// checkIntegrations fails one that is on by name and lacks its rights. One that is on by default does without, and says what it cannot see.
func (c *clusterCheck) checkIntegrations(
	ctx context.Context, client kubernetes.Interface, own []string, needs map[actions.Integration][]rbacNeed,
) {
	options := c.cluster.Options
	cluster := kube.New(c.cluster.Name, client, options)
	for _, integration := range options.AllIntegrations() {
		if len(needs[integration]) == 0 {
			continue
		}
		if served, err := cluster.Serves(ctx, integration); err == nil && !served {
			c.pass("Integration "+string(integration), "not installed in this cluster")
			continue
		}
		for _, namespace := range c.namespacesOf(integration, own) {
			subject := fmt.Sprintf("Integration %s in %s", integration, cmp.Or(namespace, "the cluster"))
			missing, err := lacking(ctx, client, namespace, needs[integration])
			denied := "may not " + strings.Join(missing, ", ")
			switch {
			case err != nil:
				c.fail(subject, err.Error(), "Try again when the API server answers.")
			case len(missing) == 0:
				c.pass(subject, "allowed")
			case slices.Contains(options.Integrations, integration):
				c.fail(subject, denied, fmt.Sprintf("Set the chart's integrations.%s to true in this cluster, or grant these in a role.", integration))
			default:
				c.warn(subject, denied+". The bot does without, until the chart is upgraded in this cluster or a role grants these")
			}
		}
	}
}

// checkArgoCDAlone checks a cluster that is joined for nothing else.
func (c *clusterCheck) checkArgoCDAlone(ctx context.Context, client kubernetes.Interface, account string, needs []rbacNeed) {
	const fix = "Install the chart there with join.argocdOnly, and with argocdNamespace set to Argo CD's."
	namespace := c.namespacesOf(actions.IntegrationArgoCD, nil)[0]
	if subject := "Integration argocd in " + namespace; c.holds(ctx, client, subject, namespace, needs, fix) {
		c.pass(subject, "allowed")
	}
	c.checkAdmission(ctx, client, account, nil)
}

// namespacesOf returns where an integration's objects are, given the bot's own namespaces.
func (c *clusterCheck) namespacesOf(integration actions.Integration, own []string) []string {
	switch integration {
	case actions.IntegrationArgoCD:
		return []string{cmp.Or(c.cluster.Options.ArgoCDNamespace, "argocd")}
	case actions.IntegrationNodes:
		return []string{metav1.NamespaceAll}
	default:
		return own
	}
}
