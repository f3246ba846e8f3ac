package view

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// Title says what a plan does, in plain text: "Scale web 3 → 5".
func Title(plan actions.Plan) string {
	const mostEdits = 3
	edits := editLines(plan.Edits)
	if len(edits) > mostEdits {
		edits = append(edits[:mostEdits-1], fmt.Sprintf("and %d more", len(edits)-mostEdits+1))
	}
	detail := join("; ", edits...)
	if detail != "" && !inHeadline(plan.Edits) {
		detail = "(" + detail + ")"
	}
	return join(" ", plan.Verb, subject(plan.Change.Target), detail)
}

func subject(target actions.Target) string {
	if target.Name == "" {
		return target.Namespace
	}
	return target.Name
}

// headline is Title as markup, with the edits only if they are one short pair.
func headline(plan actions.Plan) markup {
	text := bold(plan.Verb) + " " + code(subject(plan.Change.Target))
	if inHeadline(plan.Edits) {
		text += " " + escape(editLines(plan.Edits)[0])
	}
	return text
}

func inHeadline(edits []actions.Edit) bool { return len(edits) == 1 && edits[0].Field == "" }

func editLines(edits []actions.Edit) []string {
	all := make([]string, len(edits))
	for i, edit := range edits {
		all[i] = join(": ", edit.Field, join(" → ", shorten(edit.From, 200), shorten(edit.To, 200)))
	}
	return all
}

func drawEdits(s *sheet, plan actions.Plan) {
	if !inHeadline(plan.Edits) {
		s.say(editLines(plan.Edits)...)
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
	s.say(fmt.Sprintf("During the rollout: at most %s, at least %d available.", count(preview.MostPods, "pod"), preview.LeastAvailable))
	s.aside("Terminating pods are not counted.")
}

// picture draws each step beside the share of pods that are new after it. It fits a phone.
func picture(preview actions.RolloutPreview) string {
	const cells, mostRows = 10, 6
	var total, started int32
	for _, step := range preview.Steps {
		total += step.Start
	}
	// The steps that were left out go at the pace of the last one.
	total += int32(preview.MoreSteps) * preview.Steps[len(preview.Steps)-1].Start
	shown := preview.Steps[:min(len(preview.Steps), mostRows)]
	var rows []string
	for _, step := range shown {
		started += step.Start
		full := int(started * cells / max(total, 1))
		rows = append(rows, fmt.Sprintf("%s%s +%d −%d", strings.Repeat("█", full), strings.Repeat("░", cells-full), step.Start, step.Stop))
	}
	if more := len(preview.Steps) - len(shown) + preview.MoreSteps; more > 0 {
		rows = append(rows, "and "+count(more, "more step"))
	}
	return strings.Join(rows, "\n")
}
