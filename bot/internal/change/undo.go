package change

import (
	"iter"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
)

// LeftAsFound is an object that an undo does not put back, and why.
type LeftAsFound struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

// Changed returns the steps that were written and are no holds, the last first.
func (r Record) Changed() []Step {
	steps := slices.DeleteFunc(slices.Clone(r.Steps), func(step Step) bool { return step.State != Applied || step.Hold })
	slices.Reverse(steps)
	return steps
}

// LostTimer reports whether the step's timer ended with no revert, because its object was changed or deleted.
func (s Step) LostTimer() bool {
	return !s.Hold && (s.Timer.State == Overtaken || s.Timer.State == Left)
}

// LostTimers lists the steps that lost their timer, and were the bot's last word on an object of that name. The records are newest first.
func LostTimers(records iter.Seq[Record]) []Owed {
	type subject struct {
		object actions.Target
		right  actions.Right
	}
	var lost []Owed
	seen := map[subject]bool{}
	for record := range records {
		for i, step := range record.Steps {
			about := subject{step.Target(), step.Plan.Right}
			about.object.UID = ""
			if step.State != Applied || seen[about] {
				continue
			}
			if seen[about] = true; step.LostTimer() && step.Plan.Inverse != nil {
				lost = append(lost, Owed{record.Clone(), i})
			}
		}
	}
	return lost
}
