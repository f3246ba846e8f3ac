package command

import (
	"fmt"
	"strings"
	"testing"
)

func TestClockTimesAreToldFromNames(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"scale web,cart 2x from 08:30 until 12:00":        "[web cart] from 08:30 until 12:00 0s",
		"scale web, cart 2x tomorrow 9am for 2 days":      "[web cart] at tomorrow 09:00 48h0m0s",
		"scale web to 5 for 90 min at 8:30 daily in shop": "web at 08:30 daily 1h30m0s",
		`scale web 5 friday 18:00 UTC for 1h "launch"`:    "web at friday 18:00 UTC 1h0m0s",
		"hpa checkout min=4 until 12:00 -n shop":          "checkout until 12:00 0s",
		"resize web cpu=2 at 08:30 mon, wed":              "web at 08:30 Mondays and Wednesdays 0s",
		"run daily":                                       "daily  0s",
		"run cronjob daily at 03:00 daily":                "daily at 03:00 daily 0s",
		"restart friday, sat and sun sat 04:00":           "[friday sat sun] at saturday 04:00 0s",
		"restart using secret daily at 04:00":             "[] at 04:00 0s",
		"scale until 5":                                   "until  0s",
		"restart at at 04:00":                             "at at 04:00 0s",
		"park shop from 20:00 until 08:00 weekdays":       "shop from 20:00 until 08:00 weekdays 0s",
		"park until 08:00":                                " until 08:00 0s",
		"park shop -l tier!=data for 12h":                 "shop  12h0m0s",
		"freeze shop until monday 08:00":                  "shop until monday 08:00 0s",
		"park shop at 20:00":                              "error: A park needs an end.",
		"park shop -l a=b=c for 1h":                       "error: “a=b=c” is not a label selector.",
		"scale web from 3 to 5":                           "error: I don’t understand “from”",
		"scale at 08:30":                                  "error: The name is missing.",
		"scale web 5 --current-replicas=3 at 08:30":       "error: “--current-replicas” is about now",
		"scale web 5 for 1h until 12:00":                  "error: That has both a duration and an end.",
		"rollout undo web at 08:30":                       "error: “rollout undo” cannot be scheduled.",
		"cordon node-2 from 08:30 until 09:00":            "error: “cordon” cannot be scheduled.",
		"run nightly until 09:00":                         "error: “run” cannot be put back after a time.",
	} {
		line, err := ParseLine(Umbrella, text)
		got := fmt.Sprint("error: ", err)
		if write, ok := line.Request.(Write); ok && err == nil {
			name := write.Change.Target.Name
			if write.Group != nil {
				name = fmt.Sprint(write.Group.Names)
			} else if write.Change.Action == nil {
				name = write.Change.Target.Namespace
			}
			got = fmt.Sprintf("%s %s %s", name, write.When, write.For)
			if stored, _ := Store(write).Request().(Write); stored.Terms != write.Terms || stored.Selector != write.Selector {
				t.Errorf("%s: a button has %+v", text, stored)
			}
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}
