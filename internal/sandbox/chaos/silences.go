package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// silenceSlack is how long after its record has ended a silence may still run: the bot leaves one alone that is about to end.
const silenceSlack = 3 * time.Second

// silence is one that Alertmanager has at the end of a run. It keeps those that have expired.
type silence struct {
	// comment has the ID of its record.
	comment, matchers string
	from, to          time.Time
}

func (l *ledger) silencesOf(r *record) []silence {
	return slices.DeleteFunc(slices.Clone(l.silences), func(s silence) bool { return !strings.Contains(s.comment, "record="+r.id+"]") })
}

// wrongSilences finds those that nobody agreed to, that were made twice, or that outlasted their record.
func wrongSilences(l *ledger) (breaches []string) {
	explained, asked := 0, map[*request]bool{}
	for i := range l.records {
		r := &l.records[i]
		own := l.silencesOf(r)
		if explained += len(own); len(own) == 0 {
			continue
		}
		breach := func(what string) { breaches = append(breaches, fmt.Sprintf("%s: %v\n%s", what, own, l.story(r))) }
		at := slices.IndexFunc(l.requests, func(q request) bool { return l.asks(&q, r) && !q.cleared.IsZero() })
		switch {
		case at < 0:
			breach("nobody agreed to these silences")
		case asked[&l.requests[at]]:
			breach("one request made two changes")
		default:
			asked[&l.requests[at]] = true
		}
		ended := r.firstThat(func(v version) bool { return v.state == "applied" && !v.isRunning() })
		for j, s := range own {
			if slices.ContainsFunc(own[:j], func(other silence) bool { return other.matchers == s.matchers }) {
				breach("a silence was made twice")
			}
			if s.to.After(ended.at.Add(silenceSlack + l.widestSkew())) {
				breach("a silence outlasted its record")
			}
		}
	}
	if explained != len(l.silences) {
		breaches = append(breaches, fmt.Sprintf("%d of these silences have no record: %v", len(l.silences)-explained, l.silences))
	}
	return breaches
}

func (l *ledger) widestSkew() (widest time.Duration) {
	for _, ahead := range l.clocksAhead {
		widest = max(widest, ahead.Abs())
	}
	return widest
}

// faultOfSilence compares what a card says with what Alertmanager has.
func (l *ledger) faultOfSilence(r *record, card *message) string {
	made := len(l.silencesOf(r)) > 0
	switch {
	case card == nil && made:
		return "its write has no card"
	case card == nil:
		return ""
	case !slices.Contains([]string{"Ended", "Not done", "Cancelled", "Denied", "Expired"}, card.status):
		return unfinished
	case made != (card.status == "Ended"), strings.Contains(card.text, "in Alertmanager"), strings.Contains(card.text, "no longer has it"):
		// Nobody but the bot touches Alertmanager in a run.
		return "Alertmanager contradicts its card"
	}
	return ""
}
