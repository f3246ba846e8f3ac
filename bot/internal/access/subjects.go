package access

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
)

// A narrowed grant goes by the workload that a target belongs to. That is read from the cluster, and only where it can change the answer.

// subjects has the workloads that were found for one caller, and so for one request. [Proceed] admits afresh, and reads them again.
type subjects struct{ byTarget sync.Map }

// subjectKey leaves out the cluster, which is the gate's own.
func subjectKey(target actions.Target) actions.Target {
	target.Cluster = ""
	return target
}

func (s *subjects) known(target actions.Target) (policy.Workload, bool) {
	if s == nil {
		return policy.Workload{}, false
	}
	found, known := s.byTarget.Load(subjectKey(target))
	workload, _ := found.(policy.Workload)
	return workload, known
}

// workloadOf reads what the target counts as.
func (c Caller) workloadOf(ctx context.Context, target actions.Target) (policy.Workload, error) {
	if target.Name == "" || !target.Kind.HasSubject() {
		return policy.Workload{}, nil
	}
	if workload, known := c.subjects.known(target); known {
		return workload, nil
	}
	subject, err := c.gate.config.SubjectOf(ctx, target)
	refusal, refused := errors.AsType[*actions.Refusal](err)
	switch {
	// Whatever is asked of it names that UID, and so can reach nothing. A drain passes over such a pod.
	case refused && refusal.Reason == actions.Gone && target.UID != "":
		return policy.Workload{Any: true}, nil
	case err != nil:
		return policy.Workload{}, err
	}
	workload := policy.Named(subject.Target.Name, subject.Labels)
	c.subjects.byTarget.Store(subjectKey(target), workload)
	if subject.Labels != nil {
		c.subjects.byTarget.Store(subjectKey(subject.Target), workload)
	}
	return workload, nil
}

// guessWorkload says what a target may count as, without a read. It rules out only what is sure to be refused.
func (c Caller) guessWorkload(target actions.Target) policy.Workload {
	workload, known := c.subjects.known(target)
	if target.UID = ""; !known { // A name is typed with none.
		workload, known = c.subjects.known(target)
	}
	switch {
	case known:
		return workload
	case !c.scope.IsNarrowed(target.Namespace):
	case target.Name != "" && !target.Kind.HasSubject() && target.Kind != "":
		return policy.Workload{}
	case target.Name != "" && target.Kind.IsOwnSubject():
		cached := c.gate.config.CachedLabels(target)
		return policy.Workload{Name: target.Name, Labels: cached, AnyLabels: cached == nil}
	}
	return policy.Workload{Any: true}
}

// guess words a right on a target for the policy, without a read.
func (c Caller) guess(right actions.Right, target actions.Target) policy.Ask {
	ask := askFor(right, target)
	ask.Workload = c.guessWorkload(target)
	return ask
}

// judge puts an ask about the target to the caller's grants, by way of decide. Unless the grants that are not narrowed allow it outright,
// it asks again with the target's workload.
func (c Caller) judge(
	ctx context.Context, ask policy.Ask, target actions.Target, decide func(policy.Ask) (policy.Decision, error),
) (policy.Decision, error) {
	decision, denial := decide(ask)
	if denial == nil && len(decision.Approvers) == 0 || !c.scope.Narrows(ask.Right, ask.Namespace) {
		return decision, denial
	}
	var err error
	switch ask.Workload, err = c.workloadOf(ctx, target); {
	case err == nil:
		return decide(ask)
	case denial == nil || !c.scope.May(ask.Right, ask.Namespace):
		return decision, denial // The answer stands without it.
	}
	return policy.Decision{}, err
}

// checkWorkload refuses unless some grant gives the right on the target's workload, on whatever terms.
func checkWorkload(ctx context.Context, who Caller, right actions.Right, target actions.Target) error {
	_, err := who.judge(ctx, askFor(right, target), target, func(ask policy.Ask) (policy.Decision, error) {
		return policy.Decision{}, who.scope.Covers(ask)
	})
	return err
}

// Covers reports whether some grant gives the plan's right on its workload. It chooses what a change of many takes in, and authorizes
// nothing.
func (c Caller) Covers(ctx context.Context, plan actions.Plan) bool {
	return checkWorkload(ctx, c, plan.Right, plan.Subject()) == nil
}

// checkSharedHolds refuses a release that would also end the hold for a workload that the caller may not hold. One Application's hold
// serves all of its workloads, and a park or a group names only one of them in it.
func (g *Gate) checkSharedHolds(ctx context.Context, who Caller, plan actions.Plan) error {
	if hold, isHold := plan.Change.Action.(actions.Hold); !isHold || !hold.Release {
		return nil
	}
	right, holds := string(plan.Right), change.HoldsLike(change.OwedIn(g.config.Journal.Open(), ""), plan.Change)
	resting := change.CoveredBy(g.config.Journal.All(), plan.Change, change.HeldSince(holds, g.config.Clock.Now()))
	for _, hold := range holds {
		resting = append(resting, hold.Step())
	}
	for _, step := range resting {
		target := step.Target()
		if who.scope.Narrows(right, target.Namespace) && who.scope.May(right, target.Namespace) {
			if err := checkWorkload(ctx, who, plan.Right, target); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasRight reports whether any of the plans takes one of the rights.
func hasRight(plans []actions.Plan, wanted ...actions.Right) bool {
	return slices.ContainsFunc(plans, func(plan actions.Plan) bool { return slices.Contains(wanted, plan.Right) })
}
