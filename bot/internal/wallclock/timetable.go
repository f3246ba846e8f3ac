package wallclock

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"time"
)

const (
	// Life is how long a timetable repeats, and how far ahead a single start may lie.
	Life = 90 * day
	// maxWindow is the longest that a change lasts, as for a duration.
	maxWindow = 7 * day
)

// Timetable says when a change starts and ends, once or again and again. It is a stored format.
type Timetable struct {
	Zone string `json:"zone"`
	// First is the first window. Where nothing repeats, it is the only one.
	First Window `json:"first"`

	// The rest is for what repeats. It starts on each of Days when the clocks show From, for as long as that is before Expires.
	Days    Days      `json:"days,omitempty"`
	From    string    `json:"from,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// It ends when the clocks show Until, so many days later, or else after For, or else never.
	Until     string        `json:"until,omitempty"`
	DaysLater int           `json:"daysLater,omitempty"`
	For       time.Duration `json:"for,omitempty"`
}

// Window is one stretch of a timetable. Start is zero for a change that starts at once, and End for one that is for good.
type Window struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
}

// Format gives the window's full dates and its zone.
func (w Window) Format(zone string) string {
	location, err := loadZone(zone)
	switch {
	case w.End.IsZero() || err != nil:
		return Format(w.Start, zone)
	case w.Start.In(location).Format(dateLayout) == w.End.In(location).Format(dateLayout):
		return dateAndClock(w.Start.In(location)) + " until " + clockOf(w.End.In(location)) + " " + zone
	}
	return dateAndClock(w.Start.In(location)) + " until " + Format(w.End, zone)
}

// Resolve works out what the words mean if they are said now, by someone in the given zone. Lasts is the change's duration, if it has
// one in place of an end. The error is an [*Error].
func (w When) Resolve(now time.Time, ownZone string, lasts time.Duration) (Timetable, error) {
	if err := w.Validate(); err != nil {
		return Timetable{}, err
	}
	if w.Zone == "" {
		if _, err := loadZone(ownZone); err != nil {
			return Timetable{}, refuse(fmt.Sprintf("Name one, as in “%s Europe/Berlin”.", w), "Slack does not tell me your time zone.")
		}
		w.Zone = ownZone
	}
	zone, _ := loadZone(w.Zone) // either one has been loaded
	if w.Repeat != 0 {
		return w.repeating(now, lasts)
	}
	var window Window
	var err error
	start := now
	if w.Starts() {
		if window.Start, err = w.From.after(now, now, zone); err != nil {
			return Timetable{}, err
		}
		if start = window.Start; lasts > 0 {
			window.End = start.Add(lasts)
		}
	}
	if w.Ends() {
		if window.End, err = w.Until.after(start, now, zone); err != nil {
			return Timetable{}, err
		}
	}
	switch {
	case start.Sub(now) > Life:
		return Timetable{}, refuse("Ask nearer the time.", "%s is more than 90 days away.", Format(start, w.Zone))
	case window.End.Sub(start) > maxWindow:
		return Timetable{}, refuse("Choose an earlier end.", "Until %s it would last more than 7 days.", Format(window.End, w.Zone))
	}
	return Timetable{Zone: w.Zone, First: window}, nil
}

// after returns the first instant after the given one that the moment can mean. "Tomorrow" counts from now.
func (m Moment) after(earliest, now time.Time, zone *time.Location) (time.Time, error) {
	passed := func(r reading) bool {
		found := r.instants(zone)
		return !r.reached(zone).After(earliest) && (len(found) < 2 || !found[1].After(earliest))
	}
	wanted := readingAt(now, zone).at(m.Time)
	switch weekday, isWeekday := readWeekday(m.Day); {
	case m.Day == "", isWeekday:
		for wanted = readingAt(earliest, zone).at(m.Time); passed(wanted) || isWeekday && wanted.Weekday() != weekday; {
			wanted = wanted.plus(day)
		}
	case m.Day == tomorrow:
		wanted = wanted.plus(day)
	case m.Day != today:
		date, _ := time.Parse(time.DateOnly, m.Day) // it has been validated
		wanted = reading{date}.at(m.Time)
	}
	inUTC := func(t time.Time) string { return t.Format(time.DateOnly) + " " + clockOf(t) + " UTC" }
	date, found := wanted.Format(dateLayout), wanted.instants(zone)
	switch {
	case passed(wanted) && earliest.Equal(now):
		return time.Time{}, refuse("Choose a later time.", "%s, %s %s has passed.", date, m.Time, zone)
	case passed(wanted):
		return time.Time{}, refuse("Choose a later end.", "It would end on %s at %s, which is not after its start.", date, m.Time)
	case len(found) == 0:
		return time.Time{}, refuse("Choose another time.", "%s has no %s in %s: the clocks go forward to %s.",
			date, m.Time, zone, wanted.reached(zone).In(zone).Format(clockLayout))
	case len(found) > 1:
		return time.Time{}, refuse(fmt.Sprintf("Type “%s” for the first, or “%s” for the second.", inUTC(found[0]), inUTC(found[1])),
			"%s has %s twice in %s, since the clocks go back.", date, m.Time, zone)
	}
	return found[0], nil
}

func (w When) repeating(now time.Time, lasts time.Duration) (Timetable, error) {
	table := Timetable{Zone: w.Zone, Days: w.Repeat, From: w.From.Time, Until: w.Until.Time, For: lasts, Expires: now.Add(Life).UTC()}
	// A day can be an hour short.
	length := lasts + time.Hour
	if w.Ends() {
		var start reading
		for start = start.at(w.From.Time); !w.Repeat.Has(start.Weekday()); {
			start = start.plus(day)
		}
		end := start.at(w.Until.Time)
		for weekday, named := readWeekday(w.Until.Day); !end.After(start.Time) || named && end.Weekday() != weekday; end = end.plus(day) {
			table.DaysLater++
		}
		length = end.Sub(start.Time)
	}
	if length >= w.Repeat.shortestGap() {
		return Timetable{}, refuse("Make it shorter, or repeat it less often.", "One run would last until the next begins.")
	}
	table.First, _ = table.Next(now) // every week has one
	return table, nil
}

// Check refuses a stored timetable that Resolve would not have returned.
func (t Timetable) Check() error {
	_, err := loadZone(t.Zone)
	if t.Days == 0 {
		return err
	}
	if t.From == "" || t.Expires.IsZero() || t.Expires.Sub(t.First.Start) > Life {
		return errors.New("what repeats needs a start, and an end within 90 days")
	}
	return errors.Join(err, When{From: Moment{Time: t.From}, Until: Moment{Time: t.Until}, Repeat: t.Days}.Validate())
}

// Repeats reports whether there is more than the first window.
func (t Timetable) Repeats() bool { return t.Days != 0 }

// Rule is as in "weekdays from 20:00 until 08:00". It is empty where nothing repeats.
func (t Timetable) Rule() string {
	switch {
	case !t.Repeats():
		return ""
	case t.Until == "":
		return fmt.Sprintf("%s at %s", t.Days, t.From)
	case t.DaysLater > 1 || t.DaysLater == 1 && t.Until > t.From:
		lastDay := time.Weekday(bits.TrailingZeros8(uint8(t.Days))+t.DaysLater) % 7 // it starts on one day only
		return fmt.Sprintf("%s from %s until %s %s", t.Days, t.From, lastDay, t.Until)
	}
	return fmt.Sprintf("%s from %s until %s", t.Days, t.From, t.Until)
}

// Next returns the first window that starts after the given time, if there is one.
//
// What repeats goes by the wall clock. A time that the clocks show twice means the first, and one that they skip means the moment of
// their jump. A window that they skip whole is left out.
func (t Timetable) Next(after time.Time) (Window, bool) {
	if !t.Repeats() {
		return t.First, t.First.Start.After(after)
	}
	for window := range t.days(after) {
		if !window.isEmpty() {
			return window, true
		}
	}
	return Window{}, false
}

func (w Window) isEmpty() bool { return !w.End.IsZero() && !w.End.After(w.Start) }

// days yields each window that starts after the given time, with the reading at which it is meant to.
func (t Timetable) days(after time.Time) iter.Seq2[Window, reading] {
	return func(yield func(Window, reading) bool) {
		zone, err := loadZone(t.Zone)
		if err != nil || !t.Repeats() {
			return
		}
		for start := readingAt(after, zone).at(t.From).plus(-day); start.reached(zone).Before(t.Expires); start = start.plus(day) {
			window := Window{Start: start.reached(zone)}
			switch {
			case t.Until != "":
				window.End = t.endOf(start).reached(zone)
			case t.For > 0:
				window.End = window.Start.Add(t.For)
			}
			if t.Days.Has(start.Weekday()) && window.Start.After(after) && !yield(window, start) {
				return
			}
		}
	}
}

func (t Timetable) endOf(start reading) reading {
	return start.at(t.Until).plus(time.Duration(t.DaysLater) * day)
}

// Longest returns how long the longest window after the given time lasts. A night on which the clocks go back has an hour more.
func (t Timetable) Longest(after time.Time) time.Duration {
	if t.First.End.IsZero() {
		return 0
	}
	longest := t.First.End.Sub(t.First.Start)
	for window := range t.days(after) {
		longest = max(longest, window.End.Sub(window.Start))
	}
	return longest
}

// Oddities has a sentence for each start or end, after the given time, that the clocks skip or show twice.
func (t Timetable) Oddities(after time.Time) []string {
	zone, _ := loadZone(t.Zone) // with an error there are no days
	var sentences []string
	note := func(verb string, r reading) {
		date, clock := r.Format(dateLayout), clockOf(r.Time)
		switch len(r.instants(zone)) {
		case 0:
			jump := r.reached(zone).In(zone).Format(clockLayout)
			sentences = append(sentences, fmt.Sprintf("%s has no %s, so that run %s at %s.", date, clock, verb, jump))
		case 2:
			sentences = append(sentences, fmt.Sprintf("%s has %s twice. That run %s at the first.", date, clock, verb))
		}
	}
	for window, start := range t.days(after) {
		if window.isEmpty() {
			sentences = append(sentences, fmt.Sprintf("%s has no %s, so there is no run that day.", start.Format(dateLayout), t.From))
			continue
		}
		if note("starts", start); t.Until != "" {
			note("ends", t.endOf(start))
		}
	}
	return sentences
}

// Renewed returns a repeating timetable as it would be if it were asked for now.
func (t Timetable) Renewed(now time.Time) Timetable {
	t.Expires = now.Add(Life).UTC()
	t.First, _ = t.Next(now) // every week has one
	return t
}
