package operate

import (
	"context"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// checkKind refuses what Deckhand never does to a custom resource, and anything at all to one that it is not set up for.
func checkKind(ctx context.Context, c *kube.Client, change actions.Change) error {
	target := change.Target
	if !target.Kind.Can(actions.CustomResource) {
		return nil
	}
	if _, err := c.Locate(ctx, target.Kind); err != nil {
		return err
	}
	refusal := &actions.Refusal{Reason: actions.Invalid}
	switch change.Action.(type) {
	case actions.Scale, actions.Bounds, actions.Hold:
		return nil
	case actions.Delete:
		refusal.Cause, refusal.Next = fmt.Sprintf("Deckhand does not delete a %s.", target.Kind.Noun()), "Remove it where it is declared."
	case actions.EditAutoscaler:
		refusal.Cause = "Deckhand edits the manifest of a HorizontalPodAutoscaler only. Of a ScaledObject, it sets the bounds."
		refusal.Next, refusal.Offers = "Change the rest where it is declared.", []actions.Offer{actions.EditBoundsOffer(target)}
	case actions.MakePermanent:
		refusal = kube.RefuseTemplateChange(target)
	default:
		if !target.Kind.Custom() {
			return nil
		}
		refusal.Cause, refusal.Next = fmt.Sprintf("Deckhand can only scale a %s.", target.Kind.Noun()), "Name one of its pods instead."
	}
	return refusal
}
