package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// writes reports whether a right changes anything in the namespaces that the bot manages.
func writes(right actions.Right) bool {
	return right != actions.RightView && right != view.RightLogs && right != journal.RightFreeze
}

// switchedOff says why this installation lets nobody use a right, if that is so.
func (b *bot) switchedOff(right actions.Right) error {
	switch {
	case b.config.ReadOnly && writes(right):
		return &view.Problem{Cause: "I am in read-only mode, so I change nothing.", Next: "Whoever runs me can unset DECKHAND_READ_ONLY."}
	case !slices.Contains(b.config.DisabledActions, string(right)):
		return nil
	}
	problem := &view.Problem{Cause: fmt.Sprintf("“%s” is switched off in this installation.", right), Next: "Whoever runs me can switch it on under the chart value “actions”."}
	if right == "rollback" || right == "make-permanent" {
		problem.Next = "It rewrites the pod template. Whoever runs me can allow that with the chart values allowTemplateChanges=true and actions." + string(right) + "=true."
	}
	return problem
}

// permit is the part of authorize that needs no plan, so that nobody fills in a form in vain.
func (b *bot) permit(who actor, right actions.Right, namespace string) error {
	if !who.sees(namespace) {
		return errHidden
	}
	if err := b.switchedOff(right); err != nil {
		return err
	}
	if !who.scope.May(string(right), namespace) {
		_, err := who.scope.Authorize(policy.Ask{Right: string(right), Namespace: namespace})
		return err
	}
	return nil
}

// errHidden is the same whether or not the thing exists.
var errHidden = &view.Problem{Cause: "That is not in a namespace that you may use here.", Next: "Ask me “whoami” to see what you may do."}

// authorize judges a plan's values. Every write passes here, whichever way it came in.
func (b *bot) authorize(ctx context.Context, who actor, plan actions.Plan, reason string) (policy.Decision, error) {
	namespace := plan.Change.Target.Namespace
	if err := b.permit(who, plan.Right, namespace); err != nil || plan.Right == actions.RightView {
		return policy.Decision{}, err
	}
	if err := b.checkThawed(plan.Right, namespace); err != nil {
		return policy.Decision{}, err
	}
	return b.judge(ctx, who, plan, reason)
}

// judge is the part of authorize that is about the person, whatever is switched off or frozen.
func (b *bot) judge(ctx context.Context, who actor, plan actions.Plan, reason string) (policy.Decision, error) {
	namespace := plan.Change.Target.Namespace
	if !who.sees(namespace) {
		return policy.Decision{}, errHidden
	}
	decision, err := who.scope.Authorize(policy.Ask{
		Right: string(plan.Right), Namespace: namespace, Reason: reason,
		Replicas: plan.Outcome.Replicas, CPU: plan.Outcome.CPU, Memory: plan.Outcome.Memory,
	})
	if err != nil {
		return policy.Decision{}, err
	}
	return decision, b.reviewer.require(ctx, who.identity, namespace, plan.Needs...)
}

// errNeedsApproval is clearance's answer for a change that nobody has approved yet.
var errNeedsApproval = &view.Problem{Cause: "The policy now wants a second person for this, so nothing was changed.", Next: "Ask again."}

// clearance checks a recorded change against the policy as it is now: the asker's rights, and the
// approver's. The decision is valid with errNeedsApproval.
func (b *bot) clearance(ctx context.Context, record journal.Record) (policy.Decision, error) {
	asker, err := b.askerOf(ctx, record)
	if err != nil {
		return policy.Decision{}, err
	}
	decision, err := b.authorize(ctx, asker, record.Plan, record.Reason)
	switch approval := record.Approval; {
	case err != nil || len(decision.Approvers) == 0:
		return decision, err
	case approval.WentAlone && (!decision.Emergency || !policy.IsReason(record.Reason)):
		return decision, &view.Problem{Cause: "Only people named for emergencies may go ahead alone, and only with a reason.", Next: "Wait for an approver.", Helpers: decision.Approvers}
	case approval.WentAlone:
		return decision, nil
	case approval.By.ID == "":
		return decision, errNeedsApproval
	}
	approver, err := b.identify(ctx, record.Approval.By.ID, record.Card.Channel)
	if err != nil {
		return decision, err
	}
	return decision, decision.MayApprove(record.Asker.ID, approver.Asker)
}

// askerOf admits a record's asker under the policy as it is now.
func (b *bot) askerOf(ctx context.Context, record journal.Record) (actor, error) {
	asker, err := b.identify(ctx, record.Asker.ID, record.Card.Channel)
	if err == nil {
		err = b.admit(ctx, &asker)
	}
	return asker, err
}

// mayProlong decides who may extend or keep a timed change. That is more than was first allowed,
// so where the change took an approver, so does this. It writes nothing, so neither a freeze nor a
// switch stands in its way: Keep is the one way to end a revert that cannot be made.
func (c *call) mayProlong(ctx context.Context, record journal.Record) error {
	own := c.admit(ctx, &c.who)
	if own == nil {
		var decision policy.Decision
		if decision, own = c.judge(ctx, c.who, record.Plan, record.Reason); own == nil && len(decision.Approvers) == 0 {
			return nil
		} else if own == nil {
			own = &view.Problem{Cause: "That takes a second person.", Next: "Ask an approver to tap it.", Helpers: decision.Approvers}
		}
	}
	if asker, err := c.askerOf(ctx, record); err == nil {
		if decision, err := c.judge(ctx, asker, record.Plan, record.Reason); err == nil && decision.MayApprove(record.Asker.ID, c.who.Asker) == nil {
			return nil
		}
	}
	return own
}
