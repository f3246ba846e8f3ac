package card

import (
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// drawProgress draws a report. Noun is what its rows are of.
func drawProgress(s *view.Sheet, progress actions.Progress, noun string) {
	const mostPods = 12
	if progress.State == actions.Replaced || progress.State == actions.PutBack {
		progress.Total = 0 // there is nothing left to count towards
	}
	s.Say(words.Join("  ", bar(progress.Ready, progress.Total), progress.Summary), progress.Cause)
	if len(progress.Pods) == 1 && progress.Pods[0].Detail == progress.Summary {
		progress.Pods = nil
	}
	// In a long list, the pods that are fine are the first to give way.
	var rows []string
	spare := mostPods
	for _, pod := range progress.Pods {
		if pod.State != actions.Done {
			spare--
		}
	}
	for _, pod := range progress.Pods {
		if pod.State == actions.Done {
			if spare--; spare < 0 {
				continue
			}
		}
		if len(rows) < mostPods {
			rows = append(rows, ProgressStatus(pod.State).Mark+" "+pod.Name+": "+pod.Detail)
		}
	}
	if more := len(progress.Pods) - len(rows); more > 0 {
		rows = append(rows, "and "+words.Count(more, "more "+noun))
	}
	s.Say(rows...)
	s.Aside(progress.Notes...)
}

// Status is a mark with its word.
type Status struct{ Mark, Word string }

// ProgressStatus returns the mark and the word for a state.
func ProgressStatus(state actions.State) Status {
	switch state {
	case actions.Done:
		return Status{view.MarkGood, "Done"}
	case actions.Stalled:
		return Status{view.MarkWarning, "Stalled"}
	case actions.Failed:
		return Status{view.MarkBad, "Failed"}
	case actions.Paused:
		return Status{view.MarkPaused, "Paused"}
	case actions.Replaced:
		return Status{view.MarkOver, "Replaced"}
	case actions.PutBack:
		return Status{view.MarkWarning, "Overridden"}
	case actions.Deleted:
		return Status{view.MarkOver, "Deleted"}
	case actions.Unwatched:
		return Status{view.MarkWarning, "No longer watching"}
	}
	return Status{view.MarkWorking, "In progress"}
}

func bar(ready, total int32) string {
	const cells = 10
	if total <= 0 {
		return ""
	}
	full := int(min(max(ready, 0), total) * cells / total)
	return strings.Repeat("▰", full) + strings.Repeat("▱", cells-full)
}
