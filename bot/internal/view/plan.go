package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Headline is Title as markup, with the edits only if they are one short pair.
func Headline(plan actions.Plan) Markup {
	before, after := words.AroundSubject(plan)
	text := Bold(before) + " " + Code(words.Subject(plan.Change.Target))
	if after != "" {
		text += " " + Bold(after)
	}
	if words.InHeadline(plan.Edits) {
		text += " " + Escape(words.EditLines(plan.Edits)[0])
	}
	return text
}

// DrawEdits shows what a plan changes, as far as its headline does not. Fields whose values are hidden are in small print.
func DrawEdits(s *Sheet, plan actions.Plan) {
	if !words.InHeadline(plan.Edits) {
		s.Say(words.EditLines(slices.DeleteFunc(slices.Clone(plan.Edits), actions.Edit.Hidden))...)
		s.Aside(words.EditLines(slices.DeleteFunc(slices.Clone(plan.Edits), func(edit actions.Edit) bool { return !edit.Hidden() }))...)
	}
	s.Verbatim(plan.Diff)
}

// DrawConsequences shows all that a person should know before saying yes, the warnings first.
func DrawConsequences(s *Sheet, plan actions.Plan) {
	DrawWarnings(s, plan.OwnerWarnings())
	DrawOwnConsequences(s, plan)
}

// DrawOwnConsequences is [DrawConsequences] for a message that has already said who would undo the plan.
func DrawOwnConsequences(s *Sheet, plan actions.Plan) {
	DrawWarnings(s, plan.OwnWarnings())
	const uncounted = "Terminating pods are not counted."
	switch {
	case plan.Rollout == nil:
		s.Say(plan.AllEffects()...)
	case plan.Contested: // Whether it will last matters more than how the pods go.
		s.Aside(words.Join(" ", append(plan.AllEffects(), rolloutBounds(*plan.Rollout), uncounted)...))
	default:
		s.Say(append(plan.AllEffects(), rolloutBounds(*plan.Rollout))...)
		s.Aside(uncounted)
	}
}

// DrawWarnings adds a marked line for each warning.
func DrawWarnings(s *Sheet, warnings []string) {
	marked := make([]string, len(warnings))
	for i, warning := range warnings {
		marked[i] = MarkWarning + " " + warning
	}
	s.Say(marked...)
}

func rolloutBounds(preview actions.RolloutPreview) string {
	return fmt.Sprintf("During the rollout: at most %s, at least %d available.", words.Count(preview.MostPods, "pod"), preview.LeastAvailable)
}

// RolloutPicture draws each step beside the share of pods that are new after it. It fits a phone.
func RolloutPicture(preview actions.RolloutPreview) string {
	const cells, mostRows = 10, 6
	var total, started int32
	for _, step := range preview.Waves {
		total += step.Start
	}
	// The steps that were left out go at the pace of the last one.
	total += int32(preview.MoreWaves) * preview.Waves[len(preview.Waves)-1].Start
	shown := preview.Waves[:min(len(preview.Waves), mostRows)]
	var rows []string
	for _, step := range shown {
		started += step.Start
		full := int(started * cells / max(total, 1))
		rows = append(rows, fmt.Sprintf("%s%s +%d −%d", strings.Repeat("█", full), strings.Repeat("░", cells-full), step.Start, step.Stop))
	}
	if more := len(preview.Waves) - len(shown) + preview.MoreWaves; more > 0 {
		rows = append(rows, "and "+words.Count(more, "more step"))
	}
	return strings.Join(rows, "\n")
}

// DrawLoad says how an autoscaler is coping.
func DrawLoad(s *Sheet, autoscaler actions.Autoscaler, more ...string) {
	var lines []string
	if autoscaler.Limited != "" {
		lines = append(lines, "It is "+autoscaler.Limited)
	}
	if autoscaler.Resting != "" {
		lines = append(lines, "It is "+autoscaler.Resting)
	}
	if len(autoscaler.Load) > 0 {
		lines = append(lines, "Load: "+strings.Join(autoscaler.Load, ", "))
	}
	s.Aside(append(lines, more...)...)
}
