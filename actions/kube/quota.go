package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

// quotaTimeout bounds the reads that only add a warning about quota.
const quotaTimeout = 2 * time.Second

// QuotasUnread is what a plan says in place of a warning about quota, if the quotas could not be listed.
const QuotasUnread = "Not checked: whether a ResourceQuota has room, as Deckhand could not list them."

// QuotaList is a namespace's quotas. Unread is set if there may be others.
type QuotaList struct {
	Items  []corev1.ResourceQuota
	Unread bool
}

// QuotasIn lists a namespace's quotas, for a warning. It does not fail: the result says if they could not be read.
func (c *Client) QuotasIn(ctx context.Context, namespace string) QuotaList {
	if !c.Uses(actions.IntegrationQuotas) || c.Options.QuotaFree != nil && c.Options.QuotaFree(namespace) {
		return QuotaList{}
	}
	ctx, cancel := context.WithTimeout(ctx, quotaTimeout)
	defer cancel()
	list, err := c.API.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return QuotaList{Unread: true}
	}
	return QuotaList{Items: list.Items}
}
