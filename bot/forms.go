package bot

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// showForm fills the loading modal, or answers with buttons where there is none.
func (c *call) showForm(ctx context.Context) error {
	change := c.request.Change
	right, namespace := change.Right(), change.Target.Namespace
	if err := c.permit(c.who, right, namespace); err != nil {
		return err
	}
	if err := c.checkThawed(right, namespace); err != nil {
		return err
	}
	data := view.FormData{Request: c.request, NeedsReason: c.who.scope.NeedsReason(string(right), namespace)}
	var err error
	if data.Plan, err = c.cluster.Plan(ctx, view.Probe(change)); err != nil {
		if c.event.Kind != chat.Submit {
			return err
		}
		// What was typed is too much work to lose, so the form comes back with the fault on top.
		data.Plan, data.Problem = actions.Plan{Change: change}, view.Explain(err)
	}
	var unread error
	switch change.Action.(type) {
	case actions.Resize:
		data.Containers, unread = c.cluster.Sizes(ctx, data.Plan.Change.Target)
	case actions.Bounds:
		data.Autoscaler, unread = c.cluster.Autoscaler(ctx, data.Plan.Change.Target)
	}
	if unread != nil {
		return unread
	}
	form, err := c.scene().Form(data)
	if err != nil {
		return err
	}
	if c.modal == "" {
		c.reply(ctx, form.Message)
	} else if err := c.chat.UpdateModal(ctx, c.modal, form.Modal); err != nil {
		c.log.Info("cannot fill a modal; it may have been closed", "user", c.who.User, "error", err)
	}
	return nil
}
