package scaling

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// startListingQuotas runs [kube.Client.QuotasIn] beside the caller's own reads. The function waits for that, and need not be called.
func startListingQuotas(ctx context.Context, c *kube.Client, namespace string) func() kube.QuotaList {
	listed := make(chan kube.QuotaList, 1)
	go func() { listed <- c.QuotasIn(ctx, namespace) }()
	return func() kube.QuotaList { return <-listed }
}

// warnOfScaleQuota says so if a quota has no room for that many pods. The server would accept the count, and then refuse the pods.
func warnOfScaleQuota(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload, to int32, list func() kube.QuotaList) {
	if to <= w.Replicas || w.Template == nil || !kube.WantsAdvice(ctx) {
		return
	}
	quotas := list()
	if quotas.Unread {
		plan.Warnings = append(plan.Warnings, kube.QuotasUnread)
	}
	if len(quotas.Items) == 0 {
		return
	}
	pods, demands, unchecked := c.ForeseePods(ctx, w, quotas, func(live int) int { return int(to) - live })
	plan.Quota, plan.Warnings = quota.Needs(quotas.Items, demands), append(plan.Warnings, unchecked...)
	if shortage, short := quota.Tightest(quotas.Items, demands); short {
		plan.Ask(actions.ConcernQuota, fmt.Sprintf("ResourceQuota “%s” has room for only %d of the %d pods: %s.",
			shortage.Quota, pods+shortage.Fit, to, shortage.Figures))
	}
}

// warnOfMinimumQuota is [warnOfScaleQuota] for the pods that a higher minimum of an autoscaler forces.
func warnOfMinimumQuota(
	ctx context.Context, c *kube.Client, plan *actions.Plan, live *autoscalingv2.HorizontalPodAutoscaler, least *int32,
) {
	if least == nil || *least <= live.Status.CurrentReplicas || !kube.WantsAdvice(ctx) {
		return
	}
	quotas, ref := c.QuotasIn(ctx, live.Namespace), live.Spec.ScaleTargetRef
	if len(quotas.Items) == 0 && !quotas.Unread {
		return
	}
	target := actions.Target{Namespace: live.Namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name}
	if w, err := c.GetWorkload(ctx, target); err == nil {
		warnOfScaleQuota(ctx, c, plan, w, *least, func() kube.QuotaList { return quotas })
	}
}
