package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// The verbs of schedules and parks.
const (
	Schedules Verb = "schedules"
	Park      Verb = "park"
	Unpark    Verb = "unpark"

	// These name a schedule, and ParkDetails a record. They cannot be typed.
	SkipNext       Verb = "skip-next"
	Unschedule     Verb = "unschedule"
	Renew          Verb = "renew"
	RevealSchedule Verb = "reveal-schedule"
	ParkDetails    Verb = "park-details"
)

var errTwoEnds = &Error{"That has both a duration and an end.", "Keep “for …” or “until …”."}

// validateWhen holds the times of a button to what can be typed.
func (t Terms) validateWhen() error {
	if t.For != 0 && t.When.Ends() {
		return errTwoEnds
	}
	return asError(t.When.Validate())
}

// readWhen takes the clock times that end a line, and leaves a duration among them for [takeDuration].
func (s Spec) readWhen(w *words) (wallclock.When, error) {
	first := startOfTimes(w)
	if first < 0 {
		return wallclock.When{}, nil
	}
	var times []string
	rest, inDuration := slices.Clone(w.plain[:first]), false
	for i := first; i < len(w.plain); i++ {
		if inDuration = w.peek(i) == "for" || inDuration && !wallclock.Begins(w.peek(i)); inDuration {
			rest = append(rest, w.plain[i])
		} else {
			times = append(times, w.plain[i].text)
		}
	}
	w.plain = rest
	when, err := wallclock.Parse(times)
	switch {
	case err != nil:
		return wallclock.When{}, asError(err)
	case when.Starts() && !s.Later:
		return wallclock.When{}, &Error{fmt.Sprintf("“%s” cannot be scheduled.", s.Verb), "Leave out its start, and ask when the time has come."}
	case when.Ends() && !s.Timed:
		return wallclock.When{}, &Error{fmt.Sprintf("“%s” cannot be put back after a time.", s.Verb), "Leave out “until …”."}
	case when.Starts() && w.has("current-replicas"):
		return wallclock.When{}, &Error{"“--current-replicas” is about now, and a schedule is for later.", "Leave one of them out."}
	}
	return when, nil
}

// startOfTimes returns the index of the first word that is about times, or -1. A workload may be named "daily" or "friday", so where a
// name can stand, only a word such as "until" counts, and only before a time.
func startOfTimes(w *words) int {
	_, afterKind := actions.ParseKind(w.peek(0))
	for i := range w.plain {
		word, next := w.peek(i), w.peek(i+1)
		isName := i == 0 || i == 1 && afterKind || strings.HasSuffix(w.peek(i-1), ",") && !looksNumeric(strings.TrimSuffix(w.peek(i-1), ",")) ||
			slices.Contains([]string{"and", "using", "secret", "configmap", "cm"}, w.peek(i-1))
		switch {
		case w.plain[i].quoted || !wallclock.Begins(word):
		case word == "from" && looksLikeCounts(w, i+1):
		case !isName, strings.Contains(word, ":"), wallclock.Introduces(word) && wallclock.Begins(next) && !wallclock.Introduces(next):
			return i
		}
	}
	return -1
}

// looksLikeCounts reports whether the words from i on begin as "3 to 5" does.
func looksLikeCounts(w *words, i int) bool {
	_, from := Whole(w.peek(i))
	_, to := Whole(w.peek(i + 2))
	return from && w.peek(i+1) == "to" && to
}

// asError gives an error of package wallclock this package's type.
func asError(err error) error {
	if bad, ok := errors.AsType[*wallclock.Error](err); ok {
		return &Error{bad.Cause, bad.Next}
	}
	return err
}

// parsePark takes the namespace and a label selector.
func parsePark(w *words, r *Write) error {
	var picked Read
	if err := parseSelector(w, &picked); err != nil {
		return err
	}
	r.Selector = picked.Selector
	if r.For == 0 && !r.When.Ends() {
		return &Error{"A park needs an end.", "Add one, as in “park shop until 08:00” or “park shop for 12h”."}
	}
	return parseNamespace(w, r)
}
