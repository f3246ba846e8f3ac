package wallclock

import (
	"cmp"
	"strings"
	"time"
)

// Since returns the latest instant, up to now, that words such as "14:00", "9am UTC", "yesterday 22:00" or "friday" can mean, and the
// zone in which they mean it. A day alone means its start. The error is an [*Error].
func Since(words []string, now time.Time, ownZone string) (since time.Time, zone string, err error) {
	var clock, dayName string
	for _, typed := range joinParts(words) {
		word := strings.ToLower(typed)
		_, isWeekday := readWeekday(word)
		switch {
		case word == "", word == "at":
		case word == "today", word == "yesterday", isWeekday:
			err = setOnce(&dayName, word)
		case word == "noon", word == "midnight", timeShape.MatchString(word):
			if word, err = readTime(word); err == nil {
				err = setOnce(&clock, word)
			}
		default:
			if word, err = readZone(typed); err == nil {
				err = setOnce(&zone, word)
			}
		}
		if err != nil {
			return time.Time{}, "", err
		}
	}
	if clock == "" && dayName == "" {
		return time.Time{}, "", refuse("Give a time of day or a duration, as in “since 14:00” or “since 2h”.", "That does not say since when.")
	}
	location := Location(cmp.Or(zone, ownZone))
	today := readingAt(now, location).at(cmp.Or(clock, "00:00"))
	weekday, isWeekday := readWeekday(dayName)
	for back := range 8 {
		meant := today.plus(-time.Duration(back) * day)
		fits := dayName == "" || dayName == "today" && back == 0 || dayName == "yesterday" && back == 1 || isWeekday && meant.Weekday() == weekday
		if instant := meant.reached(location); fits && !instant.After(now) {
			return instant, location.String(), nil
		}
	}
	return time.Time{}, "", refuse("Name a time that has passed.", "It is not %s yet today in %s.", clock, location)
}

// Location returns the named zone, or UTC if there is none of that name.
func Location(zone string) *time.Location {
	location, err := loadZone(zone)
	if err != nil {
		return time.UTC
	}
	return location
}
