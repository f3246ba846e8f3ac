package wallclock

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var seeds = flag.Int("seeds", 300, "how many seeds the property test runs")

// friday is 10:00 in Berlin, two days before the clocks go forward there.
var friday = time.Date(2027, time.March, 26, 9, 0, 0, 0, time.UTC)

func resolve(text string, now time.Time, zone string) (Timetable, error) {
	when, err := Parse(strings.Fields(text))
	if err != nil {
		return Timetable{}, err
	}
	if again, err := Parse(strings.Fields(when.String())); err != nil || again != when {
		return Timetable{}, fmt.Errorf("%q is read as %v, %w", when, again, err)
	}
	return when.Resolve(now, zone, 0)
}

func TestWhatPeopleType(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"until 12:00":                               "until Fri 26 Mar 2027, 12:00 Europe/Berlin",
		"until 10:00":                               "until Sat 27 Mar 2027, 10:00 Europe/Berlin",
		"till monday 8 am":                          "until Mon 29 Mar 2027, 08:00 Europe/Berlin",
		"until midnight":                            "until Sat 27 Mar 2027, 00:00 Europe/Berlin",
		"at 08:30":                                  "Sat 27 Mar 2027, 08:30 Europe/Berlin",
		"at 10:00:30":                               "Fri 26 Mar 2027, 10:00:30 Europe/Berlin",
		"at 12am":                                   "Sat 27 Mar 2027, 00:00 Europe/Berlin",
		"at 12:15PM":                                "Fri 26 Mar 2027, 12:15 Europe/Berlin",
		"tomorrow 9am":                              "Sat 27 Mar 2027, 09:00 Europe/Berlin",
		"friday 18:00":                              "Fri 26 Mar 2027, 18:00 Europe/Berlin",
		"on Friday at 09:00":                        "Fri 2 Apr 2027, 09:00 Europe/Berlin",
		"2027-04-10 18:00 utc":                      "Sat 10 Apr 2027, 18:00 UTC",
		"at 9am america/new_york":                   "Fri 26 Mar 2027, 09:00 America/New_York",
		"at 14:00 UTC+5:30":                         "Sat 27 Mar 2027, 14:00 UTC+5:30",
		"from 08:30 until 12:00":                    "Sat 27 Mar 2027, 08:30 until 12:00 Europe/Berlin",
		"from 11:00 to noon tomorrow":               "Sat 27 Mar 2027, 11:00 until 12:00 Europe/Berlin",
		"from 20:00 until 08:00 tomorrow":           "Fri 26 Mar 2027, 20:00 until Sat 27 Mar 2027, 08:00 Europe/Berlin",
		"from 20:00 until 08:00 weekdays":           "weekdays from 20:00 until 08:00: Fri 26 Mar 2027, 20:00 until Sat 27 Mar 2027, 08:00",
		"every day at 6:30pm":                       "daily at 18:30: Fri 26 Mar 2027, 18:30",
		"at 03:00 mon, wed and thurs":               "Mondays, Wednesdays and Thursdays at 03:00: Mon 29 Mar 2027, 03:00",
		"at 03:00 mon to fri":                       "weekdays at 03:00: Mon 29 Mar 2027, 03:00",
		"at 03:00 sat-sun":                          "weekends at 03:00: Sat 27 Mar 2027, 03:00",
		"tuesdays 07:00":                            "Tuesdays at 07:00: Tue 30 Mar 2027, 07:00",
		"every friday 20:00 until monday 08:00":     "Fridays from 20:00 until Monday 08:00: Fri 26 Mar 2027, 20:00 until Mon 29 Mar 2027, 08:00",
		"sunday 02:30 weekly":                       "Sun 28 Mar 2027 has no 02:30, so that run starts at 03:00.",
		"from 02:10 until 02:50 daily":              "Sun 28 Mar 2027 has no 02:10, so there is no run that day.",
		"until 01:30 from 22:00 daily Africa/Cairo": "daily from 22:00 until 01:30",

		"at 8":                                   "“8” could be 08:00 or 20:00.",
		"at 24:00":                               "A day has no “24:00”.",
		"at 13pm":                                "A day has no “13pm”.",
		"at 09:00 CST":                           "“CST” is ambiguous",
		"at 09:00 Mars/Gale":                     "is no time zone that I know",
		"at 09:00 UTC+15":                        "is no time zone that I know",
		"at dawn":                                "I don’t understand “dawn” as a time.",
		"from 08:00 until":                       "The time is missing after “until”.",
		"tomorrow":                               "“tomorrow” has no time of day.",
		"daily":                                  "The time of day is missing.",
		"at 08:00 at 09:00":                      "cannot both be meant",
		"today 09:00":                            "Fri 26 Mar 2027, 09:00 Europe/Berlin has passed.",
		"tomorrow 09:00 until today 23:00":       "not after its start",
		"2027-02-30 09:00":                       "There is no date",
		"2027-12-01 09:00":                       "more than 90 days away",
		"until 2027-04-10 09:00":                 "more than 7 days",
		"sunday 02:30":                           "Sun 28 Mar 2027 has no 02:30 in Europe/Berlin: the clocks go forward to 03:00.",
		"2027-04-04 02:30 Australia/Sydney":      "Sun 4 Apr 2027 has 02:30 twice in Australia/Sydney",
		"until 08:00 weekdays":                   "What repeats needs a start.",
		"tomorrow 09:00 daily":                   "It cannot be both",
		"from 08:00 until 08:00 daily":           "until the next begins",
		"weekends from 08:00 until monday 08:00": "cannot always end",
	} {
		table, err := resolve(text, friday, "Europe/Berlin")
		got := table.Rule() + ": " + table.First.Format(table.Zone) + strings.Join(table.Oddities(friday), " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
	if _, err := resolve("at 09:00", friday, ""); err == nil || !strings.Contains(err.Error(), "your time zone") {
		t.Errorf("with no zone: %v", err)
	}
}

// hardZones change their clocks at midnight, by half an hour or two hours, in the south, around Ramadan, or never.
var hardZones = []string{
	"Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Santiago", "America/Havana", "America/Nuuk", "America/St_Johns",
	"Australia/Lord_Howe", "Antarctica/Troll", "Pacific/Chatham", "Africa/Cairo", "Africa/Casablanca", "Asia/Beirut", "Asia/Kathmandu",
	"Pacific/Kiritimati", "UTC",
}

// tick is the pace of the fake clock. Every zone above changes by a multiple of it.
const tick = 15 * time.Minute

// byWatching finds the windows as a person would who watches the wall clock, and acts once a day when it first shows the time or later.
func byWatching(when When, zone *time.Location, from, to time.Time) []Window {
	var windows []Window
	const layout = time.DateOnly + " " + clockLayout
	var started, endsAt string
	for now := from.Add(-2 * day); now.Before(to.Add(2 * day)); now = now.Add(tick) {
		shown := now.In(zone)
		if endsAt != "" && shown.Format(layout) >= endsAt {
			windows[len(windows)-1].End, endsAt = now, ""
		}
		// Clocks that jump at midnight may have skipped the end of yesterday.
		noon := time.Date(shown.Year(), shown.Month(), shown.Day(), 12, 0, 0, 0, time.UTC)
		for _, date := range []time.Time{noon.Add(-day), noon} {
			startsAt := date.Format(time.DateOnly) + " " + when.From.Time
			if startsAt <= started || shown.Format(layout) < startsAt {
				continue
			}
			if started = startsAt; !when.Repeat.Has(date.Weekday()) || !now.After(from) || !now.Before(to) {
				continue
			}
			if when.Until.Time < when.From.Time {
				date = date.Add(day)
			}
			if end := date.Format(time.DateOnly) + " " + when.Until.Time; shown.Format(layout) < end {
				windows, endsAt = append(windows, Window{Start: now}), end
			}
		}
	}
	return windows
}

// TestWindowsFollowTheWallClock asks shortly before a change of the clocks, for times near that change.
func TestWindowsFollowTheWallClock(t *testing.T) {
	t.Parallel()
	odd := 0
	for seed := range uint64(*seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := hardZones[random.IntN(len(hardZones))]
		zone, _ := loadZone(name)
		near := friday.Add(time.Duration(random.IntN(3*365)) * day)
		if _, change := near.In(zone).ZoneBounds(); !change.IsZero() && change.Sub(near) < 400*day {
			near = change.UTC()
		}
		now := near.Add(-time.Duration(random.IntN(400)) * tick)
		around := func() string {
			return readingAt(near.Add(-tick), zone).Add(time.Duration(random.IntN(14)-5) * tick).Format(clockLayout)
		}
		when := When{From: Moment{Time: around()}, Until: Moment{Time: around()}, Repeat: Days(random.IntN(128) | random.IntN(128) | 1)}
		if when.From == when.Until {
			continue
		}
		table, err := when.Resolve(now, name, 0)
		if err != nil || table.Check() != nil {
			t.Fatalf("seed %d: %s in %s: %v, %v", seed, when, name, err, table.Check())
		}
		odd += len(table.Oddities(now))
		end := now.Add(9 * day)
		var got []Window
		for window := table.First; window.Start.Before(end); window, _ = table.Next(window.Start) {
			got = append(got, window)
		}
		same := func(a, b Window) bool { return a.Start.Equal(b.Start) && a.End.Equal(b.End) }
		if want := byWatching(when, zone, now, end); !slices.EqualFunc(got, want, same) {
			t.Fatalf("seed %d: %s in %s, asked at %s:\n got %v\nwant %v", seed, when, name, now, got, want)
		}
		if late, found := table.Next(now.Add(Life)); found {
			t.Fatalf("seed %d: it still runs at %s", seed, late.Start)
		}
		checkOnce(t, seed, when.From, zone, now)
	}
	if odd < *seeds/10 {
		t.Errorf("only %d times were skipped or doubled, which shows little", odd)
	}
}

// checkOnce holds a single start to the one instant of its day at which the clocks show it. With none or two, it must be refused.
func checkOnce(t *testing.T, seed uint64, moment Moment, zone *time.Location, now time.Time) {
	t.Helper()
	date := readingAt(now, zone).Add(day).Format(time.DateOnly)
	var shown []time.Time
	for at := now; at.Before(now.Add(3 * day)); at = at.Add(tick) {
		if at.In(zone).Format(time.DateOnly+" "+clockLayout) == date+" "+moment.Time {
			shown = append(shown, at)
		}
	}
	table, err := When{From: Moment{Day: tomorrow, Time: moment.Time}}.Resolve(now, zone.String(), 0)
	if (err == nil) != (len(shown) == 1) || err == nil && !table.First.Start.Equal(shown[0]) {
		t.Fatalf("seed %d: tomorrow %s in %s is at %v, and gives %v, %v", seed, moment.Time, zone, shown, table.First.Start, err)
	}
}
