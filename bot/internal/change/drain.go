package change

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// waitTimeout is how long a step waits, for room or for a replica. Without an end, a forgotten drain would evict a pod days later.
const waitTimeout = time.Hour

// NewDrain returns the steps for the plans of [operate.Cluster.PlanDrain]. Once the node is cordoned, each waits out a budget or a fault.
func NewDrain(plans []actions.Plan) []Step {
	steps := make([]Step, len(plans))
	for i, plan := range plans {
		steps[i] = NewStep(plan, 0)
		steps[i].Retries = i > 0
	}
	return steps
}

// DrainSteps takes a drain apart. The verdict writes nothing, and says what is left on the node.
func (r Record) DrainSteps() (cordon Step, evictions []Step, verdict Step) {
	last := len(r.Steps) - 1
	return r.Steps[0], r.Steps[1:last], r.Steps[last]
}

// Unfinished reports whether a step has yet to be written, in a change that waits for nobody.
func (r Record) Unfinished() bool {
	return !r.State().Waiting() &&
		slices.ContainsFunc(r.Steps, func(step Step) bool { return step.State == Cleared || step.State == Applying })
}

// Draining reports whether the record is a drain that has begun, and has more to do.
func (r Record) Draining() bool { return r.IsDrain() && r.State() != Cleared && r.Unfinished() }

// PassedOver reports whether the step was left out because its target was gone. One that was stopped while it waited has a RetryAt.
func (s Step) PassedOver() bool {
	return s.State == Cancelled && s.Failure.Cause != "" && s.RetryAt.IsZero()
}

// NextTurn returns the index of the step that is to begin next, or -1. That is the first that has not begun, but in a drain a pod that
// waits for its budget lets other workloads' pods pass. Its own would meet the same budget.
func (r Record) NextTurn() int {
	next := slices.IndexFunc(r.Steps, func(step Step) bool { return step.State == Cleared })
	if next < 1 || !r.IsDrain() {
		return next
	}
	waiting := map[actions.Target]bool{}
	for i := next; i < len(r.Steps)-1; i++ {
		step := r.Steps[i]
		if workload := step.Plan.Subject(); step.State == Cleared && !waiting[workload] {
			if waiting[workload] = true; step.RetryAt.Before(r.Steps[next].RetryAt) {
				next = i
			}
		}
	}
	return next
}

// waitedTooLong reports whether too long has passed since the last write.
func (r Record) waitedTooLong(now time.Time) bool {
	var last time.Time
	for _, step := range r.Steps {
		if step.State == Applied && step.Receipt.At.After(last) {
			last = step.Receipt.At
		}
	}
	return !last.IsZero() && now.Sub(last) > waitTimeout
}
