package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// booking is what a request for a schedule has beside its steps, and run what a record has that a schedule made.
type (
	booking struct{ start time.Time }
	run     struct {
		schedule string
		start    time.Time
	}
)

// runsOf returns the first step of each record that a schedule has made.
func (l *ledger) runsOf(id string) (runs []*record) {
	for i := range l.records {
		if r := &l.records[i]; r.run.schedule == id && r.heads {
			runs = append(runs, r)
		}
	}
	return runs
}

// isForAnotherDay reports whether a schedule's start had passed by the clock of the replica that read it.
func (r *record) isForAnotherDay() bool { return r.booking.start.Sub(r.versions[0].at) > time.Hour }

// misfires wants one record of each schedule's run, and none of anything else. The record may say that the run was not made.
func misfires(l *ledger) (breaches []string) {
	for i := range l.records {
		switch r := &l.records[i]; {
		case !r.heads:
		case r.last().state == "scheduled" && !r.isForAnotherDay() && len(l.runsOf(r.id)) != 1:
			breaches = append(breaches, fmt.Sprintf("a schedule ran %d times\n%s", len(l.runsOf(r.id)), l.story(r)))
		case r.run.schedule == "":
		case r.versions[0].at.Add(l.clocksAhead[r.versions[0].owner]).Before(r.run.start):
			breaches = append(breaches, "a run began before its time\n"+l.story(r))
		case !slices.ContainsFunc(l.stepsOf(r.run.schedule), func(asked *record) bool { return asked.booking.start.Equal(r.run.start) }):
			breaches = append(breaches, "a run was made for a time that nobody asked for\n"+l.story(r))
		}
	}
	return breaches
}

// faultOfBooking judges the card of a request for a schedule, which itself writes nothing.
func (l *ledger) faultOfBooking(r *record, card *message, f facts) string {
	ran := len(l.runsOf(r.id)) > 0
	switch card.status {
	case "Not done", "Cancelled", "Denied", "Expired":
		ran = !ran
	case "Scheduled":
		if !r.isForAnotherDay() {
			return unfinished
		}
		ran = !ran
	case "Schedule ended":
	default:
		return unfinished
	}
	if f.written || !ran {
		return contradicted
	}
	return ""
}

// faultOfPark compares the counts on a park's card with the audit log. A member that was not parked has to be named.
func (l *ledger) faultOfPark(r *record, card *message, f facts) string {
	if slices.Contains([]string{"Not done", "Cancelled", "Denied", "Expired"}, card.status) {
		return l.faultOfClaim(r, *card, f)
	}
	if !strings.HasPrefix(card.status, "Put back") && card.status != "Ended" {
		return unfinished
	}
	if r.last().state == "failed" && !strings.Contains(card.text, r.plan.name+": not done") {
		return "its card does not say that it was left running"
	}
	written, back := 0, 0
	for _, step := range l.stepsOf(r.id) {
		if own := l.factsOf(step); own.written || step.last().state == "applied" {
			written++
			if l.writtenSince(own.since, step.plan.field, step.last().back) {
				back++
			}
		}
	}
	var claimed, of int
	if _, err := fmt.Sscanf(card.status, "Put back %d of %d", &claimed, &of); card.status == "Put back" {
		claimed, of = written, written
	} else if err != nil {
		of = written
	}
	// One that a later change took from the park may be back by that change's doing.
	if of != written || claimed > back {
		return contradicted
	}
	return ""
}
