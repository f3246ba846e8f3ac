package inspect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Quota returns each limit of the quotas in the target's namespace, the fullest first.
func Quota(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.QuotaLimit, error) {
	return kube.Read(c, target, func() ([]actions.QuotaLimit, error) {
		if err := c.Require(actions.IntegrationQuotas); err != nil {
			return nil, err
		}
		quotas, err := c.API.CoreV1().ResourceQuotas(target.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(quotas.Items) == 0 {
			return nil, err
		}
		pods, err := c.ListPods(ctx, target.Namespace, metav1.ListOptions{FieldSelector: kube.NotEnded().String()})
		if err != nil {
			return nil, err
		}
		var claims []corev1.PersistentVolumeClaim
		if slices.ContainsFunc(quotas.Items, quota.LimitsStorage) {
			claims, _ = c.ListClaims(ctx, target.Namespace) // Without them, a limit on storage names no users.
		}
		return quota.Use(quotas.Items, pods, claims), nil
	})
}
