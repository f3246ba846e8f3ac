package view

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// One mark for each kind of state, the same on every card and list.
const (
	markAsk     = "❓"
	markWorking = "⏳"
	markGood    = "✅"
	markWarning = "⚠️"
	markBad     = "❌"
	markPaused  = "⏸️"
	markBack    = "↩️"
	markOver    = "◻️"
	markTimer   = "⏱️"
	markFrozen  = "🧊"
	markAlarm   = "🚨"
)

// status is a mark with its word.
type status struct{ mark, word string }

func progressStatus(state actions.State) status {
	switch state {
	case actions.Done:
		return status{markGood, "Done"}
	case actions.Stalled:
		return status{markWarning, "Stalled"}
	case actions.Failed:
		return status{markBad, "Failed"}
	case actions.Paused:
		return status{markPaused, "Paused"}
	case actions.Replaced:
		return status{markOver, "Replaced"}
	case actions.PutBack:
		return status{markWarning, "Overridden"}
	case actions.Deleted:
		return status{markOver, "Deleted"}
	case actions.Unwatched:
		return status{markWarning, "No longer watching"}
	}
	return status{markWorking, "In progress"}
}

func health(healthy bool) markup {
	if healthy {
		return markGood
	}
	return markWarning
}

func bar(ready, total int32) string {
	const cells = 10
	if total <= 0 {
		return ""
	}
	full := int(min(max(ready, 0), total) * cells / total)
	return strings.Repeat("▰", full) + strings.Repeat("▱", cells-full)
}

func readiness(ready, replicas int32, paused bool) string {
	text := fmt.Sprintf("%d/%d ready", ready, replicas)
	if paused {
		text += ", paused"
	}
	return text
}
