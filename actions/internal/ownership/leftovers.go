package ownership

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// warnOfLeftovers names what the rollback restores that an owner which patches from the client will not remove again.
func warnOfLeftovers(ctx context.Context, c *kube.Client, r actions.Rollback, plan *actions.Plan, owner string) {
	if r.ImageOnly {
		return
	}
	present, restored := c.TemplateByDigest(ctx, plan.Change.Target, r.From), c.TemplateByDigest(ctx, plan.Change.Target, r.To)
	if present == nil || restored == nil {
		return
	}
	if merged, err := podspec.Overlay(restored, present); err == nil && !podspec.SameButForRestart(merged, present) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"%s removes only what it set itself, so its next deploy keeps what this brings back, and may fail on it: %s.",
			owner, podspec.DescribeDifferences(present, merged)))
	}
}
