package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// A park is a timed change of a whole namespace. Its steps suspend the CronJobs, and scale the workloads to zero with the StatefulSets
// last, each after the holds that it needs. It differs from a group in that a step which is refused stops no other.

// StatefulSetWait is how long the rest of a park waits for its StatefulSets to be ready again.
const StatefulSetWait = 2 * time.Minute

// Park says which part of its namespace a park is for.
type Park struct {
	// Selector is empty for all of it.
	Selector string `json:"selector,omitempty"`
}

// IsPark reports whether the record is of [KindPark].
func (r Record) IsPark() bool { return r.Park != nil }

// Parks reports whether the record is a park that has begun, or may, and has yet to go back.
func (r Record) Parks() bool {
	return r.IsPark() && r.Timing.Booking == nil && (r.InForce() || r.Unfinished())
}

// IsUnparking reports whether the record is a park that has begun to go back, or has finished that.
func (r Record) IsUnparking() bool {
	return r.IsPark() && slices.ContainsFunc(r.Steps, func(step Step) bool {
		return slices.Contains([]TimerState{Hurried, Reverting, Reverted, Failing}, step.Timer.State)
	})
}

// LeaveOut ends a park's step i with no write, and the steps that needed it as their hold. The others go on.
func (r *Record) LeaveOut(i int, now time.Time, failure Failure) error {
	step := r.Steps[i]
	if !r.IsPark() || step.State != Cleared && step.State != Applying {
		return ErrMovedOn
	}
	own, _ := step.Plan.Change.Action.(actions.Hold)
	isThis := func(wanted actions.Change) bool {
		hold, _ := wanted.Action.(actions.Hold)
		return hold.Owner.String() == own.Owner.String() && (HoldsWidely(step.Plan) || wanted.Target.UID == step.Target().UID)
	}
	for j := i; j < len(r.Steps); j++ {
		if other := &r.Steps[j]; j == i || step.Hold && other.State == Cleared && slices.ContainsFunc(other.Plan.Holds(), isThis) {
			other.State, other.Failure, other.WaitsFor = Failed, failure, nil
			r.note(Entry{Kind: EntryFailed, Step: j, At: now})
		}
	}
	return nil
}

// PlanAgain gives a park's step i, whose write was refused because the count had moved, a plan from the count that is there now.
func (r *Record) PlanAgain(i int, now time.Time, plan actions.Plan) error {
	if !r.IsPark() || r.Steps[i].State != Applying {
		return ErrMovedOn
	}
	r.Steps[i] = NewStep(plan, r.Steps[i].Timer.For)
	if r.Steps[i].RetryAt = now; r.EndedBy.ID != "" {
		r.Steps[i].State = Cancelled
	}
	return nil
}

// Unpark ends a park now: what it has yet to write is never begun, and the rest goes back.
func (r *Record) Unpark(now time.Time, by Person) error {
	if !r.Parks() {
		return ErrTimerOver
	}
	stopErr, hurryErr := r.Stop(now, by), r.Hurry(now, by)
	// A write that is under way goes back as soon as it has landed.
	writing := slices.ContainsFunc(r.Steps, func(step Step) bool { return step.State == Applying })
	if stopErr != nil && hurryErr != nil && !writing {
		return ErrTimerOver
	}
	r.Timing.Until = now
	return nil
}

// parkReverts is [Record.reverts] for a park. The StatefulSets get a head start, and a hold waits only for the steps under its owner.
func (r Record) parkReverts() []Task {
	var tasks []Task
	var notBefore time.Time
	needed := map[string]bool{} // by the kind, namespace and name of an owner
	for i, step := range slices.Backward(r.Steps) {
		hold, _ := step.Plan.Change.Action.(actions.Hold)
		goesFirst := step.Target().Kind.Can(actions.StableIdentity)
		if task, owed := step.revertTask(i); owed && (!step.Hold || !needed[hold.Owner.String()]) {
			if !goesFirst && task.At.Before(notBefore) {
				task.At = notBefore
			}
			tasks = append(tasks, task)
		}
		switch {
		case step.Timer.State.InForce():
			for _, each := range step.Plan.Holds() {
				needs, _ := each.Action.(actions.Hold)
				needed[needs.Owner.String()] = true
			}
		case step.IsStartingFirst() && notBefore.IsZero():
			notBefore = step.Receipt.At.Add(StatefulSetWait)
		}
	}
	return tasks
}

// IsStartingFirst reports whether the step is of a StatefulSet that has been put back, and is not ready yet.
func (s Step) IsStartingFirst() bool {
	starting := s.Timer.State == Reverted && !s.Followed && s.Progress.State == actions.Working
	return starting && !s.Hold && s.Target().Kind.Can(actions.StableIdentity)
}

// HoldsWidely reports whether the plan is of a hold that reaches more than its own target, as one on an Application does.
func HoldsWidely(plan actions.Plan) bool {
	hold, isHold := plan.Change.Action.(actions.Hold)
	_, bearer := hold.Bearer(plan.Change.Target)
	return isHold && bearer != plan.Change.Target
}

// Brief returns a plan without what only its question shows. A park stores hundreds.
func Brief(plan actions.Plan) actions.Plan {
	plan.Effects, plan.Alternatives, plan.Owners = nil, nil, slices.Clone(plan.Owners)
	for i := range plan.Owners {
		plan.Owners[i].Note = ""
	}
	return plan
}
