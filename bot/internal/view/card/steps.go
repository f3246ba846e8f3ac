package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// overview returns the one step that a card is drawn from: the record's main step, or else a summary of its steps with a row for each.
func overview(record change.Record) change.Step {
	whole := summarize(record)
	// A group's outline has no values, nor has a plan that finds its value in place today.
	if record.Timing.Booking != nil && len(whole.Plan.Edits) == 0 {
		whole.Plan.Edits = schedule.Head(record).Edits
	}
	return whole
}

func summarize(record change.Record) change.Step {
	whole, first := record.Main(), record.First()
	if first.State != change.Applied {
		whole.State, whole.Failure = first.State, first.Failure
	}
	if record.Outline == nil {
		return whole
	}
	whole.Plan, whole.Origin, whole.Supersedes, whole.Timer = outlineOf(record), nil, nil, groupTimer(record)
	whole.Progress, whole.VerdictAt = actions.Progress{State: actions.Done}, first.Receipt.At
	if whole.State = first.State; record.IsPark() {
		return whole // [tallyPark] takes the place of its rows.
	}
	for _, step := range record.Steps {
		if step.Hold {
			continue
		}
		row := stepRow(step)
		row.Name = rowName(record, step, row.Name)
		whole.Progress.Pods = append(whole.Progress.Pods, row)
		whole.Progress.State = worse(whole.Progress.State, row.State)
		whole.Progress.Total++
		if row.State == actions.Done {
			whole.Progress.Ready++
		}
		if !step.State.Abandoned() {
			whole.Supersedes = append(whole.Supersedes, step.Supersedes...)
		}
		if step.VerdictAt.After(whole.VerdictAt) {
			whole.VerdictAt = step.VerdictAt
		}
	}
	whole.Progress.Summary = fmt.Sprintf("%d of %d done", whole.Progress.Ready, whole.Progress.Total)
	if record.IsDrain() {
		whole.Progress = drainProgress(record)
	}
	return whole
}

// worse returns the state that speaks for two steps. Work still to be done hides a failure only if nothing is stuck.
func worse(a, b actions.State) actions.State {
	rank := func(state actions.State) int {
		return slices.Index([]actions.State{
			actions.Done, actions.Deleted, actions.Replaced, actions.Paused, actions.Unwatched, actions.PutBack, actions.Failed,
			actions.Working, actions.Stalled,
		}, state)
	}
	if rank(b) > rank(a) {
		return b
	}
	return a
}

func stepRow(step change.Step) actions.PodProgress {
	plan, isRevert := step.Latest()
	row := actions.PodProgress{Name: words.Title(plan), State: step.Progress.State, Detail: step.Progress.Summary}
	if step.Progress.Cause != "" {
		row.Detail = words.Join(". ", strings.TrimSuffix(row.Detail, "."), step.Progress.Cause)
	}
	switch timer := step.Timer; {
	case step.State == change.Cleared && step.Failure.Cause != "":
		row.State, row.Detail = actions.Stalled, "waiting. "+step.Failure.Cause
	case step.State == change.Cleared:
		row.State, row.Detail = actions.Working, "waits its turn"
	case step.State == change.Applying:
		row.State, row.Detail = actions.Working, cmp.Or(row.Detail, "under way")
		if step.Failure.Cause != "" {
			row.State, row.Detail = actions.Stalled, "waiting. "+step.Failure.Cause
		}
	case step.State == change.Failed:
		row.State, row.Detail = actions.Failed, "not done. "+step.Failure.Cause
	case step.State == change.Unknown:
		row.State, row.Detail = actions.Unwatched, "I cannot tell whether it was made"
	case timer.State == change.Deployed:
		row.Detail = "kept by a deploy"
	case timer.State == change.Due:
		row.Detail = "waiting to go back"
	case step.State.Abandoned():
		row.State, row.Detail = actions.Replaced, words.Join(". ", "not done", step.Failure.Cause)
	case timer.State == change.Failing:
		row.State, row.Detail = actions.Failed, "not put back yet. "+timer.Cause
	case timer.State == change.Left:
		row.State, row.Detail = actions.Replaced, "left as found. "+timer.Cause
	case timer.State == change.Superseded || timer.State == change.Merged:
		row.State, row.Detail = actions.Replaced, "a later change took its place"
	case isRevert:
		row.Detail = words.Join(", ", "put back", row.Detail)
	case row.Detail == "":
		row.Detail = "written"
	}
	return row
}

func rowNoun(record change.Record) string {
	if record.Outline != nil && !record.IsDrain() {
		return "step"
	}
	return "pod"
}

// drawPlannedSteps lists what a change of several steps would do, in order.
func drawPlannedSteps(s *view.Sheet, record change.Record) {
	const mostRows = 25
	if record.IsDrain() {
		drawPlannedEvictions(s, record)
		return
	}
	if len(record.Steps) == 1 && record.Outline == nil {
		return
	}
	var rows []string
	for _, step := range record.Steps[:min(len(record.Steps), mostRows)] {
		rows = append(rows, "• "+rowName(record, step, words.Title(step.Plan)))
	}
	if more := len(record.Steps) - len(rows); more > 0 {
		rows = append(rows, "and "+words.Count(more, "more step"))
	}
	s.Say(rows...)
}
