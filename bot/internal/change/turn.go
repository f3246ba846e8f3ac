package change

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// A field has at most one write in doubt. A step first stores that it is applying, or reverting. Its replica then waits until it has
// seen all that the journal held at that moment, and looks for another step that is in doubt on the same field. If there is one, this
// step stands aside. Of two that both store, the later is sure to see the earlier, so at most one goes on. Two that both stand aside
// try again in the order of their records.
//
// So the steps that touch a field are in one order, and each knows how those before it ended.

// longestWait is how long a change stands aside before it is given up. It covers a takeover and a read-back. A revert never gives up.
const longestWait = time.Minute

// Obstacle is the step of another record that a step, or its revert, waits for.
type Obstacle struct {
	Earlier
	Since time.Time `json:"since"`
	// UntilBack is set if it waits for that step to be put back. Otherwise it waits only for that step's write.
	UntilBack bool `json:"untilBack,omitempty"`
}

// inDoubt reports whether the step may have made a write that the journal does not yet tell all of.
func (s Step) inDoubt() bool {
	return s.State == Applying || s.owesHandOver() || s.Timer.State == Reverting
}

// queued reports whether the step stands aside for another's write, or is a revert that did and has yet to take its turn again.
func (s Step) queued() bool {
	if s.WaitsFor == nil {
		return s.Timer.State == Due
	}
	return !s.WaitsFor.UntilBack
}

// goesBefore reports whether the other step has to wait for this one, if they are on the same field. Of those that stand aside, a
// revert with an attempt that may have landed goes first.
func (s Step) goesBefore(other Step, isOlder bool) bool {
	switch {
	case !s.queued():
		return s.inDoubt()
	case s.Timer.InDoubt != other.Timer.InDoubt:
		return s.Timer.InDoubt
	}
	return other.queued() && isOlder
}

// isGoingBack reports whether the step's next write, or the one in doubt, is its revert.
func (s Step) isGoingBack() bool { return s.Timer.State.Running() && !s.owesHandOver() }

// nextFields returns the fields of the step's next write, or of the one in doubt.
func (s Step) nextFields() actions.Fields {
	if s.isGoingBack() && s.Plan.Inverse != nil {
		return s.Plan.Inverse.Fields()
	}
	return s.Plan.Change.Fields()
}

// Obstacle returns what keeps step i from its next write, among the open records.
func (r Record) Obstacle(i int, open []Record) (Obstacle, bool) {
	own := r.Steps[i]
	fields := own.nextFields()
	for _, other := range open {
		isOlder := cmp.Or(other.Created.Compare(r.Created), cmp.Compare(other.ID, r.ID)) < 0
		for j, step := range other.Steps {
			if other.ID != r.ID && step.goesBefore(own, isOlder) && fields.Interfere(step.nextFields()) {
				return Obstacle{Earlier: Owed{other, j}.earlier()}, true
			}
		}
	}
	if own.Timer.State.InForce() {
		for _, other := range OwedIn(open, r.ID) {
			if own.Plan.Inverse.WaitsFor(other.Inverse()) {
				return Obstacle{Earlier: other.earlier(), UntilBack: true}, true
			}
		}
	}
	return Obstacle{}, false
}

// StandAside takes back step i's turn to write or to revert, before anything was sent.
func (r *Record) StandAside(i int, now time.Time, obstacle Obstacle) error {
	step := &r.Steps[i]
	switch {
	case step.State == Applying:
		step.State = Cleared
	case step.Timer.State == Reverting:
		step.Timer.State = Due
		if !step.Timer.InDoubt {
			step.Timer.Revert = nil
		}
	case step.Timer.State != Overtaken:
		return ErrMovedOn
	}
	obstacle.Since, step.WaitsFor = now, &obstacle
	return nil
}

// StandsAside reports whether any step waits for another record.
func (r Record) StandsAside() bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool { return step.WaitsFor != nil })
}

// WaitsForATimer reports whether a step cannot go back until another timed change has.
func (r Record) WaitsForATimer() bool {
	return slices.ContainsFunc(r.Steps, func(step Step) bool { return step.WaitsFor != nil && step.WaitsFor.UntilBack })
}

// Resume lets the steps that stand aside try again, if what they waited for is over.
func (r *Record) Resume(now time.Time, open []Record) error {
	err := ErrMovedOn
	for i, step := range r.Steps {
		if step.WaitsFor == nil {
			continue
		}
		// A wait of another sort, or for another timer, is noted by trying again.
		obstacle, blocked := r.Obstacle(i, open)
		if blocked && (!obstacle.UntilBack || step.WaitsFor.UntilBack && obstacle.ID == step.WaitsFor.ID) {
			continue
		}
		r.Steps[i].WaitsFor, err = nil, nil
		if step.State == Cleared {
			r.Steps[i].RetryAt = now
		}
	}
	return err
}

// Delay tells step i that somebody's timed change could not go back before it does.
func (r *Record) Delay(i int, whose Person) error {
	if i >= len(r.Steps) || !r.Steps[i].Timer.State.InForce() || slices.Contains(r.Steps[i].Timer.Delays, whose) {
		return ErrMovedOn
	}
	r.Steps[i].Timer.Delays = append(slices.Clip(r.Steps[i].Timer.Delays), whose)
	return nil
}

// WrittenByAnother reports whether the values of step i, which a read-back has found, are accounted for by a step of another record.
// A replica can die after it has stored its turn, and before it has seen that it was not its turn.
// The other records may be summaries.
func (r Record) WrittenByAnother(i int, others iter.Seq[Record]) bool {
	own := r.Steps[i]
	fields := own.Plan.Change.Fields()
	for other := range others {
		for _, step := range other.Steps {
			// A revert that is in doubt too gets the benefit of it, since the value is then where that one promised it.
			revertedSince := step.Plan.Inverse != nil &&
				(step.Timer.State == Reverted && !step.Receipt.At.Before(r.Created) || step.Timer.MayHaveReverted())
			stands := !other.Closed && step.State == Applied && !step.Progress.Overwritten && !step.Timer.MayHaveReverted() &&
				(step.Stands() || step.Timer.State.InForce())
			switch {
			case other.ID == r.ID || own.Hold || len(fields) == 0:
			case stands && fields.Equal(step.Plan.Change.Fields()), revertedSince && fields.Equal(step.Plan.Inverse.Fields()):
				return true
			}
		}
	}
	return false
}
