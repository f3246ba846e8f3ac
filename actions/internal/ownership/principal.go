package ownership

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// pointToPrincipal says so if the plan's target stands for something else, and offers the same change of that.
func pointToPrincipal(ctx context.Context, c *kube.Client, plan *actions.Plan, object metav1.Object) {
	if warning := c.WarnOfUnreadRollout(ctx, plan.Change.Target); warning != "" {
		plan.Warnings, plan.Confirm = append(plan.Warnings, warning+" A change here would bypass the Rollout’s steps, or start them."), true
	}
	principal := c.PrincipalOf(ctx, plan.Change.Target, object)
	if principal == nil {
		return
	}
	var same actions.Action
	consequence := "This does not reach them."
	switch action := plan.Change.Action.(type) {
	case actions.Scale:
		same = actions.Scale{To: action.To}
	case actions.Pause:
		same = action
	case actions.Restart:
		same, consequence = actions.Restart{}, "A restart here changes the template, and so starts an update through all of the Rollout’s steps."
	case actions.Delete:
		consequence = "It cannot work without it."
	default:
		consequence = "A change here starts an update through the Rollout’s steps."
	}
	if principal.Kind.Custom() {
		// An operator's count may be of something else, such as shards.
		scale, isScale := plan.Change.Action.(actions.Scale)
		own, err := c.GetScale(ctx, *principal)
		if !isScale || err != nil || own.Spec.Replicas != *scale.From {
			return
		}
		same = actions.Scale{From: scale.From, To: scale.To}
		plan.Effects = append(plan.Effects, fmt.Sprintf("The count that lasts is that of %s “%s”.", principal.Kind.Noun(), principal.Name))
	} else {
		plan.Warnings, plan.Confirm = append(plan.Warnings, kube.LendsTemplate(*principal)+" "+consequence), true
	}
	if same != nil {
		plan.Alternatives = append(plan.Alternatives, actions.Offer{
			Label: plan.Verb + " the " + principal.Kind.Noun(), Change: actions.Change{Target: *principal, Action: same},
		})
	}
}
