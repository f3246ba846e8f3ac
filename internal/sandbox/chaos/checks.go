package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// takeoverLimit is how long a dead replica's work may lie, while the API server is up.
const takeoverLimit = 30 * time.Second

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
	}
}

func (l *ledger) writesWhere(broken func(trace) bool) (breaches []string) {
	for _, t := range l.traces {
		if broken(t) {
			line := fmt.Sprintf("%s, at revision %d", t.edit, t.revision)
			if t.record != nil {
				line += "\n" + l.story(t.record)
			}
			breaches = append(breaches, line)
		}
	}
	return breaches
}

// story gives what it takes to understand a breach: a record's states, and what was said of it.
func (l *ledger) story(r *record) string {
	lines := []string{fmt.Sprintf("  record %s planned %s", r.id, r.plan)}
	for _, v := range r.versions {
		lines = append(lines, fmt.Sprintf("    %d: %s %s %s %s %v", v.revision, v.owner, v.state, v.timer, v.progress, v.absorbs))
	}
	for _, w := range l.writes {
		if w.field == r.plan.field && w.revision > r.versions[0].revision && w.revision < r.last().revision {
			lines = append(lines, fmt.Sprintf("    %d: %s → %s, by the bot: %t", w.revision, w.from, w.to, w.byBot))
		}
	}
	for _, m := range l.messages {
		if m.channel == r.channel && r.isSubjectOf(m) && !m.at.Before(r.versions[0].at) {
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
			return !slices.ContainsFunc(l.requests, func(q request) bool {
				return q.timed && q.person == t.record.asker && q.field == t.field && q.to == t.record.plan.to && !q.cleared.IsZero()
			})
		}
		return t.request == nil || t.request.cleared.IsZero() || t.at.Before(t.request.cleared)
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

func unreverted(l *ledger) []string {
	return l.writesWhere(func(t trace) bool {
		if t.request == nil || !t.request.timed || l.writeOf(t.record, true) != nil {
			return false
		}
		// One timed change can undo another, and is then its own way back.
		if t.record.last().back == t.to {
			return false
		}
		// Without a revert of its own, a change must have given way to a later one.
		if !l.writtenSince(t.revision, t.field, "") {
			return !l.told(t.record, "I cannot put it back")
		}
		return !l.writtenSince(t.revision, t.field, t.record.last().back) && !l.absorbed(t.record) &&
			!l.told(t.record, "I left it as I found it") && !l.told(t.record, hedge)
	})
}

// absorbed reports whether a later timed change has taken over the way back.
func (l *ledger) absorbed(r *record) bool {
	return slices.ContainsFunc(l.records, func(later record) bool {
		return later.last().state == "applied" && slices.Contains(later.versions[0].absorbs, r.id)
	})
}

// told reports whether the asker was pinged, or told in private, with these words.
func (l *ledger) told(r *record, words string) bool {
	return slices.ContainsFunc(l.messages, func(m message) bool {
		return m.status == "" && m.channel == r.channel && !m.at.Before(r.versions[0].at) &&
			slices.Contains(m.reaches, r.asker) && strings.Contains(m.text, words) && r.isSubjectOf(m)
	})
}

// takeover is how long a record lay between its owner's end and its next owner.
type takeover struct {
	record   string
	took     time.Duration
	inOutage bool
}

func (l *ledger) takeovers() (all []takeover) {
	for _, r := range l.records {
		for i, next := range r.versions[1:] {
			died, dead := l.deaths[r.versions[i].owner]
			if dead && next.owner != r.versions[i].owner && next.at.After(died) {
				overlaps := func(outage span) bool { return outage.from.Before(next.at) && outage.to.After(died) }
				all = append(all, takeover{r.id, next.at.Sub(died), slices.ContainsFunc(l.outages, overlaps)})
			}
		}
	}
	return all
}

func lateTakeovers(l *ledger) (breaches []string) {
	for _, t := range l.takeovers() {
		if t.took > takeoverLimit && !t.inOutage {
			breaches = append(breaches, fmt.Sprintf("record %s lay for %s", t.record, t.took))
		}
	}
	for _, r := range l.records {
		if _, dead := l.deaths[r.last().owner]; dead && !r.last().closed {
			breaches = append(breaches, "nobody took over record "+r.id)
		}
	}
	return breaches
}
