package access

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Decision gives the terms on which an ask is allowed.
type Decision struct {
	// approvals has the policy's terms for each plan that needs a second person. One approver has to satisfy them all.
	approvals []policy.Decision
}

// NeedsApproval reports whether a second person has to agree.
func (d Decision) NeedsApproval() bool { return len(d.approvals) > 0 }

// Approval returns whom to ask, and whether the asker may do without in an emergency.
func (d Decision) Approval() change.Approval {
	approval := change.Approval{MayGoAlone: d.NeedsApproval()}
	for _, terms := range d.approvals {
		approval.MayGoAlone = approval.MayGoAlone && terms.Emergency
		for _, approver := range terms.Approvers {
			if !slices.Contains(approval.Approvers, approver) {
				approval.Approvers = append(approval.Approvers, approver)
			}
		}
	}
	return approval
}

func (d Decision) mayApprove(asker string, approver policy.Asker) error {
	if !d.NeedsApproval() {
		return policy.Decision{}.MayApprove(asker, approver)
	}
	for _, terms := range d.approvals {
		if err := terms.MayApprove(asker, approver); err != nil {
			return err
		}
	}
	return nil
}

// Read asks to be shown something. With no namespace it is a listing, which leaves out what the caller does not see.
type Read struct {
	Verb   command.Verb
	Target actions.Target
	// Shared is set if the answer goes to the channel.
	Shared bool
}

// readNeeds are what a read takes beyond the right to view, and the permission to list its target's kind.
type readNeeds struct {
	right       actions.Right
	permissions []actions.Permission
	// audited marks a read that can show secrets.
	audited bool
}

var (
	listPods   = actions.Permission{Verb: "list", Resource: "pods"}
	listEvents = actions.Permission{Verb: "list", Resource: "events"}
	getLogs    = actions.Permission{Verb: "get", Resource: "pods", Subresource: "log"}

	reads = map[command.Verb]readNeeds{
		command.Logs:     {right: rights.Logs, permissions: []actions.Permission{getLogs}, audited: true},
		command.Pod:      {permissions: []actions.Permission{listPods}},
		command.Pods:     {permissions: []actions.Permission{listPods}},
		command.PodList:  {permissions: []actions.Permission{listPods}},
		command.Top:      {permissions: []actions.Permission{listPods}},
		command.Timeline: {permissions: []actions.Permission{{Verb: "list", Group: "apps", Resource: "replicasets"}}},
		command.Quota:    {permissions: []actions.Permission{listPods, {Verb: "list", Resource: "resourcequotas"}}},
		command.Why:      {permissions: []actions.Permission{listPods, listEvents}},
		command.Events:   {permissions: []actions.Permission{listPods, listEvents}},
	}
)

func (r Read) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	if r.Verb == command.Nodes {
		return Decision{}, checkNodeListing(who)
	}
	if spec, _ := command.Lookup(r.Verb); r.Target.Namespace == "" && len(spec.Kinds) == 0 {
		return Decision{}, who.denied
	}
	needs := reads[r.Verb]
	if isNode(r.Target) {
		needs = readNeeds{} // its card leaves out the pods that the caller may not list
	}
	if needs.right == "" {
		needs.right = rights.View
	}
	if err := checkRight(who, needs.right, r.Target); err != nil {
		return Decision{}, err
	}
	if (r.Verb == command.Why || r.Verb == command.Events) && who.identity != nil && g.config.ToView != nil {
		more, err := g.config.ToView(ctx, r.Target.Kind)
		if err != nil {
			return Decision{}, err
		}
		needs.permissions = slices.Concat(needs.permissions, more)
	}
	if err := g.reviewer.require(ctx, who.identity, r.Target, needs.permissions...); err != nil {
		return Decision{}, err
	}
	if needs.audited {
		line := audit.Line{
			Stage: audit.Request, Outcome: "read", By: who.Signature(), Channel: who.Channel, Action: string(needs.right), Target: r.Target,
		}
		if r.Shared {
			line.Outcome = "shared"
		}
		g.config.Audit(ctx, line)
	}
	return Decision{}, nil
}

// Intend asks about a change before it is planned, so that nobody fills in a form in vain or learns from a plan what they may not see.
type Intend struct{ Change actions.Change }

func (i Intend) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	right, target := i.Change.Right(), i.Change.Target
	if err := checkRight(who, right, target); err != nil {
		return Decision{}, err
	}
	if err := g.checkNotFrozen(right, target.Namespace); err != nil {
		return Decision{}, err
	}
	if err := g.reviewer.require(ctx, who.identity, target); err != nil || right != rights.Drain {
		return Decision{}, err
	}
	return Decision{}, g.checkNoOtherDrain(target, "")
}

// Write asks for every one of the plans, by the values that they result in.
type Write struct {
	Plans  []actions.Plan
	Reason string
}

func (w Write) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	for _, plan := range w.Plans {
		if err := checkRight(who, plan.Right, plan.Change.Target); err != nil {
			return Decision{}, err
		}
		if err := g.checkNotFrozen(plan.Right, plan.Change.Target.Namespace); err != nil {
			return Decision{}, err
		}
	}
	decision, err := checkValues(who, w.Plans, w.Reason)
	if err != nil {
		return Decision{}, err
	}
	return decision, checkKubernetes(ctx, who, w.Plans)
}

// Lift asks to end some freezes of the plan's namespace.
type Lift struct {
	Plan    actions.Plan
	Reason  string
	Freezes []change.Record
}

// authorize keeps someone whose changes need approval from lifting another person's freeze.
func (l Lift) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	decision, err := Write{Plans: []actions.Plan{l.Plan}, Reason: l.Reason}.authorize(ctx, g, who)
	if err != nil || !decision.NeedsApproval() || decision.mayApprove("", who.Asker) == nil {
		return Decision{}, err
	}
	for _, freeze := range l.Freezes {
		if freeze.Asker.ID != who.User {
			return Decision{}, &problem.Problem{
				Cause: "Only the person who froze it, or an approver, may lift this freeze.", Next: "Ask one of them.",
				Helpers: slices.Compact(append([]string{freeze.Asker.ID}, decision.Approval().Approvers...)),
			}
		}
	}
	return Decision{}, nil
}

// checkRight refuses unless the caller sees the target, the right is switched on, and some grant gives it.
func checkRight(who Caller, right actions.Right, target actions.Target) error {
	if err := checkVisible(who, target); err != nil {
		return err
	}
	if err := who.gate.SwitchedOff(right); err != nil || who.Can(right, target) {
		return err
	}
	_, err := who.scope.Authorize(askFor(right, target))
	return err
}

// checkValues puts the plans to the caller's grants.
func checkValues(who Caller, plans []actions.Plan, reason string) (Decision, error) {
	var decision Decision
	for _, plan := range plans {
		ask := askFor(plan.Right, plan.Change.Target)
		ask.Reason, ask.Replicas, ask.CPU, ask.Memory = reason, plan.Outcome.Replicas, plan.Outcome.CPU, plan.Outcome.Memory
		terms, err := who.scope.Authorize(ask)
		if err != nil {
			return Decision{}, err
		}
		if len(terms.Approvers) > 0 {
			decision.approvals = append(decision.approvals, terms)
		}
	}
	return decision, nil
}

// checkKubernetes refuses unless the caller could make the plans' writes themselves, where the policy asks for that.
func checkKubernetes(ctx context.Context, who Caller, plans []actions.Plan) error {
	for _, plan := range plans {
		if err := who.gate.reviewer.require(ctx, who.identity, plan.Change.Target, plan.Needs...); err != nil {
			return err
		}
	}
	return nil
}
