package card

import (
	"slices"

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
	for _, step := range record.Steps {
		name := step.Target().Name
		outline.Effects = slices.Concat(outline.Effects, about(name, step.Plan.AllEffects()))
		outline.Warnings = slices.Concat(outline.Warnings, about(name, step.Plan.AllWarnings()))
		outline.Contested = outline.Contested || step.Plan.Contested
	}
	return outline
}

func about(name string, sentences []string) []string {
	named := make([]string, len(sentences))
	for i, sentence := range sentences {
		named[i] = name + ": " + sentence
	}
	return named
}
