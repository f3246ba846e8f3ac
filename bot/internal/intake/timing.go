package intake

import (
	"cmp"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// Schedules lists those of the cluster. See package shelf.
type Schedules interface {
	Ready() bool
	All() []schedule.Schedule
}

// schedulable is a [Change] that may be asked for later.
type schedulable interface {
	wish() (change.Wish, bool)
}

var errNotSchedulable = problem.New("That cannot be scheduled, so nothing was changed.",
	"Scale, hpa, resize, suspend, restart, run and park take a start. For anything else, leave it out.")

// timingOf works out a request's clock times, and for how long its change is timed.
func (in *Intake) timingOf(request Request) (timing change.Timing, lasts time.Duration, err error) {
	now, when := in.Clock.Now(), request.Terms.When
	if run := request.run; run != nil {
		return run.timing(), max(0, run.window.End.Sub(run.window.Start)), nil
	}
	var table wallclock.Timetable
	switch renewal, renews := request.Change.(Renew); {
	case renews:
		table = renewal.Schedule.Timetable.Renewed(now)
	case when.IsZero():
		return change.Timing{}, request.Terms.For, nil
	default:
		if table, err = when.Resolve(now, request.Asker.Zone(), request.Terms.For); err != nil {
			return change.Timing{}, 0, err
		}
	}
	timing = change.Timing{Asked: when, Zone: table.Zone}
	if table.First.Start.IsZero() {
		timing.Until = table.First.End
		// Extend adds this again, so it is a round figure.
		return timing, (timing.Until.Sub(now) + time.Minute - 1).Truncate(time.Minute), nil
	}
	timing.Booking = &change.Booking{Timetable: table}
	var possible bool
	if wanted, can := request.Change.(schedulable); can {
		timing.Booking.Wish, possible = wanted.wish()
	}
	if renewal, renews := request.Change.(Renew); renews {
		timing.Booking.Renews = renewal.Schedule.ID
	}
	if !possible {
		return change.Timing{}, 0, errNotSchedulable
	}
	return timing, table.Longest(now), nil
}

// checkBooking refuses a request for a schedule that could not be stored.
func (in *Intake) checkBooking(record change.Record) error {
	if record.Timing.Booking == nil {
		return nil
	}
	if !in.Schedules.Ready() {
		return problem.NoJournal(nil)
	}
	wanted := schedule.From(record)
	wanted.ID = cmp.Or(record.Timing.Booking.Renews, wanted.ID)
	return schedule.CheckRoom(wanted, in.Schedules.All())
}

// forLater makes a step the picture of a later run. What is so now may not be so then, and the timers in force now may have ended.
func forLater(step change.Step) change.Step {
	step.Origin, step.Supersedes, step.Timer.Absorbs = nil, nil, nil
	if step.Plan.NoOp && !step.Hold {
		step.Plan.NoOp, step.Plan.Effects = false, append(step.Plan.Effects, "At present it is "+step.Plan.Found+".")
	}
	return step
}

func (o One) wish() (change.Wish, bool) {
	return change.Wish{Change: schedule.Unpinned(o.Change)}, schedule.Takes(o.Change.Action)
}

// Renew asks to go on with a schedule for another 90 days, as the asker's own. It is planned, confirmed and approved as a new one is.
type Renew struct{ Schedule schedule.Schedule }

func (r Renew) wish() (change.Wish, bool) { return r.Schedule.In("").Wish, r.Schedule.Renewable() }
