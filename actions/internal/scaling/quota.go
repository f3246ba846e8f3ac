package scaling

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// startListingQuotas runs [kube.Client.QuotasIn] beside the caller's own reads. The channel gets one value, which may be left unread.
func startListingQuotas(ctx context.Context, c *kube.Client, namespace string) <-chan kube.QuotaList {
	listed := make(chan kube.QuotaList, 1)
	go func() { listed <- c.QuotasIn(ctx, namespace) }()
	return listed
}

// warnOfScaleQuota says so if a quota has no room for that many pods. The server would accept the count, and then refuse the pods.
func warnOfScaleQuota(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload, to int32, listed <-chan kube.QuotaList) {
	if to <= w.Replicas || w.Template == nil {
		return
	}
	quotas := <-listed
	if quotas.Unread {
		plan.Warnings = append(plan.Warnings, kube.QuotasUnread)
	}
	if len(quotas.Items) == 0 {
		return
	}
	pods, err := c.PodsOf(ctx, w)
	if err != nil {
		return
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	demands := slices.Repeat([]quota.Demand{quota.NewPod(nextPod(w.Template, pods))}, max(0, int(to)-len(pods)))
	if shortage, short := quota.Tightest(quotas.Items, demands); short {
		plan.Confirm = true
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("ResourceQuota “%s” has room for only %d of the %d pods: %s.",
			shortage.Quota, len(pods)+shortage.Fit, to, shortage.Figures))
	}
}

// nextPod foresees a new pod. The newest one shows what admission adds, such as sidecars and default sizes, but it may have been
// resized since, so the template's own sizes take precedence.
func nextPod(template *corev1.PodTemplateSpec, pods []*corev1.Pod) *corev1.Pod {
	if len(pods) == 0 {
		return &corev1.Pod{Spec: template.Spec}
	}
	pod := slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		pod = sizes.With(pod, container.Name, sizes.Flatten(container.Resources))
	}
	return pod
}
