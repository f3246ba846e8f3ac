package catalog

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// kindQuota marks the feeds that only know where quotas exist. Their records are in no index.
const kindQuota actions.Kind = "ResourceQuota"

func (c *Catalog) watchQuotas(client kubernetes.Interface, limiter *listwatch.Limiter, namespace string) {
	if !c.options.IsOn(actions.IntegrationQuotas) {
		return
	}
	source := listwatch.From(limiter, client.CoreV1().ResourceQuotas(namespace), metav1.ListOptions{})
	trim := func(quota *corev1.ResourceQuota) *record { return &record{key: key{quota.Namespace, quota.Name}} }
	cache := listwatch.New(source, trim, listwatch.Options[*record]{})
	c.feeds = append(c.feeds, &feed{namespace: namespace, kind: kindQuota, cache: cache, optional: true})
}

// QuotaFree serves [kube.Options]. It reports false unless the namespace's quotas are under watch right now.
func (c *Catalog) QuotaFree(namespace string) bool {
	return c.hasNone(kindQuota, namespace, func(*record) bool { return true })
}
