package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// faults collects what is wrong with the settings, so that one message names it all.
type faults []string

func (f *faults) add(name, problem, fix string) {
	*f = append(*f, redact(fmt.Sprintf("%s: %s. %s", name, problem, fix)))
}

func (f *faults) err() error {
	if len(*f) == 0 {
		return nil
	}
	return usageError("the settings are not valid.\n  " + strings.Join(*f, "\n  ") + "\nRun deckhand --help to list the settings.")
}

var slackToken = regexp.MustCompile(`(?i)(xapp|xox[a-z])-[\w.-]+`)

// redact hides tokens, which get pasted into the wrong variable or argument.
func redact(text string) string {
	return slackToken.ReplaceAllString(text, "$1-…")
}

func quote(value string) string {
	return strconv.Quote(redact(value))
}

// nearest returns the candidate of which typed is probably a misspelling.
func nearest(typed string, candidates []string) (string, bool) {
	const maxEdits = 3
	best := slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.ComputeDistance(typed, a) - levenshtein.ComputeDistance(typed, b)
	})
	return best, levenshtein.ComputeDistance(typed, best) <= maxEdits
}
