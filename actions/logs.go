package actions

import (
	"strings"
	"time"
)

// LogQuery says which lines [logs.Read] looks for. The zero value asks for the end of the one log that has most to tell.
type LogQuery struct {
	// AllPods asks for the logs of all pods of the target, merged by time. Selector, a label selector, then chooses the pods of a
	// target that is only a namespace.
	AllPods  bool
	Selector string
	// Container is by default the one in trouble, and otherwise the default container.
	Container     string
	AllContainers bool
	// Previous asks for the run before the last restart.
	Previous bool
	// Grep is plain text that a line must contain once it is masked. Without a capital letter, it matches in any case.
	Grep string
	// Errors looks for any of the [ErrorWords], in place of Grep.
	Errors bool
	// Since is how far back to look from Until, which is by default the present. With the Until of its result, a query finds the
	// same lines again, so that they can be shown a page at a time.
	Since time.Duration
	Until time.Time
	// Tail is how many of the newest matches to keep, of all pods together.
	Tail int
}

// ErrorWords are those by which programs say that something went wrong, in any case.
func ErrorWords() []string { return []string{"error", "fatal", "panic"} }

// Log is what a query found.
type Log struct {
	// Pod is the one that was picked, unless the query was of all.
	Pod Target
	// Lines are the newest of the Matches, oldest first. Matches is zero if only the ends of the logs were read, with nothing to count.
	Lines   []LogLine
	Matches int
	// Searched of the Pods were read.
	Searched, Pods int
	// Containers were searched, and OtherContainers is set if the pods have more.
	Containers      []string
	OtherContainers bool
	Until           time.Time
	// Notes say what was left out and which bounds were met, a sentence each. Partial is set if a match may have been missed for it.
	Notes   []string
	Partial bool
}

// Text joins the lines.
func (l Log) Text() string {
	texts := make([]string, len(l.Lines))
	for i, line := range l.Lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

// LogLine is one line of a container's log. Its Text is plain and valid, with secrets masked. A long one is shortened, with an ellipsis.
type LogLine struct {
	At             time.Time
	Pod, Container string
	Text           string
}
