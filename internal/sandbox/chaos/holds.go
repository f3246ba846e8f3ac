package chaos

import (
	"fmt"
	"regexp"
	"slices"
)

func forgottenHolds(l *ledger) []string { return slices.Concat(l.holdsLeft(), l.holdsDropped()) }

// undoneUnderHold finds a change that Argo CD put back although it was made under a hold, and that hold had not ended.
func undoneUnderHold(l *ledger) (breaches []string) {
	held, covered := map[field]bool{}, map[field]bool{}
	for _, w := range l.writes {
		switch count := w.with(keyReplicas); {
		case !slices.Contains(l.underArgoCD, count):
		case w.key == keyHold:
			held[count], covered[count] = w.to == "true", false
		case w.byBot:
			covered[count] = held[count]
		case covered[count] && w.key == keyReplicas:
			breaches = append(breaches, "Argo CD undid a change to "+w.name+" under a hold, at "+w.at.String())
		}
	}
	return breaches
}

// holdsLeft goes by the objects' labels. One may be left only if a person asked for a hold with no end, and then it must be listed.
func (l *ledger) holdsLeft() (breaches []string) {
	for _, w := range l.writes {
		if w.key != keyHold || w.to != "true" || l.writtenSince(w.revision, w.field, "") {
			continue
		}
		wanted := slices.ContainsFunc(l.records, func(r record) bool {
			return r.plan.field == w.field && r.plan.to == "true" && r.last().state == "applied" && r.landing().revision > w.revision &&
				!l.isTimed(&r)
		})
		// A row has a title, a line of who and when, and then what still holds.
		switch listed := regexp.MustCompile(regexp.QuoteMeta(w.name) + `.*\n.*\n.*I hold `).MatchString(l.listed); {
		case !wanted:
			breaches = append(breaches, fmt.Sprintf("%s, at revision %d, was never released", w.edit, w.revision))
		case !listed:
			breaches = append(breaches, fmt.Sprintf("%s, at revision %d, is not among:\n%s", w.edit, w.revision, l.listed))
		}
	}
	return breaches
}

// holdsDropped finds what a later release would hide: a timed hold whose timer ended with the label in place, and no other to see to it.
func (l *ledger) holdsDropped() (breaches []string) {
	for i := range l.records {
		r := &l.records[i]
		if r.plan.key != keyHold || r.plan.to != "true" || r.settled || r.last().state != "applied" || !l.isTimed(r) {
			continue
		}
		end := r.firstThat(func(v version) bool { return v.state == "applied" && !v.isRunning() })
		released := slices.ContainsFunc(l.writes, func(w write) bool {
			return w.field == r.plan.field && w.to == "false" && w.revision > r.versions[0].revision && w.revision < end.revision
		})
		shared := slices.ContainsFunc(l.records, func(other record) bool {
			return other.id != r.id && other.plan.field == r.plan.field && other.asOf(end.revision).isRunning()
		})
		if end.isRunning() || !released && !shared {
			breaches = append(breaches, "a timed hold was not released\n"+l.story(r))
		}
	}
	return breaches
}
