// Package strictyaml reads the YAML files that people write by hand. It takes what editors do to a file, refuses unknown keys, and
// reports every fault at once, each with its line and a fix.
package strictyaml

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxFaults      = 50
	maxQuotedRunes = 40
)

// Fault is one thing wrong with a file.
type Fault struct {
	Line    int // 0 for the file as a whole
	Problem string
	Fix     string
}

func (f Fault) String() string {
	if f.Line == 0 {
		return f.Problem + "; " + f.Fix
	}
	return fmt.Sprintf("line %d: %s; %s", f.Line, f.Problem, f.Fix)
}

// ParseError holds a file's faults in the order of their lines, up to 50 of them.
type ParseError struct {
	Faults []Fault
}

// Error gives one fault on each line.
func (e *ParseError) Error() string {
	lines := make([]string, len(e.Faults))
	for i, fault := range e.Faults {
		lines[i] = fault.String()
	}
	return strings.Join(lines, "\n")
}

// Reader reads one file, and collects what is wrong with it. A method that finds a fault returns the zero value, and reading goes on.
type Reader struct {
	// Item is what the file lists, such as "grant", for the advice in a fault.
	Item   string
	faults []Fault
}

// Add reports a fault.
func (f *Reader) Add(line int, problem, fix string) {
	// An alias brings the same node, and so the same fault, more than once.
	if fault := (Fault{line, problem, fix}); len(f.faults) < maxFaults && !slices.Contains(f.faults, fault) {
		f.faults = append(f.faults, fault)
	}
}

// Err returns a [*ParseError] if anything was wrong.
func (f *Reader) Err() error {
	if len(f.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(f.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return &ParseError{Faults: f.faults}
}

// Quote shows text from the file on one short line.
func Quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuotedRunes {
		text = string(runes[:maxQuotedRunes]) + "…"
	}
	return strconv.Quote(text)
}
