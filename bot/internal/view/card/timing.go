package card

import (
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// booked returns the schedule that a record has made. A renewal makes none.
func booked(record change.Record) (schedule.Schedule, bool) {
	if record.State() != change.Scheduled || record.Timing.Booking.Renews != "" {
		return schedule.Schedule{}, false
	}
	return schedule.From(record), true
}

// drawPlannedTimes says when a change would start and go back.
func drawPlannedTimes(s *view.Sheet, record change.Record, whole change.Step) {
	ends := view.MarkTimer + " It goes back " + view.ReturnsTo(whole)
	if record.IsSilence() {
		ends = view.MarkTimer + " It ends "
	} else if record.IsPark() {
		ends = view.MarkTimer + " It all goes back "
	}
	switch timing := record.Timing; {
	case timing.Booking != nil:
		drawBooking(s, record)
	case !timing.Until.IsZero():
		s.Say(ends + "on " + wallclock.Format(timing.Until, timing.Zone) + ", in " + view.Span(timing.Until.Sub(record.Created)) + ".")
	case whole.Timer.For > 0:
		s.Say(ends + "after " + words.ExactSpan(whole.Timer.For) + ".")
	}
}

func drawBooking(s *view.Sheet, record change.Record) {
	table := record.Timing.Booking.Timetable
	first := table.First.Format(table.Zone) + ", in " + view.Span(table.First.Start.Sub(record.Created)) + "."
	if table.Repeats() {
		s.Say(view.MarkSchedule+" It runs "+ruleOf(table)+", for the next 90 days.", "First: "+first)
	} else {
		s.Say(view.MarkSchedule + " It runs " + first)
	}
	if table.First.End.IsZero() && record.Main().Plan.Inverse != nil {
		s.Say("It has no end, so it does not go back.")
	}
	view.DrawWarnings(s, table.Oddities(record.Created))
	s.Aside("I plan again when it is due, and write nothing if that asks something new.")
}

// drawRenewed is the last card of a renewal.
func drawRenewed(s *view.Sheet, record change.Record) {
	s.Say("Its schedule was renewed until " + endOf(record.Timing.Booking.Timetable) + ". “schedules” says how it stands.")
}

// lateness is how long after its time a run began, if that is worth saying.
func lateness(record change.Record) time.Duration {
	if run := record.Timing.Run; run != nil && record.State() == change.Applied {
		// A revert takes the place of a step's receipt, and the trail keeps it.
		began := record.First().Receipt.At
		for _, entry := range record.Trail {
			if entry.Kind == change.EntryWritten && entry.At.Before(began) {
				began = entry.At
			}
		}
		if late := began.Sub(run.Start); late > lateAfter {
			return late
		}
	}
	return 0
}

// drawRun says of a record that a schedule made it, and how late.
func drawRun(s *view.Sheet, record change.Record) {
	run := record.Timing.Run
	if run == nil {
		return
	}
	line := view.MarkSchedule + " Scheduled for " + wallclock.Format(run.Start, record.Timing.Zone) + "."
	if late := lateness(record); late > 0 {
		s.Say(line + " It began " + view.Span(late) + " late.")
	} else {
		s.Aside(line)
	}
}

const runTooLate = "I could not begin it before its time was over, so nothing was changed."

// run tells a schedule's creator, who is not watching, of a run that was late or came to nothing. A failure is told as any is.
func (n *notices) run() {
	switch state, late := n.whole.State, lateness(n.record); {
	case n.record.Timing.Run == nil:
	case state == change.Expired, state == change.Cancelled && n.record.EndedBy.ID == "":
		n.tellAsker("missed", StatusOf(n.record), "not done.", runTooLate)
	case late > slowAfter:
		n.tellAsker("began-late", Status{view.MarkSchedule, "Late"}, "its scheduled run began "+view.Escape(view.Span(late))+" late.")
	}
}
