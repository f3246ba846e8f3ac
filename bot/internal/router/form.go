package router

import (
	"context"
	"errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view/form"
)

// showForm fills the loading modal, or answers with buttons where there is none.
func showForm(ctx context.Context, c *call, write command.Write) error {
	if _, err := c.authorize(ctx, access.Intend{Change: write.Change}); err != nil {
		return err
	}
	if write.For == 0 && write.When.IsZero() && form.Probe(write.Change).CanBeTimed() {
		write.For = c.site.who.MaxDuration(write.Change.Right(), write.Change.Target)
	}
	data, err := readForm(ctx, c, write)
	if err != nil {
		return err
	}
	form, err := form.Draw(c.scene(), data)
	switch {
	case err != nil:
		return err
	case c.out.modal == "":
		c.out.reply(ctx, form.Message)
	default:
		c.out.fillModal(ctx, form.Modal)
	}
	return nil
}

func readForm(ctx context.Context, c *call, write command.Write) (form.Data, error) {
	cluster := c.site.Actions
	data := form.Data{Request: write, NeedsReason: c.site.who.NeedsReason(write.Change.Right(), write.Change.Target)}
	plan, err := cluster.Plan(ctx, form.Probe(write.Change))
	switch {
	case err == nil:
		data.Plan = plan
	case c.event.Kind == chat.Submit:
		// What was typed is too much work to lose, so the form comes back with the fault on top.
		data.Plan, data.Problem = actions.Plan{Change: write.Change}, problem.From(err)
		data.Conflict = isConflict(err)
	default:
		return data, err
	}
	target := data.Plan.Change.Target
	data.Timers, err = timersOn(c.site, target), nil
	switch form.DetailsOf(write.Change.Action) {
	case form.ContainerSizes:
		data.Containers, err = cluster.Sizes(ctx, target)
	case form.AutoscalerLoad:
		data.Autoscaler, err = inspect.Autoscaler(ctx, c.site.Kube, target)
	}
	return data, err
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*actions.Refusal](err)
	return ok && refusal.Reason == actions.Conflict
}
