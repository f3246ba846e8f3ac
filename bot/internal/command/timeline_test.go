package command

import (
	"strings"
	"testing"
	"time"
)

func TestTimelinePeriods(t *testing.T) {
	t.Parallel()
	// It is Sunday, 10:30 in Berlin, where the clocks went forward at 02:00.
	now := time.Date(2027, 3, 28, 8, 30, 0, 0, time.UTC).Add(-time.Millisecond)
	for typed, want := range map[string]string{
		"":                             "28 02:30 Europe/Berlin",
		"since 2h":                     "28 06:30 Europe/Berlin",
		"since 90 min ago":             "28 07:00 Europe/Berlin",
		"--since=1d":                   "27 08:30 Europe/Berlin",
		"since 09:00":                  "28 07:00 Europe/Berlin",
		"since 9 am":                   "28 07:00 Europe/Berlin",
		"since 14:00":                  "27 13:00 Europe/Berlin",
		"since 02:30":                  "28 01:00 Europe/Berlin",
		"since yesterday 9pm UTC":      "27 21:00 UTC",
		"since friday":                 "25 23:00 Europe/Berlin",
		"since sunday noon":            "21 11:00 Europe/Berlin",
		"since 01:00 America/New_York": "28 05:00 America/New_York",
		"since today 14:00":            "It is not 14:00 yet",
		"since 9":                      "could be 09:00 or 21:00",
		"since 25:00":                  "A day has no",
		"since 14:00 CST":              "ambiguous",
		"since 9 days":                 "not a time that I can look back over",
		"since lunch":                  "lunch",
		"since UTC":                    "does not say since when",
		"since":                        "does not say since when",
	} {
		line, err := ParseLine(Umbrella, "timeline shop "+typed)
		var period Period
		if err == nil {
			period, err = line.Request.(Read).Period.Resolve(now, "Europe/Berlin")
		}
		got := period.From.Format("2 15:04 ") + period.Zone
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", typed, got, want)
		}
	}
}
