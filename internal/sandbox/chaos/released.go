package chaos

import (
	"slices"
	"strings"
	"time"
)

// The released binary is in a run to show that the two can share a journal. Its own faults cannot be mended, so this file lists those
// that are known. Each is excused for that binary alone.

func (l *ledger) isReleased(replica string) bool { return slices.Contains(l.released, replica) }

// metReleased reports whether the released binary, whose reverts go by values alone, ever owned a record.
func (l *ledger) metReleased(r *record) bool {
	return slices.ContainsFunc(r.versions, func(v version) bool { return l.isReleased(v.owner) })
}

// resentByReleased reports whether a write is a revert that the released binary sent, and made again because a colleague had set the
// timed value again.
func (l *ledger) resentByReleased(t trace) bool {
	if !t.revert || !l.isReleased(t.record.asOf(t.revision).owner) {
		return false
	}
	before, found := l.lastWrite(t.field, t.revision)
	return found && !before.byBot && before.to == t.record.plan.to
}

// spoiltByReleased reports whether a card is one that the released binary is known to get wrong. Made says that its change was made.
func (l *ledger) spoiltByReleased(r *record, card *message, made bool) bool {
	if !l.isReleased(r.last().owner) {
		return false
	}
	switch card.status {
	case "No longer watching":
		// It gives up at the first refusal of an API server that has just started, and says so.
		return made && strings.Contains(card.text, "does not allow Deckhand to list")
	case "Paused":
		// It heads a resume so, once someone has paused again.
		since := r.versions[0].revision
		return made && r.plan.key == keyPaused && l.writtenSince(since, r.plan.field, "false") && l.writtenSince(since, r.plan.field, "true")
	case "Please confirm", "Needs approval", "In progress", "Putting back":
		// Slack refuses its edits of a card that has rich text, and it cannot finish one whose timer was superseded.
		return card.richText || r.last().timer == "superseded"
	}
	return false
}

// leftByReleased reports whether a stray is a copy of a card that the released binary had to post. It posts a card whole.
func (l *ledger) leftByReleased(stray message) bool {
	hadToPost := func(v version) bool { return l.isReleased(v.owner) && v.message == "" }
	return slices.ContainsFunc(l.records, func(r record) bool {
		return r.channel == stray.channel && (r.outlined || r.isNamedIn(stray.text)) && slices.ContainsFunc(r.versions, hadToPost)
	})
}

// misreadLease is how much longer than it should the successor takes a dead replica for alive. The released binary believes the time
// that a lease gives, though its holder's clock was ahead.
func (l *ledger) misreadLease(dead, successor string) time.Duration {
	if !l.isReleased(successor) {
		return 0
	}
	return l.clocksAhead[dead]
}

// nameOf marks the replicas that ran the released binary.
func (l *ledger) nameOf(replica string) string {
	if l.isReleased(replica) {
		return replica + " (released)"
	}
	return replica
}
