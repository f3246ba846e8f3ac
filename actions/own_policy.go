package actions

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// isLocked reports whether err is a refusal by Deckhand's own admission policy.
func isLocked(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == CodeTemplatesLocked
}

// explainWrite is [explain] for an error that a write, or its dry run, may have met. It leaves [CodeTemplatesLocked] only on a refusal
// that opening templates is the right cure for.
func explainWrite(ctx context.Context, c *Cluster, err error, change Change) error {
	err = explain(err, change.Target)
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || !isLocked(err) {
		return err
	}
	if refusesEmptyWrite(ctx, c.client, change.Target) {
		return blameWebhook(err)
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

// refusesEmptyWrite reports whether the policy refuses even a dry run that changes nothing, which proves that a webhook adds to it.
func refusesEmptyWrite(ctx context.Context, client kubernetes.Interface, target Target) bool {
	resource := target.Kind.Resource()
	if resource.Group == "" {
		return false
	}
	options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: []string{metav1.DryRunAll}}
	_, err := patchCustomWith(ctx, client, resource, target.key(), struct{}{}, options)
	return isLocked(explain(err, target))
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
