package rollouts

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// warnOfSurgeQuota says so if a quota has no room for the extra pods of a plan's rollout. One that may stop no pod first then never starts.
func warnOfSurgeQuota(ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload) {
	preview := plan.Rollout
	if preview == nil || preview.MostPods <= w.Replicas || !kube.WantsAdvice(ctx) {
		return
	}
	quotas := c.QuotasIn(ctx, w.Target.Namespace)
	if quotas.Unread {
		plan.Warnings = append(plan.Warnings, kube.QuotasUnread)
	}
	if len(quotas.Items) == 0 {
		return
	}
	live, demands, unchecked := c.ForeseePods(ctx, w, quotas, func(live int) int { return int(preview.MostPods) - live })
	plan.Warnings = append(plan.Warnings, unchecked...)
	switch shortage, short := quota.Tightest(quotas.Items, demands); {
	case !short:
	case shortage.Fit == 0 && live <= int(preview.LeastAvailable):
		plan.Confirm = true
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"ResourceQuota “%s” has no room for an extra pod, and no old one may stop first, so the rollout will stall: %s.",
			shortage.Quota, shortage.Figures))
	default:
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("ResourceQuota “%s” has room for %d of %s, so the rollout will be slower: %s.",
			shortage.Quota, shortage.Fit, phrase.Count(len(demands), "extra pod"), shortage.Figures))
	}
}
