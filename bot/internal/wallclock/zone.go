package wallclock

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no time zones.
)

var (
	offsetShape = regexp.MustCompile(`^UTC([+-])([0-9]{1,2})(?::?([0-5][0-9]))?$`)
	// abbreviation matches the likes of CST, which is Chicago, Shanghai or Havana, and in summer is often typed for CDT.
	abbreviation = regexp.MustCompile(`^(?:[A-Z]{1,3}T|MSK)$`)
	wordStart    = regexp.MustCompile(`(?:^|[/_-])[a-z]`)

	// zones keeps each named zone that was loaded, since loading reads a file.
	zones sync.Map
)

const zoneExamples = "Name a zone such as Europe/Berlin, America/Chicago, UTC or UTC+5:30, or leave it out for your own."

// readZone returns the name of the zone that was typed, in any letter case.
func readZone(typed string) (string, error) {
	name := strings.Replace(strings.ToUpper(typed), "GMT", "UTC", 1)
	switch {
	case name == "UTC", offsetShape.MatchString(name):
	case strings.Contains(typed, "/"):
		name = typed
		if _, err := loadZone(name); err != nil {
			name = wordStart.ReplaceAllStringFunc(strings.ToLower(typed), strings.ToUpper)
		}
	case abbreviation.MatchString(name) && name != "NEXT" && name != "LAST":
		return "", refuse(zoneExamples, "“%s” is ambiguous: such names are shared between zones, and used for summer time too.", typed)
	default:
		return "", notUnderstood(typed)
	}
	_, err := loadZone(name)
	return name, err
}

func loadZone(name string) (*time.Location, error) {
	unknown := func() error { return refuse(zoneExamples, "“%s” is no time zone that I know.", name) }
	if parts := offsetShape.FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])                // it has the shape of a number
		minutes, _ := strconv.Atoi(parts[1] + cmp.Or(parts[3], "0")) // so has this
		if hours < -12 || hours > 14 {
			return nil, unknown()
		}
		return time.FixedZone(name, 60*(60*hours+minutes)), nil
	}
	if zone, loaded := zones.Load(name); loaded {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || zone == time.Local {
		return nil, unknown()
	}
	zones.Store(name, zone)
	return zone, nil
}

// A reading is what a wall clock shows. It is kept as a time in UTC, where every day has 24 hours, so it takes plain arithmetic.
type reading struct{ time.Time }

func readingAt(instant time.Time, zone *time.Location) reading {
	_, offset := instant.In(zone).Zone()
	return reading{instant.UTC().Add(time.Duration(offset) * time.Second)}
}

func (r reading) plus(d time.Duration) reading { return reading{r.Add(d)} }

// at returns the reading on the same day at another time, which is as in "08:30".
func (r reading) at(clock string) reading {
	parsed, _ := parseClock(clock) // it has been validated
	return reading{time.Date(r.Year(), r.Month(), r.Day(), parsed.Hour(), parsed.Minute(), parsed.Second(), 0, time.UTC)}
}

// instants returns when the zone's clocks show the reading: usually once, twice as they go back, and never as they go forward.
func (r reading) instants(zone *time.Location) []time.Time {
	var found []time.Time
	for _, near := range []time.Time{r.Add(-day), r.Add(day)} {
		_, offset := near.In(zone).Zone()
		instant := r.Add(-time.Duration(offset) * time.Second)
		if readingAt(instant, zone).Equal(r.Time) && (len(found) == 0 || !found[0].Equal(instant)) {
			found = append(found, instant)
		}
	}
	return found
}

// reached returns the first instant at which the zone's clocks show the reading, or have jumped past it.
func (r reading) reached(zone *time.Location) time.Time {
	if found := r.instants(zone); len(found) > 0 {
		return found[0]
	}
	_, jump := r.Add(-day).In(zone).ZoneBounds()
	return jump.UTC()
}

const (
	clockLayout = "15:04"
	dateLayout  = "Mon 2 Jan 2006"
)

// clockOf gives a time of day, with its seconds only if it has any.
func clockOf(t time.Time) string {
	if t.Second() != 0 {
		return t.Format(time.TimeOnly)
	}
	return t.Format(clockLayout)
}

func parseClock(clock string) (time.Time, error) {
	if len(clock) > len(clockLayout) {
		return time.Parse(time.TimeOnly, clock)
	}
	return time.Parse(clockLayout, clock)
}

func dateAndClock(t time.Time) string { return t.Format(dateLayout) + ", " + clockOf(t) }

// Format gives an instant with its full date and its zone, as in "Fri 26 Mar 2027, 08:30 Europe/Berlin".
func Format(instant time.Time, zone string) string {
	location, err := loadZone(zone)
	if err != nil {
		location = time.UTC
	}
	return dateAndClock(instant.In(location)) + " " + location.String()
}
