package suggest

import (
	"strings"
	"testing"
)

func TestClosest(t *testing.T) {
	known := []string{"scale", "why", "resume", "resize", "logs", "maxCPU"}
	for typed, want := range map[string]string{
		"sacle":                    "scale",
		"SCALE":                    "scale",
		"maxcpu":                   "maxCPU",
		"log":                      "logs",
		"rezise":                   "resize",
		"resxxe":                   "resume",
		"resiez":                   "resize",
		"web":                      "",
		"stalk":                    "",
		"":                         "",
		strings.Repeat("x", 1<<20): "",
	} {
		if got, ok := Closest(typed, known); got != want || ok != (want != "") {
			t.Errorf("Closest(%.20q) = %q, %t; want %q", typed, got, ok, want)
		}
	}
}
