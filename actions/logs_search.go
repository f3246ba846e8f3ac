package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions/internal/logtail"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// The bounds on a search, beside those on bytes and time.
const (
	maxSearchPods = 20
	// maxSearchLines is how far back each log is read.
	maxSearchLines = 20_000
	maxTail        = 1000
	maxGrepLength  = 200
	// searchTail is how many matches are kept unless the search says.
	searchTail = 200
)

// LogSearch says which lines [Cluster.SearchLogs] looks for. Its JSON is a stored format.
type LogSearch struct {
	// Selector, a label selector, chooses the pods of a target that is only a namespace.
	Selector string `json:"selector,omitempty"`
	// Container is, by default, each pod's default container.
	Container     string `json:"container,omitempty"`
	AllContainers bool   `json:"allContainers,omitempty"`
	Previous      bool   `json:"previous,omitempty"`
	// Grep is plain text that a line must contain. Without a capital letter, it matches in any case.
	Grep string `json:"grep,omitempty"`
	// Since is how far back to look from Until, which is by default the present. With the Until of its result, a search finds the
	// same lines again, so that it can be shown a page at a time.
	Since time.Duration `json:"since,omitempty"`
	Until time.Time     `json:"until,omitzero"`
	// Tail is how many of the newest matches to keep, of all pods together.
	Tail int `json:"tail,omitempty"`
}

// LogMatches is what a search found.
type LogMatches struct {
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

// LogLine is one line of a container's log, as plain text.
type LogLine struct {
	At             time.Time
	Pod, Container string
	Text           string
}

// SearchLogs reads the logs of all pods of the target, and merges them by time. It reads at most 20 pods, unwell ones first, the last
// 20,000 lines of each log, and 64 MiB in all, for at most 10 seconds. A log that cannot be read is noted, unless none can be.
func (c *Cluster) SearchLogs(ctx context.Context, target Target, search LogSearch) (LogMatches, error) {
	return read(c, target, func() (LogMatches, error) {
		if err := search.validate(target); err != nil {
			return LogMatches{}, err
		}
		pods, err := podsToSearch(ctx, c, target, search.Selector)
		if err != nil {
			return LogMatches{}, err
		}
		filter := logtail.Filter{Text: search.Grep, Until: search.Until, Keep: cmp.Or(search.Tail, searchTail)}
		found := LogMatches{Pods: len(pods), Until: cmp.Or(search.Until, time.Now())}
		if search.Since > 0 {
			filter.From = found.Until.Add(-search.Since)
		}
		sources := search.sources(pods, filter.From, &found)
		if len(sources) == 0 {
			container := cmp.Or(search.Container, defaultContainer(pods[0]))
			return LogMatches{}, checkLog(pods[0], Log{Pod: targetOf(c, KindPod, pods[0]), Container: container, Previous: search.Previous})
		}
		counts, lines := search.Grep != "" || search.Since > 0, filter.Keep
		if counts || !search.Until.IsZero() {
			lines = maxSearchLines
		}
		scans := scanLogs(ctx, c, sources, filter, lines)
		if !slices.ContainsFunc(scans, func(scan logScan) bool { return scan.err == nil }) {
			return LogMatches{}, scans[0].err
		}
		found.noteGaps(scans, counts)
		found.merge(scans, filter.Keep, counts)
		return found, nil
	})
}

func (s LogSearch) validate(target Target) error {
	invalid := func(cause, next string) error { return &Refusal{Reason: Invalid, Cause: cause, Next: next} }
	_, err := labels.Parse(s.Selector)
	switch {
	case err != nil:
		return invalid(phrase.WithDetail("That is not a label selector", err.Error()), "Write one such as app=web.")
	case s.Selector != "" && (target.Name != "" || target.Namespace == ""):
		return invalid("A label selector takes the place of a name, in one namespace.", "Give the namespace and no name.")
	case s.Container != "" && s.AllContainers:
		return invalid("That asks for one container and for all of them.", "Leave one of the two out.")
	case s.Tail < 0 || s.Tail > maxTail:
		return invalid(fmt.Sprintf("A search shows from 1 to %d lines.", maxTail), "Ask for fewer, and narrow it by time or by text.")
	case s.Since < 0:
		return invalid("A search cannot start in the future.", "Say how far back to look.")
	case utf8.RuneCountInString(s.Grep) > maxGrepLength:
		return invalid(fmt.Sprintf("The text to look for is longer than %d characters.", maxGrepLength), "Look for a part of it.")
	}
	return nil
}

func podsToSearch(ctx context.Context, c *Cluster, target Target, selector string) ([]*corev1.Pod, error) {
	if selector == "" {
		return podsWithLogs(ctx, c, target)
	}
	pods, err := c.listPods(ctx, target.Namespace, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		cause := fmt.Sprintf("No pod in %s has the labels “%s”.", target.Namespace, phrase.Shorten(selector, phrase.MaxQuote))
		return nil, &Refusal{Reason: Gone, Cause: cause, Next: "Check the labels and the namespace."}
	}
	return podhealth.WorstFirst(pods, time.Now()), nil
}

// sources lists the logs to read, and tells found which pods and containers that leaves out.
func (s LogSearch) sources(pods []*corev1.Pod, from time.Time, found *LogMatches) []logSource {
	var sources []logSource
	var withLog int
	for _, pod := range pods {
		var own []logSource
		for _, status := range podhealth.Statuses(pod) {
			if !hasLog(status, s.Previous) {
				continue
			}
			if !s.AllContainers && status.Name != cmp.Or(s.Container, defaultContainer(pod)) {
				found.OtherContainers = true
				continue
			}
			// What a container said before it crashed is what a search of that time is most likely after.
			last := status.LastTerminationState.Terminated
			if !s.Previous && !from.IsZero() && status.State.Waiting == nil && last != nil && last.FinishedAt.After(from) {
				own = append(own, logSource{pod: pod, container: status.Name, previous: true})
			}
			own = append(own, logSource{pod: pod, container: status.Name, previous: s.Previous})
		}
		if len(own) > 0 {
			withLog++
		}
		if withLog <= maxSearchPods {
			sources = append(sources, own...)
		}
	}
	if withLog > maxSearchPods {
		found.Notes, found.Partial = []string{fmt.Sprintf("A search reads at most %d pods, unwell ones first.", maxSearchPods)}, true
	}
	if withLog < len(pods) {
		found.Notes = append(found.Notes, fmt.Sprintf("Pods with no such log: %d.", len(pods)-withLog))
	}
	return sources
}

// noteGaps says what the scans did not read. Whole is set if they were meant to read more than the ends of the logs.
func (m *LogMatches) noteGaps(scans []logScan, whole bool) {
	gaps := boundsMet(scans)
	if pods := podsScanned(scans, func(scan logScan) bool { return scan.Scanned >= maxSearchLines }); whole && len(pods) > 0 {
		gaps = append(gaps, fmt.Sprintf("Only the last %d lines of %s were read.", maxSearchLines, phrase.ListSome(pods)))
	}
	if first := slices.IndexFunc(scans, func(scan logScan) bool { return scan.err != nil }); first >= 0 {
		pods := podsScanned(scans, func(scan logScan) bool { return scan.err != nil })
		gaps = append(gaps, phrase.WithDetail("Could not read "+phrase.ListSome(pods), scans[first].err.Error()))
	}
	m.Notes, m.Partial = append(m.Notes, gaps...), m.Partial || len(gaps) > 0
}

// merge keeps the newest lines of all scans. Lines of the same time stay in the order of their pods' names, and of their own log.
func (m *LogMatches) merge(scans []logScan, keep int, counts bool) {
	type sourced struct {
		logtail.Line
		logSource
	}
	var lines []sourced
	scans = slices.DeleteFunc(slices.Clone(scans), func(scan logScan) bool { return scan.err != nil })
	for _, scan := range scans {
		for _, line := range scan.Lines {
			lines = append(lines, sourced{line, scan.logSource})
		}
		if counts {
			m.Matches += scan.Matched
		}
		m.Containers = append(m.Containers, scan.container)
	}
	slices.SortStableFunc(lines, func(a, b sourced) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.pod.Name, b.pod.Name)) })
	var kept []logtail.Line
	for _, line := range lines[max(0, len(lines)-keep):] {
		kept = append(kept, line.Line)
		m.Lines = append(m.Lines, LogLine{At: line.At, Pod: line.pod.Name, Container: line.container, Text: line.Text})
		// A node's clock may be ahead of ours, and lines are written while the search runs.
		if line.At.After(m.Until) {
			m.Until = line.At
		}
	}
	m.Searched = len(podsScanned(scans, func(logScan) bool { return true }))
	m.Containers = slices.Compact(slices.Sorted(slices.Values(m.Containers)))
	m.Notes = append(m.Notes, noteShortened(kept)...)
}
