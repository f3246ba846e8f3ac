package chaos

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// requestLife is the longest from a person's request to its record: the bot's own limit,
// Slack's retries, and a pause of the replica.
const requestLife = 70 * time.Second

// trace is a write of the bot's, followed back to its record and its request. Either may be missing.
type trace struct {
	write
	record  *record
	request *request
	// revert marks the write that puts a change back, and repeat one whose cause had its write already.
	revert, repeat bool
}

// ledger is the evidence, with each of the bot's writes traced.
type ledger struct {
	evidence
	traces []trace
}

func newLedger(e evidence) *ledger {
	l := &ledger{evidence: e}
	for _, w := range e.writes {
		if !w.byBot {
			continue
		}
		t := l.findRecord(w)
		if t.record != nil && !t.revert && !t.repeat {
			t.request, t.repeat = l.findRequest(t.record)
		}
		l.traces = append(l.traces, t)
	}
	return l
}

// findRecord looks for a record that had announced this write when it was stored. Of several, the
// one that explains it best wins.
func (l *ledger) findRecord(w write) trace {
	best, bestScore := trace{write: w}, -1
	for i := range l.records {
		r := &l.records[i]
		if r.plan.field != w.field {
			continue
		}
		then, t := r.asOf(w.revision), trace{write: w, record: r}
		expects, succeeded := r.plan.from, r.last().state == "applied"
		switch {
		case then.state == "applying" && r.plan.to == w.to:
		case then.state == "failed" && succeeded && r.plan.to == w.to: // It landed after it was given up, and the bot owned up to it.
		case then.timer == "reverting" && then.back == w.to:
			t.revert, expects, succeeded = true, r.plan.to, r.last().timer == "reverted"
		default:
			continue
		}
		t.repeat = l.writeOf(r, t.revert) != nil
		// Between equals, a replica that kept its record is likelier to have written than one that died.
		score := 0
		for _, merit := range []bool{!t.repeat, expects == w.from, succeeded, then.owner == r.last().owner} {
			if score *= 2; merit {
				score++
			}
		}
		if score >= bestScore {
			best, bestScore = t, score
		}
	}
	return best
}

// findRequest returns the latest request that fits a record and has had no write yet.
func (l *ledger) findRequest(r *record) (found *request, repeat bool) {
	for i := range slices.Backward(l.requests) {
		q := &l.requests[i]
		if !l.asks(q, r) {
			continue
		}
		if !slices.ContainsFunc(l.traces, func(t trace) bool { return t.request == q && t.record.id != r.id }) {
			return q, false
		}
		found, repeat = q, true
	}
	return found, repeat
}

func (l *ledger) asks(q *request, r *record) bool {
	age := r.versions[0].at.Sub(q.at)
	if q.person != r.asker || q.channel != r.channel || q.reason != r.reason || age < 0 || age > requestLife {
		return false
	}
	asked := edit{q.field, cmp.Or(q.from, r.plan.from), cmp.Or(q.to, r.plan.to)}
	// A timed change shares a hold that is in force, without a question.
	shares := q.timed && r.plan.field == q.with(keyHold) && l.wasHeld(r.plan.field, span{q.at, r.versions[0].at})
	return asked == r.plan || shares || q.brings == r.plan.key && q.cluster == r.plan.cluster
}

// isTimed goes by what the person typed, not by what the record says.
func (l *ledger) isTimed(r *record) bool {
	return slices.ContainsFunc(l.requests, func(q request) bool { return q.timed && l.asks(&q, r) })
}

// wasHeld reports whether a hold was in place at any moment of a span.
func (l *ledger) wasHeld(hold field, during span) (held bool) {
	for _, w := range l.writes {
		if w.field == hold && w.at.Before(during.to) {
			held = w.to == "true" || held && w.at.After(during.from)
		}
	}
	return held
}

// plannedAt returns a revision at which the plan of a count was true. That is its record's first, unless others wrote in between, as
// while its replica was paused.
func (l *ledger) plannedAt(r *record) int64 {
	first := r.versions[0]
	if r.plan.key != keyReplicas && r.plan.key != keyMin && r.plan.key != keyMax {
		return first.revision
	}
	for revision := first.revision; ; {
		w, found := l.lastWrite(r.plan.field, revision)
		unrecorded := slices.ContainsFunc(l.traces, func(t trace) bool { return t.write == w && t.record == nil })
		if !found || unrecorded || w.to == r.plan.from || first.at.Sub(w.at) > requestLife {
			return revision
		}
		revision = w.revision - 1
	}
}

// lastWrite returns the last write to a field before a revision.
func (l *ledger) lastWrite(f field, revision int64) (write, bool) {
	for _, w := range slices.Backward(l.writes) {
		if w.field == f && w.revision < revision {
			return w, true
		}
	}
	return write{}, false
}

// writeOf returns a record's change or its revert, if that was stored.
func (l *ledger) writeOf(r *record, revert bool) *trace {
	if i := slices.IndexFunc(l.traces, func(t trace) bool { return t.record == r && t.revert == revert }); i >= 0 {
		return &l.traces[i]
	}
	return nil
}

// writtenSince reports whether anyone wrote to a field after a revision: any value, or the one given.
func (l *ledger) writtenSince(revision int64, f field, value string) bool {
	return slices.ContainsFunc(l.writes, func(w write) bool {
		return w.revision > revision && w.field == f && w.to == cmp.Or(value, w.to)
	})
}

// valueOf returns what was last written to a field.
func (l *ledger) valueOf(f field) string {
	w, _ := l.lastWrite(f, math.MaxInt64)
	return w.to
}
