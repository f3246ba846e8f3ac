package change

import (
	"iter"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
)

// Idleness is a way in which a workload does no work until somebody remembers it.
type Idleness int

// The ways to leave a workload idle.
const (
	NotIdle Idleness = iota
	LeftPaused
	LeftAtZero
)

// Idleness says how the step's write leaves its target.
func (s Step) Idleness() Idleness {
	switch action := s.Plan.Change.Action.(type) {
	case actions.Pause:
		if action.Paused {
			return LeftPaused
		}
	case actions.Scale:
		if action.To == 0 {
			return LeftAtZero
		}
	}
	return NotIdle
}

// LeftIdle lists the steps that paused a workload or scaled it to zero for good, and that were the bot's last word on that. The
// records are newest first.
func LeftIdle(records iter.Seq[Record]) []Owed {
	return latestWrites(records, func(_ Record, step Step) bool {
		return step.Idleness() != NotIdle && (step.Stands() || step.mayHaveLeftIdle())
	})
}

// mayHaveLeftIdle reports whether the step left its target idle for good, if it was written at all.
func (s Step) mayHaveLeftIdle() bool {
	return s.State == Unknown && s.Idleness() != NotIdle && (s.Timer.State == Untimed || s.Timer.State == Kept)
}

// latestWrites returns, for each object and right, the newest step that was written and that the bot has not put back, if it is wanted.
func latestWrites(records iter.Seq[Record], wanted func(Record, Step) bool) []Owed {
	type subject struct {
		object types.UID
		right  actions.Right
	}
	var latest []Owed
	seen := map[subject]bool{}
	for record := range records {
		for i, step := range record.Steps {
			about, state := subject{step.Target().UID, step.Plan.Right}, step.Timer.State
			if (step.State == Applied || step.mayHaveLeftIdle()) && state != Reverted && state != Merged && !seen[about] {
				if seen[about] = true; wanted(record, step) {
					latest = append(latest, Owed{record.Clone(), i})
				}
			}
		}
	}
	return latest
}
