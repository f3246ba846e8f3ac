package operate

import (
	"context"
	"errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// explainWrite is [kube.Explain] for an error that a write, or its dry run, may have met. It leaves [actions.CodeTemplatesLocked] only on a
// refusal that opening templates is the right cure for.
func explainWrite(ctx context.Context, c *kube.Client, err error, change actions.Change) error {
	err = kube.Explain(err, change.Target)
	refusal, ok := errors.AsType[*actions.Refusal](err)
	if !ok || !kube.IsTemplateLocked(err) {
		return err
	}
	if c.RefusesEmptyWrite(ctx, change.Target) {
		return kube.BlameWebhook(err)
	}
	switch change.Action.(type) {
	case actions.Rollback:
	case actions.Restart, actions.Pause:
		return kube.BlameWebhook(err)
	case actions.MakePermanent:
		if c.Options.ImageRollbackOnly {
			return kube.BlameWebhook(err)
		}
	default:
		refusal.Code, refusal.Next = "", "That is Deckhand’s own policy. Ask whoever runs it."
	}
	return err
}
