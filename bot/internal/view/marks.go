package view

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions/health"
)

// One mark for each kind of state, the same on every card and list.
const (
	MarkAsk      = "❓"
	MarkWorking  = "⏳"
	MarkGood     = "✅"
	MarkWarning  = "⚠️"
	MarkBad      = "❌"
	MarkPaused   = "⏸️"
	MarkBack     = "↩️"
	MarkOver     = "◻️"
	MarkTimer    = "⏱️"
	MarkSchedule = "🗓️"
	MarkParked   = "🅿️"
	MarkFrozen   = "🧊"
	MarkHeld     = "🔒"
	MarkReleased = "🔓"
	MarkAlarm    = "🚨"
	MarkUnknown  = "❔"
	MarkDeploy   = "🚀"
	MarkChange   = "🔧"
	MarkHandover = "🤝"
	MarkWatching = "👀"
)

// HealthMark is the mark of something that is well, or is not.
func HealthMark(healthy bool) Markup {
	if healthy {
		return MarkGood
	}
	return MarkWarning
}

// LevelMark is the mark of a verdict.
func LevelMark(level health.Level) Markup {
	switch level {
	case health.Progressing:
		return MarkWorking
	case health.Unknown:
		return MarkUnknown
	}
	return HealthMark(level == health.OK)
}

// Readiness is as in "2/3 ready, paused".
func Readiness(ready, replicas int32, paused bool) string {
	text := fmt.Sprintf("%d/%d ready", ready, replicas)
	if paused {
		text += ", paused"
	}
	return text
}

// Outsiders opens a warning about a channel that is shared.
const Outsiders = "People from another company may read this channel"
