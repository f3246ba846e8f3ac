// Package wallclock reads the times that people type, such as "from 20:00 until 08:00 weekdays", and works out which instants they mean
// in a time zone. It does no I/O and reads no clock.
//
// [Parse] gives a [When], which is the words alone. [When.Resolve] ties that to a zone and a date, and gives a [Timetable] of windows.
package wallclock

import (
	"fmt"
	"strings"
	"time"
)

const day = 24 * time.Hour

// When is what a person said of a change's times. It is stored in buttons, so fields are only added.
type When struct {
	// From is unset for a change that starts at once, and Until for one that has no end by the clock.
	From  Moment `json:"from,omitzero"`
	Until Moment `json:"until,omitzero"`
	// Repeat has the days on which it starts again.
	Repeat Days `json:"repeat,omitempty"`
	// Zone is empty for the asker's own.
	Zone string `json:"zone,omitempty"`
}

// IsZero reports whether no time was named.
func (w When) IsZero() bool { return w == When{} }

// Starts reports whether the change is to start later, which makes it a schedule.
func (w When) Starts() bool { return w.From != Moment{} }

// Ends reports whether the change is to go back at a time of day.
func (w When) Ends() bool { return w.Until != Moment{} }

// String gives words that [Parse] reads as the same.
func (w When) String() string {
	var parts []string
	switch {
	case w.Starts() && w.Ends():
		parts = []string{"from", w.From.String(), "until", w.Until.String()}
	case w.Starts():
		parts = []string{"at", w.From.String()}
	case w.Ends():
		parts = []string{"until", w.Until.String()}
	}
	return strings.Join(strings.Fields(strings.Join(append(parts, w.Repeat.String(), w.Zone), " ")), " ")
}

// Moment is a time of day, and perhaps a day.
type Moment struct {
	// Day is "today", "tomorrow", a weekday such as "friday", or a date such as "2027-03-28". Without it, the next such time is meant.
	Day string `json:"day,omitempty"`
	// Time is as in "08:30" or "08:30:15".
	Time string `json:"time"`
}

func (m Moment) String() string { return strings.TrimSpace(m.Day + " " + m.Time) }

// The days of a [Moment] that depend on when they are said.
const (
	today    = "today"
	tomorrow = "tomorrow"
)

// Days is a set of weekdays, with a bit for each [time.Weekday].
type Days uint8

// The sets that have a name.
const (
	Weekends Days = 1<<time.Saturday | 1<<time.Sunday
	Daily    Days = 1<<7 - 1
	Weekdays      = Daily &^ Weekends
)

// Has reports whether the day is in the set.
func (d Days) Has(weekday time.Weekday) bool { return d&(1<<weekday) != 0 }

// String is as in "weekdays" or "Mondays and Fridays".
func (d Days) String() string {
	if name, named := map[Days]string{0: "", Daily: "daily", Weekdays: "weekdays", Weekends: "weekends"}[d]; named {
		return name
	}
	var names []string
	for i := range time.Weekday(7) {
		if weekday := (time.Monday + i) % 7; d.Has(weekday) {
			names = append(names, weekday.String()+"s")
		}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// shortestGap is the least time from one day of the set to the next.
func (d Days) shortestGap() time.Duration {
	for gap := 1; gap < 7; gap++ {
		if rotated := (d<<gap | d>>(7-gap)) & Daily; rotated&d != 0 {
			return time.Duration(gap) * day
		}
	}
	return 7 * day
}

// Error is a time that cannot be used, with what to do about it. Both parts are plain text.
type Error struct{ Cause, Next string }

func (e *Error) Error() string { return e.Cause }

func refuse(next, cause string, values ...any) error {
	return &Error{fmt.Sprintf(cause, values...), next}
}
