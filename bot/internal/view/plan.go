package view

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// headline is Title as markup, with the edits only if they are one short pair.
func headline(plan actions.Plan) markup {
	text := bold(plan.Verb) + " " + code(words.Subject(plan.Change.Target))
	if words.InHeadline(plan.Edits) {
		text += " " + escape(words.EditLines(plan.Edits)[0])
	}
	return text
}

func drawEdits(s *sheet, plan actions.Plan) {
	if !words.InHeadline(plan.Edits) {
		s.say(words.EditLines(plan.Edits)...)
	}
	s.verbatim(plan.Diff)
}

// drawConsequences shows all that a person should know before saying yes.
func drawConsequences(s *sheet, plan actions.Plan) {
	s.say(plan.Effects...)
	drawWarnings(s, plan.Warnings)
	if plan.Rollout != nil {
		drawRollout(s, *plan.Rollout)
	}
}

func drawWarnings(s *sheet, warnings []string) {
	marked := make([]string, len(warnings))
	for i, warning := range warnings {
		marked[i] = markWarning + " " + warning
	}
	s.say(marked...)
}

func drawRollout(s *sheet, preview actions.RolloutPreview) {
	s.say(fmt.Sprintf("During the rollout: at most %s, at least %d available.", words.Count(preview.MostPods, "pod"), preview.LeastAvailable))
	s.aside("Terminating pods are not counted.")
}

// picture draws each step beside the share of pods that are new after it. It fits a phone.
func picture(preview actions.RolloutPreview) string {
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
