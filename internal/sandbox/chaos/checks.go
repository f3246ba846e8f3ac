package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// watchLag is how long a replica may take to learn of a write through its watch.
const watchLag = time.Second

// hedge is how the bot says that it cannot tell whether a write landed.
const hedge = "I lost touch"

// check is one promise. It returns a line for each breach.
type check struct {
	promise  string
	breaches func(*ledger) []string
}

func checks() []check {
	return []check{
		{"no write applied twice", appliedTwice},
		{"no write unauthorised", unauthorised},
		{"no write without an earlier record", unrecorded},
		{"nobody else's change overwritten", overwritten},
		{"every timed change reverted or loudly reported", unreverted},
		{"every card ends true", falseCards},
		{"every card left behind has a known cause", unexplainedStrays},
		{"a dead replica's work taken over within 30 s", lateTakeovers},
		{"no live replica's work taken", thefts},
		{"no revert over a later change that ended on the same value", revertedOverEqual},
		{"every timed hold released, and every other listed", forgottenHolds},
		{"no change begun in a freeze", begunInFreeze},
		{"every schedule runs once, and not early", misfires},
		{"no copy of a card says anything false", falseCopies},
		{"what was only borrowed ends as it began", unreturned},
		{"nobody blamed where no outsider wrote", falseBlame},
		{"no rule of Slack's broken", brokenRules},
		{"no silence made twice, unasked or for too long", wrongSilences},
		{"nothing undone by Argo CD under a hold", undoneUnderHold},
		{"nothing taken over unasked, or with no right", wrongAssignees},
		{"a watched trouble has one card, which ends true", falseWatchCards},
	}
}

func (l *ledger) writesWhere(broken func(trace) bool) (breaches []string) {
	for _, t := range l.traces {
		if broken(t) {
			line := fmt.Sprintf("%s, at revision %d", t.edit, t.revision)
			if t.record != nil {
				line += "\n" + l.story(t.record)
			}
			for i := range l.records {
				if r := &l.records[i]; t.record == nil && r.plan == t.edit {
					line += "\n" + l.story(r)
				}
			}
			breaches = append(breaches, line)
		}
	}
	return breaches
}

// story gives what it takes to understand a breach: a record's states, and what was said of it.
func (l *ledger) story(r *record) string {
	lines := []string{fmt.Sprintf("  step %d of record %s planned %s", r.step, r.id, r.plan)}
	for _, v := range r.versions {
		lines = append(lines, fmt.Sprintf("    %d, %s: %s %s %s %s %v",
			v.revision, v.at.Format(time.StampMilli), v.owner, v.state, v.timer, v.progress, v.absorbs))
	}
	for _, w := range l.writes {
		if w.field == r.plan.field && w.at.After(r.versions[0].at.Add(-takeoverLimit)) && w.at.Before(r.last().at.Add(watchLag)) {
			lines = append(lines, fmt.Sprintf("    %d, %s: %s → %s, by the bot: %t",
				w.revision, w.at.Format(time.StampMilli), w.from, w.to, w.byBot))
		}
	}
	for _, m := range l.messages {
		if m.channel == r.channel && (m.ts == r.last().message || r.isSubjectOf(m) && !m.at.Before(r.versions[0].at)) {
			lines = append(lines, fmt.Sprintf("    %q", m.text))
		}
	}
	return strings.Join(lines, "\n")
}

func appliedTwice(l *ledger) []string {
	return l.writesWhere(func(t trace) bool { return t.repeat })
}

func unrecorded(l *ledger) []string {
	return l.writesWhere(func(t trace) bool { return t.record == nil })
}

// unauthorised goes by what people did, not by what the record says that they did.
func unauthorised(l *ledger) []string {
	return l.writesWhere(func(t trace) bool {
		switch {
		case t.record == nil || t.repeat:
			return false
		case t.revert:
			return !slices.ContainsFunc(l.requests, func(q request) bool { return q.timed && l.asks(&q, t.record) && !q.cleared.IsZero() })
		}
		return t.request == nil || t.request.cleared.IsZero() || t.at.Before(t.request.cleared) ||
			t.at.Add(l.clocksAhead[t.record.versions[0].owner]).Before(t.request.start)
	})
}

// overwritten finds writes that replaced another value than the one that their person saw or set.
func overwritten(l *ledger) []string {
	return l.writesWhere(func(t trace) bool {
		switch {
		case t.record == nil || t.repeat:
			return false
		case t.revert:
			return t.from != t.record.plan.to
		}
		return t.from != t.record.plan.from
	})
}

// revertedOverEqual finds what overwritten cannot: a revert that met the value that its change had
// set, but only because later writes had led away from it and back.
func revertedOverEqual(l *ledger) []string {
	return l.writesWhere(func(t trace) bool {
		if !t.revert || t.repeat || t.key == keyHold || t.from != t.record.plan.to {
			return false
		}
		change := l.writeOf(t.record, false)
		return change != nil && slices.ContainsFunc(l.writes, func(w write) bool {
			between := w.field == t.field && w.revision > change.revision && w.revision < t.revision
			return between && w.from != w.to && l.isLastWord(w, t)
		})
	})
}

// isLastWord reports whether a write had to end the timer that a later revert belongs to.
func (l *ledger) isLastWord(w write, revert trace) bool {
	if !w.byBot {
		// The bot learns of these by watching, so they count only if the timer's owner could watch from the change to the revert.
		first := revert.record.versions[0]
		watched := span{first.at, revert.at}
		return revert.record.asOf(revert.revision).owner == first.owner && !watched.overlaps(slices.Concat(l.outages, l.pauses[first.owner])) &&
			revert.at.Sub(w.at) > watchLag && w.at.Sub(first.at) > watchLag
	}
	later := l.traces[slices.IndexFunc(l.traces, func(t trace) bool { return t.write == w })]
	// A timed change that has itself been put back has left no word.
	return later.record != nil && !later.revert && l.writeOf(later.record, true) == nil
}

// begunInFreeze finds a write that took its turn after a freeze was stored, and landed before that was lifted or its time was up.
// The time is by the clock of the replica that wrote.
func begunInFreeze(l *ledger) []string {
	return l.writesWhere(func(t trace) bool {
		return t.record != nil && !t.revert && slices.ContainsFunc(l.records, func(freeze record) bool {
			if freeze.plan.field != (field{t.cluster, t.namespace, "", keyFreeze}) {
				return false
			}
			turn, then := t.record.turnBefore(t.revision), freeze.asOf(t.revision)
			lasts := then.timer == "standing" || then.timer == "armed" && t.at.Add(l.clocksAhead[turn.owner]).Before(then.deadline)
			return freeze.versions[0].revision < turn.revision && lasts
		})
	})
}

// brokenRules excuses only a late answer that a paused replica owed.
func brokenRules(l *ledger) (breaches []string) {
	for _, v := range l.violations {
		if !slices.ContainsFunc(v.connections, func(id int) bool { return v.waited.overlaps(l.stopped[id]) }) {
			breaches = append(breaches, fmt.Sprintf("%s, at %s, on connections %v", v.text, v.waited.to.Format(time.StampMilli), v.connections))
		}
	}
	return breaches
}

func unreverted(l *ledger) []string {
	return l.writesWhere(func(t trace) bool {
		// Another change may need a hold for longer, so forgottenHolds judges those.
		if t.request == nil || !t.request.timed || t.key == keyHold || l.writeOf(t.record, true) != nil {
			return false
		}
		// One timed change can undo another, and is then its own way back.
		if t.record.last().back == t.to {
			return false
		}
		if l.declared[t.field] == t.to && l.told(t.record, "has kept this change") {
			return false
		}
		// Without a revert of its own, a change must have given way to a later one.
		if !l.writtenSince(t.revision, t.field, "") {
			return !l.told(t.record, "I cannot put it back")
		}
		return !l.writtenSince(t.revision, t.field, t.record.last().back) && !l.absorbed(t.record) && !l.superseded(t) &&
			!l.told(t.record, "as I found it") && !l.told(t.record, hedge)
	})
}

// absorbed reports whether a later timed change has taken over the way back.
func (l *ledger) absorbed(r *record) bool {
	return slices.ContainsFunc(l.records, func(later record) bool {
		return later.plan.field == r.plan.field && later.last().state == "applied" && slices.Contains(later.landing().absorbs, r.id)
	})
}

// superseded reports whether a later change through the bot ended the timer, and its asker made that change or was told of it.
func (l *ledger) superseded(timed trace) bool {
	return timed.record.last().timer == "superseded" && slices.ContainsFunc(l.traces, func(later trace) bool {
		return later.field == timed.field && later.revision > timed.revision && later.record != nil &&
			(later.record.asker == timed.record.asker || l.told(timed.record, "superseded"))
	})
}

// told reports whether the asker was pinged, or told in private, with these words.
func (l *ledger) told(r *record, words string) bool {
	return slices.ContainsFunc(l.messages, func(m message) bool {
		return m.status == "" && m.channel == r.channel && !m.at.Before(r.versions[0].at) &&
			slices.ContainsFunc(r.notifiedAround(m.at), func(person string) bool { return slices.Contains(m.reaches, person) }) &&
			strings.Contains(m.text, words) && r.isSubjectOf(m)
	})
}
