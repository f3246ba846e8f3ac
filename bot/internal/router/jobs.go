package router

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

func showJob(ctx context.Context, c *call, r reading) (view.Message, error) {
	if r.Target.Kind.Can(actions.Scheduled) {
		cronJob, err := c.site.Actions.CronJob(ctx, r.Target)
		return c.scene().CronJob(cronJob, timersOn(c.site, cronJob.Target)), err
	}
	job, err := c.site.Actions.Job(ctx, r.Target)
	return c.scene().Job(job), err
}
