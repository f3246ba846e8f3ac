package card

import (
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// rowName is a step's title, with its namespace where the record has several.
func rowName(record change.Record, step change.Step, title string) string {
	if isGroup(record) && record.Target().Namespace == "" {
		return title + " in " + step.Target().Namespace
	}
	return title
}

// isGroup reports whether a record is of several workloads, and so of no one object.
func isGroup(record change.Record) bool {
	return record.Outline != nil && record.Outline.Change.Target.Kind == ""
}

// groupStatus speaks where some rows were replaced or never written, so that one row's fate does not head them all.
func groupStatus(record change.Record, whole change.Step) (Status, bool) {
	switch {
	case !isGroup(record) || whole.Progress.State != actions.Replaced:
	case record.Steps[len(record.Steps)-1].State == change.Cancelled:
		return Status{view.MarkOver, "Stopped"}, true
	case whole.Progress.Ready == 0:
	default:
		return Status{view.MarkWarning, "Partly replaced"}, true
	}
	return Status{}, false
}

// outlineOf adds what a group's steps say of themselves. That is not stored in the outline, since a hold changes it.
func outlineOf(record change.Record) actions.Plan {
	outline := *record.Outline
	if !isGroup(record) || record.IsPark() {
		return outline
	}
	plans := record.Plans()
	outline.Effects = slices.Concat(outline.Effects, sayOnce(plans, actions.Plan.AllEffects))
	outline.Warnings = slices.Concat(outline.Warnings, sayOnce(plans, actions.Plan.OwnWarnings))
	outline.Contested = outline.Contested || slices.ContainsFunc(plans, func(plan actions.Plan) bool { return plan.Contested })
	return outline
}

// sayOnce returns each sentence that the plans have once, after the names of those that it is about.
func sayOnce(plans []actions.Plan, of func(actions.Plan) []string) (lines []string) {
	const namesInLine = 6
	var sentences []string
	all, about := map[actions.Target]bool{}, map[string][]actions.Target{}
	for _, plan := range plans {
		target := plan.Change.Target
		all[target] = true
		for _, sentence := range of(plan) {
			if len(about[sentence]) == 0 {
				sentences = append(sentences, sentence)
			}
			if !slices.Contains(about[sentence], target) {
				about[sentence] = append(about[sentence], target)
			}
		}
	}
	for _, sentence := range sentences {
		if len(all) > 1 && len(about[sentence]) == len(all) {
			lines = append(lines, "For each: "+sentence)
			continue
		}
		for targets := range slices.Chunk(about[sentence], namesInLine) {
			var names []string
			for _, target := range targets {
				names = append(names, target.Name)
			}
			lines = append(lines, strings.Join(names, ", ")+": "+sentence)
		}
	}
	return lines
}
