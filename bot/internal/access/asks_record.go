package access

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// ErrNeedsApproval is the answer to [Proceed] for a change that nobody has approved yet. The decision is valid with it.
var ErrNeedsApproval = problem.New("The policy now wants a second person for this, so nothing was changed.", "Ask again.")

// Proceed asks whether the steps that a record has left may be written, under the policy as it is now. It checks the record's asker and
// approver, whoever the caller is.
type Proceed struct{ Record change.Record }

func (p Proceed) authorize(ctx context.Context, g *Gate, _ Caller) (Decision, error) {
	record := p.Record
	asker, err := admitAsker(ctx, g, record)
	if err != nil {
		return Decision{}, err
	}
	unwritten := plansOf(record, func(step change.Step) bool { return step.State.Waiting() || step.State == change.Cleared })
	if record.IsDrain() {
		if unwritten, err = g.drainPlansToCheck(record, unwritten); err != nil {
			return Decision{}, err
		}
	}
	// Once a park has begun, each of its many steps is checked at its own turn.
	if record.IsPark() && record.State() == change.Applied {
		unwritten = unwritten[:min(len(unwritten), 1)]
	}
	write := WriteOf(record)
	write.Plans = unwritten
	decision, err := write.authorize(ctx, g, asker)
	if len(decision.Passes) > 0 || needsReason(err) {
		// Only a new request can pass a freeze that its asker has not been told of.
		for _, plan := range unwritten {
			err = cmp.Or(g.checkOnlyPassed(record, plan), err)
		}
	}
	switch approval := record.Approval; {
	case err != nil || !decision.NeedsApproval():
		return decision, err
	case approval.WentAlone && (!decision.Approval().MayGoAlone || !policy.IsReason(record.Reason)):
		return decision, &problem.Problem{
			Cause: "Only people named for emergencies may go ahead alone, and only with a reason.", Next: "Wait for an approver.",
			Helpers: decision.Approval().Approvers,
		}
	case approval.WentAlone:
		return decision, nil
	case approval.By.ID == "":
		return decision, ErrNeedsApproval
	}
	approver, err := g.config.People.Identify(ctx, record.Approval.By.ID, record.Card.Channel)
	if err != nil {
		return decision, err
	}
	return decision, decision.mayApprove(asker.idFor(approver), approver.Asker)
}

// AnswerOwn asks to confirm or withdraw one's own request. That takes no grant: what follows from a yes is checked by [Proceed].
type AnswerOwn struct{ Record change.Record }

func (a AnswerOwn) authorize(_ context.Context, _ *Gate, who Caller) (Decision, error) {
	if a.Record.Asker.ID != who.User {
		return Decision{}, problem.New("Only the person who asked can answer this.", "Leave it to them, or ask for the change yourself.")
	}
	return Decision{}, nil
}

// Answer asks to approve or deny another's request. Approvers need no grant of their own.
type Answer struct{ Record change.Record }

// authorize goes by the policy as it is now. Where that names nobody, as when the asker has lost their grant, those whom the card named
// can still answer it.
func (a Answer) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	decision, err := Proceed(a).authorize(ctx, g, who)
	if !errors.Is(err, ErrNeedsApproval) {
		decision = Decision{approvals: []policy.Decision{{Approvers: a.Record.Approval.Approvers}}}
	}
	askerID := a.Record.Asker.ID
	if asker, err := g.config.People.Identify(ctx, askerID, who.Channel); err == nil {
		askerID = asker.idFor(who.Person)
	}
	return Decision{}, decision.mayApprove(askerID, who.Asker)
}

// Prolong asks to extend or keep a timed change. That is more than was first allowed, so where the change took an approver, so does
// this. It writes nothing, so neither a freeze nor a switch stands in its way: Keep is the one way to end a revert that cannot be made.
type Prolong struct {
	Record change.Record
	// Until is the new deadline. Zero is to keep the change.
	Until time.Time
}

func (p Prolong) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	decision, err := p.terms(ctx, who)
	if err == nil && decision.NeedsApproval() {
		err = &problem.Problem{Cause: "That takes a second person.", Next: "Ask an approver to tap it.", Helpers: decision.Approval().Approvers}
	}
	if err == nil {
		return Decision{Until: decision.Until}, nil
	}
	if asker, askerErr := admitAsker(ctx, g, p.Record); askerErr == nil {
		switch theirs, askerErr := p.terms(ctx, asker); {
		case askerErr == nil && theirs.mayApprove(asker.idFor(who.Person), who.Asker) == nil:
			return Decision{Until: theirs.Until}, nil
		case maxDurationOf(askerErr) > 0 && who.User == p.Record.Approval.By.ID:
			return Decision{}, askerErr
		}
	}
	return Decision{}, err
}

// terms returns those on which someone could make the change. In a namespace that the bot has lost, the policy alone says.
func (p Prolong) terms(ctx context.Context, who Caller) (Decision, error) {
	switch {
	case who.denied != nil:
		return Decision{}, who.denied
	case !who.SeesRecord(p.Record):
		return Decision{}, ErrHidden
	}
	plans := plansOf(p.Record, func(step change.Step) bool { return !step.State.Abandoned() })
	decision, err := p.checkValues(ctx, who, plans)
	if err != nil {
		return Decision{}, err
	}
	reachable := slices.DeleteFunc(plans, func(plan actions.Plan) bool { return !who.seesTarget(plan.Change.Target) })
	return decision, checkKubernetes(ctx, who, reachable)
}

// checkValues judges the change by all the time that it would have lasted. Where that is too long, it settles for the longest allowed.
func (p Prolong) checkValues(ctx context.Context, who Caller, plans []actions.Plan) (Decision, error) {
	write, timer, began, until := WriteOf(p.Record), p.Record.Timer(), p.Record.Began(), p.Until
	switch write.Plans = plans; {
	case !until.IsZero():
		write.For = until.Sub(began)
	case timer.State != change.Failing: // Nothing else ends that, so it is judged as the change was.
		write.For = 0
	}
	decision, err := write.checkValues(ctx, who)
	if longest := maxDurationOf(err); longest > 0 && !until.IsZero() && began.Add(longest).After(timer.Deadline.Add(time.Second)) {
		write.For, until = longest, began.Add(longest)
		decision, err = write.checkValues(ctx, who)
	}
	decision.Until = until
	return decision, err
}

func maxDurationOf(err error) time.Duration {
	if denial, denied := errors.AsType[*policy.Denial](err); denied {
		return denial.MaxDuration
	}
	return 0
}

func needsReason(err error) bool {
	denial, denied := errors.AsType[*policy.Denial](err)
	return denied && denial.NeedsReason
}

// Halt asks to put a change back now, or to stop its remaining steps. Both were promised or are the safe side, so neither limits nor a
// freeze stand in the way.
type Halt struct{ Record change.Record }

func (h Halt) authorize(ctx context.Context, _ *Gate, who Caller) (Decision, error) {
	plans := h.Record.Plans()
	if h.Record.IsDrain() {
		// Whoever may drain the node may stop its drain, whosever pods are on it.
		plans = slices.DeleteFunc(plans, func(plan actions.Plan) bool { return !isNode(plan.Change.Target) })
	}
	for _, plan := range plans {
		// Its asker may halt it even if the workload has since left their grant.
		err := checkPlace(who, plan.Right, plan.Change.Target)
		if err == nil && who.User != h.Record.Asker.ID {
			err = checkWorkload(ctx, who, plan.Right, plan.Subject())
		}
		if err != nil {
			return Decision{}, err
		}
	}
	return Decision{}, checkKubernetes(ctx, who, plans)
}

// admitAsker admits a record's asker under the policy as it is now.
func admitAsker(ctx context.Context, g *Gate, record change.Record) (Caller, error) {
	person, err := g.config.People.Identify(ctx, record.Asker.ID, record.Card.Channel)
	if err != nil {
		return Caller{}, err
	}
	return g.Admit(ctx, person)
}

func plansOf(record change.Record, keep func(change.Step) bool) []actions.Plan {
	var plans []actions.Plan
	for _, step := range record.Steps {
		if keep(step) {
			plans = append(plans, step.Plan)
		}
	}
	return plans
}
