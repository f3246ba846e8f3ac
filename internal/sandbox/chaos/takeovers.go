package chaos

import (
	"fmt"
	"slices"
	"time"
)

// takeoverLimit is how long a dead replica's work may lie, while the API server is up and its successor runs. A replica judges
// a lease by what it has seen itself, so one that has just started or was paused has to watch for a whole lease first.
const takeoverLimit = 30 * time.Second

// takeover is how long a record lay between its owner's end and its next owner.
type takeover struct {
	record, successor string
	took              time.Duration
	// watched is the part of that time since the successor last started or resumed, and could know of the end.
	watched  time.Duration
	inOutage bool
}

func (l *ledger) takeovers() (all []takeover) {
	for _, r := range l.records {
		for i, next := range r.versions[1:] {
			died, dead := l.deaths[r.versions[i].owner]
			if r.step == 0 && dead && next.owner != r.versions[i].owner && next.at.After(died) {
				took := next.at.Sub(died)
				watched := min(took, l.awakeFor(next.owner, next.at))
				all = append(all, takeover{r.id, next.owner, took, watched, span{died, next.at}.overlaps(l.outages)})
			}
		}
	}
	return all
}

// awakeFor returns how long a replica had run without a pause, at some time.
func (l *ledger) awakeFor(replica string, at time.Time) time.Duration {
	awake := at.Sub(l.births[replica])
	for _, pause := range l.pauses[replica] {
		if pause.to.Before(at) {
			awake = min(awake, at.Sub(pause.to))
		}
	}
	return awake
}

func lateTakeovers(l *ledger) (breaches []string) {
	for _, t := range l.takeovers() {
		if t.watched > takeoverLimit && !t.inOutage {
			breaches = append(breaches, fmt.Sprintf("record %s lay for %s, until %s took it", t.record, t.took, t.successor))
		}
	}
	for _, r := range l.records {
		if _, dead := l.deaths[r.last().owner]; dead && !r.last().closed {
			breaches = append(breaches, "nobody took over record "+r.id)
		}
	}
	return breaches
}

// thefts finds records that were taken from a replica that could renew its lease.
func thefts(l *ledger) (breaches []string) {
	for _, r := range l.records {
		for i, next := range r.versions[1:] {
			owner, lately := r.versions[i].owner, span{next.at.Add(-takeoverLimit), next.at}
			died, dead := l.deaths[owner]
			// A replica that was paused takes a record back, if its write turns out to have landed.
			excuses := slices.Concat(l.outages, l.pauses[owner], l.pauses[next.owner])
			if r.step == 0 && next.owner != owner && (!dead || died.After(next.at)) && !lately.overlaps(excuses) {
				breaches = append(breaches, fmt.Sprintf("%s took record %s from %s at %s", next.owner, r.id, owner, next.at))
			}
		}
	}
	return breaches
}
