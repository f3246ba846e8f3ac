package actions

import "errors"

// isLocked reports whether err is a refusal by Deckhand's own admission policy.
func isLocked(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == CodeTemplatesLocked
}

// explainWrite is [explain] for an error that a write, or its dry run, may have met. It leaves [CodeTemplatesLocked] only on a refusal
// that opening templates is the right cure for.
func (c *Cluster) explainWrite(err error, change Change) error {
	err = explain(err, change.Target)
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || !isLocked(err) {
		return err
	}
	switch change.Action.(type) {
	case Rollback:
	case Restart, Pause:
		return blameWebhook(err)
	case MakePermanent:
		if c.options.ImageRollbackOnly {
			return blameWebhook(err)
		}
	default:
		refusal.Code, refusal.Next = "", "That is Deckhand’s own policy. Ask whoever runs it."
	}
	return err
}

// blameWebhook rewords the policy's refusal of a write that stays within it. Mutating webhooks edit an object before any policy sees it,
// and their edits count as the writer's.
func blameWebhook(err error) error {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || !isLocked(err) {
		return err
	}
	return &Refusal{
		Reason: Denied, Code: CodeMutated, Err: refusal.Err,
		Cause: "The write came with an edit that Deckhand did not ask for, most likely a mutating webhook’s. " + refusal.Cause,
		Next:  "Find what the webhook changes. If that is an annotation, have the policy ignore its prefix.",
	}
}
