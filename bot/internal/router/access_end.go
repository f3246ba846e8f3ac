package router

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// warnIfAccessEnds makes a timed change ask first if the bot's credentials may end before it is due back.
func warnIfAccessEnds(c *call, planned *proposal) {
	main := &planned.steps[change.Record{Steps: planned.steps}.MainIndex()]
	lasts := main.Timer.For
	if lasts == 0 {
		return
	}
	// Its time starts at the write, which may wait for two people.
	latest := c.router.Clock.Now().Add(c.router.ConfirmTimeout + c.router.ApprovalTimeout + lasts)
	credentials := c.site.RereadCredentials()
	if !credentials.EndBefore(latest) {
		return
	}
	plan := cmp.Or(planned.outline, &main.Plan)
	plan.Confirm, plan.Warnings = true, slices.Concat([]string{view.OutlastsAccess(c.site.Name, credentials.Ends)}, plan.Warnings)
}

// tellIfAccessEnds warns the caller of a new deadline that the bot's credentials do not reach. The card says so too, but may be far off.
func tellIfAccessEnds(ctx context.Context, c *call, deadline time.Time) {
	if credentials := c.site.RereadCredentials(); credentials.EndBefore(deadline) {
		c.say(ctx, view.OutlastsAccess(c.site.Name, credentials.Ends))
	}
}
