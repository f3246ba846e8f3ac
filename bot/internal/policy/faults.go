package policy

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

// Fault is one thing wrong with a policy file.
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

// faults collects what is wrong, so that one run reports it all.
type faults []Fault

func (f *faults) add(line int, problem, fix string) {
	// An alias brings the same node, and so the same fault, more than once.
	if fault := (Fault{line, problem, fix}); len(*f) < maxFaults && !slices.Contains(*f, fault) {
		*f = append(*f, fault)
	}
}

func (f *faults) err() error {
	if len(*f) == 0 {
		return nil
	}
	slices.SortStableFunc(*f, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return &ParseError{Faults: *f}
}

// quote shows text from the file on one short line.
func quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuotedRunes {
		text = string(runes[:maxQuotedRunes]) + "…"
	}
	return strconv.Quote(text)
}
