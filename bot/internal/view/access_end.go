package view

import (
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

func utc(t time.Time) string { return t.UTC().Format("2 Jan 15:04 UTC") }

// AccessEnding words the alarm for credentials that are about to end, or have ended.
func AccessEnding(cluster string, ends, now time.Time) (what, detail string) {
	tense := " ends on "
	if ends.Before(now) {
		tense = " ended on "
	}
	return "My access to " + cluster + tense + utc(ends) + ".",
		"Without it I can change nothing there, and put nothing back. Whoever runs me can renew it with “deckhand kubeconfig”."
}

// OutlastsAccess warns of a timed change that the bot may be unable to put back.
func OutlastsAccess(cluster string, ends time.Time) string {
	return "My access to " + cluster + " ends on " + utc(ends) + ". Unless whoever runs me renews it, I cannot put this back after that."
}

// DrawAccessEnd warns if the bot's credentials end before the timer does.
func DrawAccessEnd(s *Sheet, timer change.Timer) {
	if timer.State == change.Armed && !s.AccessEnds.IsZero() && s.AccessEnds.Before(timer.Deadline) {
		DrawWarnings(s, []string{OutlastsAccess(s.Cluster, s.AccessEnds)})
	}
}
