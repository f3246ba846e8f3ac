package actions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// quotaTimeout bounds the reads that only add a warning about quota.
const quotaTimeout = 2 * time.Second

// quotasUnread stands in a plan for the warning that could not be worked out. The server decides all the same.
const quotasUnread = "Not checked: whether a ResourceQuota has room, as Deckhand could not list them."

// quotaList is a namespace's quotas. Unread is set if there may be others.
type quotaList struct {
	items  []corev1.ResourceQuota
	unread bool
}

func quotasIn(ctx context.Context, c *Cluster, namespace string) quotaList {
	if !c.Uses(IntegrationQuotas) || c.options.QuotaFree != nil && c.options.QuotaFree(namespace) {
		return quotaList{}
	}
	ctx, cancel := context.WithTimeout(ctx, quotaTimeout)
	defer cancel()
	list, err := c.client.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return quotaList{unread: true}
	}
	return quotaList{items: list.Items}
}

// startListingQuotas runs [quotasIn] beside the caller's own reads. The channel gets one value, which may be left unread.
func startListingQuotas(ctx context.Context, c *Cluster, namespace string) <-chan quotaList {
	listed := make(chan quotaList, 1)
	go func() { listed <- quotasIn(ctx, c, namespace) }()
	return listed
}

// warnOfScaleQuota says so if a quota has no room for that many pods. The server would accept the count, and then refuse the pods.
func warnOfScaleQuota(ctx context.Context, c *Cluster, plan *Plan, w *workload, to int32, listed <-chan quotaList) {
	if to <= w.replicas || w.template == nil {
		return
	}
	quotas := <-listed
	if quotas.unread {
		plan.Warnings = append(plan.Warnings, quotasUnread)
	}
	if len(quotas.items) == 0 {
		return
	}
	pods, err := podsOf(ctx, c, w)
	if err != nil {
		return
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	demands := slices.Repeat([]quota.Demand{quota.NewPod(nextPod(w.template, pods))}, max(0, int(to)-len(pods)))
	if shortage, short := quota.Tightest(quotas.items, demands); short {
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
		pod = withSizes(pod, container.Name, sizes.Flatten(container.Resources))
	}
	return pod
}

// withSizes returns a copy of the pod in which the container has these sizes, and keeps its others.
func withSizes(pod *corev1.Pod, container string, values corev1.ResourceList) *corev1.Pod {
	pod = pod.DeepCopy()
	wanted := sizes.Unflatten(values)
	overlay := func(base, changes corev1.ResourceList) corev1.ResourceList {
		merged := corev1.ResourceList{}
		maps.Copy(merged, base)
		maps.Copy(merged, changes)
		return merged
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		if i := slices.IndexFunc(containers, func(each corev1.Container) bool { return each.Name == container }); i >= 0 {
			own := &containers[i].Resources
			own.Requests, own.Limits = overlay(own.Requests, wanted.Requests), overlay(own.Limits, wanted.Limits)
		}
	}
	return pod
}

// resizeQuotaWarnings adds up what the pods take together. Each pod's dry run was judged as if it were the only one.
func resizeQuotaWarnings(ctx context.Context, c *Cluster, r Resize, set podSet) []string {
	if len(r.Each) < 2 {
		return nil
	}
	var demands []quota.Demand
	for _, part := range r.Each {
		pod := set.find(part.UID)
		demands = append(demands, quota.Growth(pod, withSizes(pod, r.Container, part.To)))
	}
	quotas := quotasIn(ctx, c, set.target.Namespace)
	if quotas.unread {
		return []string{quotasUnread}
	}
	shortage, short := quota.Tightest(quotas.items, demands)
	if !short {
		return nil
	}
	const warning = "ResourceQuota “%s” has room to resize only %d of the %d pods: %s."
	return []string{fmt.Sprintf(warning, shortage.Quota, shortage.Fit, len(demands), shortage.Figures)}
}
