package view

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// drawProgress draws a report. Noun is what its rows are of.
func drawProgress(s *sheet, progress actions.Progress, noun string) {
	const mostPods = 12
	if progress.State == actions.Replaced || progress.State == actions.PutBack {
		progress.Total = 0 // there is nothing left to count towards
	}
	s.say(words.Join("  ", bar(progress.Ready, progress.Total), progress.Summary), progress.Cause)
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
			rows = append(rows, progressStatus(pod.State).mark+" "+pod.Name+": "+pod.Detail)
		}
	}
	if more := len(progress.Pods) - len(rows); more > 0 {
		rows = append(rows, "and "+words.Count(more, "more "+noun))
	}
	s.say(rows...)
	s.aside(progress.Notes...)
}
