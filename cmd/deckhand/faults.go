package main

import (
	"regexp"
	"strconv"
	"strings"
)

// badValue says what is wrong with a value, and then how to fix it.
type badValue struct{ problem, fix string }

func (e badValue) Error() string { return e.problem + ". " + e.fix }

// faults collects what is wrong with variables or flags, so that one message names it all.
type faults []string

func (f *faults) add(name, problem, fix string) { f.check(name, badValue{problem, fix}) }

// check adds err, unless it is nil. Joined errors become one fault each.
func (f *faults) check(name string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			f.check(name, err)
		}
	} else if err != nil {
		*f = append(*f, redact(name+": "+err.Error()))
	}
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
