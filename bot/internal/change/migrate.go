package change

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// This file reads versions 1 and 2 of a record, which nothing writes. Version 1 has one step, whose keys stand beside the header's, and
// version 2 has a list of them. Neither has a kind, and both tell several states of a timer only by the fields beside the state.

type oldRecord struct {
	Header
	*OldStep
	Steps []OldStep `json:"steps"`
}

// OldStep is a step as versions 1 and 2 have it. It is exported only because encoding/json cannot fill it otherwise.
type OldStep struct {
	Step
	Timer      oldTimer     `json:"timer"`
	Supersedes []oldEarlier `json:"supersedes"`
}

type oldTimer struct {
	Timer
	// Overtaken is missing from an armed timer of the first release.
	Overtaken *bool        `json:"overtaken"`
	Absorbs   []oldEarlier `json:"absorbs"`
}

type oldEarlier struct {
	Earlier
	// Rest was what the earlier step still had to put back. That is now worked out from the two steps' fields.
	Rest json.RawMessage `json:"rest"`
}

func migrate(data []byte, version int) (Record, error) {
	var old oldRecord
	if err := json.Unmarshal(data, &old); err != nil {
		return Record{}, err
	}
	if version == 1 && old.OldStep != nil {
		old.Steps = []OldStep{*old.OldStep}
	}
	record := Record{Header: old.Header}
	for _, step := range old.Steps {
		record.Steps = append(record.Steps, step.migrated())
	}
	record.IsUndo = record.Outline != nil && record.Outline.Verb == "Revert" // it had no other mark
	return record, nil
}

func (s OldStep) migrated() Step {
	step := s.Step
	step.Timer, step.Supersedes = s.Timer.Timer, migratedEarlier(s.Supersedes)
	step.Timer.State, step.Timer.Absorbs = s.timerState(), migratedEarlier(s.Timer.Absorbs)
	migratePlan(&step.Plan)
	if step.Timer.Revert != nil {
		migratePlan(step.Timer.Revert)
	}
	for i, pod := range step.Progress.Pods {
		// The first release had no other mark.
		step.Progress.Pods[i].Unwritten = pod.Unwritten || strings.HasPrefix(pod.Detail, "never written: ")
	}
	return step
}

// migratePlan turns two sentences into facts: the one that marked a plan with nothing to write, and each owner's, which stood among the
// plan's own too.
func migratePlan(plan *actions.Plan) {
	plan.NoOp = plan.Found != ""
	isOwners := func(sentence string) bool {
		return slices.ContainsFunc(plan.Owners, func(owner actions.Owner) bool { return owner.Note == sentence })
	}
	for _, sentences := range []*[]string{&plan.Warnings, &plan.Effects} {
		if *sentences = slices.DeleteFunc(*sentences, isOwners); len(*sentences) == 0 {
			*sentences = nil
		}
	}
}

func migratedEarlier(old []oldEarlier) (earlier []Earlier) {
	for _, each := range old {
		each.Partly = each.Rest != nil
		earlier = append(earlier, each.Earlier)
	}
	return earlier
}

func (s OldStep) timerState() TimerState {
	switch timer := s.Timer; {
	case timer.State == Untimed && timer.For > 0:
		return Unarmed
	case timer.State == Reverted && timer.Revert == nil:
		return Lapsed
	case timer.State != Armed:
		return timer.State
	case timer.Deadline.IsZero():
		return Standing
	case timer.Overtaken != nil && *timer.Overtaken, timer.Overtaken == nil && s.wasOvertaken():
		return Overtaken
	case timer.By.ID != "":
		return Hurried
	}
	return Armed
}

// wasOvertaken infers that state from the progress, as the first release did.
func (s OldStep) wasOvertaken() bool {
	state, pods := s.Progress.State, s.Progress.Pods
	podsGone := len(pods) > 0 && !slices.ContainsFunc(pods, func(pod actions.PodProgress) bool { return pod.State != actions.Deleted })
	return state == actions.Deleted || (len(s.Plan.Edits) <= 1 || podsGone) && (state == actions.Replaced || state == actions.PutBack)
}
