package chaos

import (
	"fmt"
	"regexp"
	"slices"
)

// isOnlyBorrowed reports whether the bot alone wrote to a field, and only for timed changes. Nobody taps Keep in a run. An autoscaler's
// values constrain each other, so they count as one.
func (l *ledger) isOnlyBorrowed(f field) bool {
	fields := []field{f}
	if autoscaler := []field{f.with(keyMin), f.with(keyMax), f.with(keyTarget)}; slices.Contains(autoscaler, f) {
		fields = autoscaler
	}
	byOutsider := func(w write) bool { return !w.byBot && slices.Contains(fields, w.field) }
	forGood := func(r record) bool {
		return slices.Contains(fields, r.plan.field) && (r.last().state == "applied" || l.writeOf(&r, false) != nil) && !l.isTimed(&r)
	}
	_, inGit := l.declared[f]
	return !inGit && !slices.ContainsFunc(l.writes, byOutsider) && !slices.ContainsFunc(l.records, forGood)
}

// borrowed lists the fields that were written, and only borrowed.
func (l *ledger) borrowed() (fields []field) {
	seen := map[field]bool{}
	for _, w := range l.writes {
		if _, known := l.initial[w.field]; known && !seen[w.field] && l.isOnlyBorrowed(w.field) {
			fields = append(fields, w.field)
		}
		seen[w.field] = true
	}
	return fields
}

// unreturned knows no excuse: whatever was killed, and whatever people were told, the value must be back.
func unreturned(l *ledger) (breaches []string) {
	for _, f := range l.borrowed() {
		if l.valueOf(f) == l.initial[f] {
			continue
		}
		line := fmt.Sprint("the run took ", edit{f, l.initial[f], l.valueOf(f)})
		// The fault lies with the first change after the value was last right.
		var first *record
		for _, t := range l.traces {
			if t.field == f && t.from == l.initial[f] && t.record != nil {
				first = t.record
			}
		}
		if first != nil {
			line += "\n" + l.story(first)
		}
		breaches = append(breaches, line)
	}
	return breaches
}

var (
	someone = regexp.MustCompile(`(?i)\bsome(one|body)\b`)
	// someoneYetToAct is no blame, as in "until someone releases it".
	someoneYetToAct = regexp.MustCompile(`\b(until|or) someone\b`)
)

// falseBlame finds a card or a notice that lays the bot's own work at a stranger's door.
func falseBlame(l *ledger) (breaches []string) {
	for _, f := range l.borrowed() {
		for i := range l.records {
			r := &l.records[i]
			blames := func(m message) bool {
				isCard, isNotice := m.ts == r.last().message, m.thread == r.last().message
				return m.channel == r.channel && (isCard || isNotice) && someone.MatchString(someoneYetToAct.ReplaceAllString(m.text, ""))
			}
			if r.plan.field == f && r.last().message != "" && slices.ContainsFunc(l.messages, blames) {
				breaches = append(breaches, "its card or a notice blames someone\n"+l.story(r))
			}
		}
	}
	return breaches
}
