package fleet

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// overwrittenByOthers reports whether a step's values are gone, and not by a later write of the bot's. The object often does not say who
// wrote, as with a count of 0, so this goes by the journal.
func (c *Cluster) overwrittenByOthers(step change.Step) bool {
	_, isRevert := step.Latest()
	replaced := step.Progress.State == actions.Replaced && step.Progress.Overwritten
	if !replaced || isRevert || step.Hold || rights.OnlyReads(step.Plan.Right) {
		return false
	}
	explains := func(other change.Step) bool { return writesSince(other, step) && touches(other, step) }
	return len(c.Journal.Matching(func(record change.Record) bool { return slices.ContainsFunc(record.Steps, explains) })) == 0
}

// writesSince reports whether a step, or its revert, has written since the earlier one, or may be doing so now.
func writesSince(step, earlier change.Step) bool {
	return step.State == change.Cleared || step.State == change.Applying || step.Timer.State == change.Reverting ||
		step.State == change.Applied && step.Receipt.At.After(earlier.Receipt.At) ||
		step.Timer.State == change.Reverted && step.Timer.Ended.After(earlier.Receipt.At)
}

// touches reports whether a step sets what the earlier one did. Where that has no fields, as a rollback has none, the object has to do.
func touches(step, earlier change.Step) bool {
	if fields := earlier.Plan.Change.Fields(); len(fields) > 0 {
		return fields.Overlap(step.Plan.Change.Fields())
	}
	return step.Target().UID == earlier.Target().UID && !rights.OnlyReads(step.Plan.Right)
}
