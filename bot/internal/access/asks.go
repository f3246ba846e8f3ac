package access

import (
	"cmp"
	"context"
	"slices"
	"time"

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
	// askedIn is the asker's channel, where the card is the request.
	askedIn string
	// Passes are the freezes that the change goes through, in an emergency.
	Passes []change.PassedFreeze
	// Until is the deadline that a [Prolong] allows, which may be earlier than the one that was asked for.
	Until time.Time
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
		for _, channel := range terms.Channels {
			if channel != d.askedIn && !approval.AsksIn(channel) {
				approval.Channels = append(approval.Channels, change.ApprovalChannel{ID: channel})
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
	if err := checkRight(ctx, who, needs.right, r.Target); err != nil {
		return Decision{}, err
	}
	if !r.Target.Kind.IsOwnSubject() && who.scope.IsNarrowed(r.Target.Namespace) {
		_, _ = who.workloadOf(ctx, r.Target) // It only keeps the buttons that would be refused off the answer.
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
	var err error
	if target.Name == "" { // It is about whatever the namespace has.
		err = checkPlace(who, right, target)
	} else {
		err = checkRight(ctx, who, right, target)
	}
	if err != nil {
		return Decision{}, err
	}
	if err := g.checkNotFrozen(right, target.Namespace); err != nil && !mayPassFreeze(ctx, who, right, target) {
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
	// For is how long the change lasts in all. Zero is for good.
	For time.Duration
	// untimeable is set if the plans are a change, or part of one, that has no timed form. Its hold or its cordon then has none either.
	untimeable bool
}

// WriteOf asks for all of a record's plans.
func WriteOf(record change.Record) Write {
	main := record.Main()
	return Write{
		Plans: record.Plans(), Reason: record.Reason, For: main.Timer.For, untimeable: record.IsDrain() || !main.Plan.Change.CanBeTimed(),
	}
}

// canBeTimed reports whether a limit on durations applies to the plan.
func (w Write) canBeTimed(plan actions.Plan) bool {
	_, isCordon := plan.Change.Action.(actions.Cordon)
	serves := isCordon || plan.Right == rights.Hold || plan.Right == rights.Freeze
	return (plan.Change.CanBeTimed() || plan.Right == rights.Freeze) && (!serves || !w.untimeable)
}

func (w Write) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	for _, plan := range w.Plans {
		if err := checkRight(ctx, who, plan.Right, plan.Subject()); err != nil {
			return Decision{}, err
		}
		if err := g.checkSharedHolds(ctx, who, plan); err != nil {
			return Decision{}, err
		}
	}
	passes, err := w.checkFreezes(ctx, g, who)
	if err != nil {
		return Decision{}, err
	}
	decision, err := w.checkValues(ctx, who)
	if err != nil {
		return Decision{}, err
	}
	decision.Passes = passes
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
	decision, err := Write{Plans: []actions.Plan{l.Plan}, Reason: l.Reason, untimeable: true}.authorize(ctx, g, who)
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

// checkPlace refuses unless the caller sees the target, the right is switched on, and some grant gives it on anything there.
func checkPlace(who Caller, right actions.Right, target actions.Target) error {
	if err := cmp.Or(checkVisible(who, target), who.gate.SwitchedOff(right)); err != nil {
		return err
	}
	ask := askFor(right, target)
	ask.Workload.Any = true
	return who.scope.Covers(ask)
}

// checkRight is [checkPlace] for the target itself.
func checkRight(ctx context.Context, who Caller, right actions.Right, target actions.Target) error {
	if err := cmp.Or(checkVisible(who, target), who.gate.SwitchedOff(right)); err != nil {
		return err
	}
	return checkWorkload(ctx, who, right, target)
}

// checkValues puts the plans to the caller's grants.
func (w Write) checkValues(ctx context.Context, who Caller) (Decision, error) {
	decision := Decision{askedIn: who.Channel}
	for _, plan := range w.Plans {
		ask := askFor(plan.Right, plan.Change.Target)
		ask.Reason, ask.Replicas, ask.CPU, ask.Memory = w.Reason, plan.Outcome.Replicas, plan.Outcome.CPU, plan.Outcome.Memory
		ask.CanBeTimed, ask.For = w.canBeTimed(plan), w.For
		terms, err := who.judge(ctx, ask, plan.Subject(), who.scope.Authorize)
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
