package logs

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

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/logtail"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// The bounds on a search, beside those on bytes and time.
const (
	maxSearchPods = 20
	// maxSearchLines is how far back each log is read.
	maxSearchLines = 20_000
	maxTail        = 1000
	maxGrepLength  = 200
)

func validateQuery(q actions.LogQuery, target actions.Target) error {
	invalid := func(cause, next string) error {
		return &actions.Refusal{Reason: actions.Invalid, Cause: cause, Next: next}
	}
	_, err := labels.Parse(q.Selector)
	switch {
	case err != nil:
		return invalid(phrase.WithDetail("That is not a label selector", err.Error()), "Write one such as app=web.")
	case q.Selector != "" && (target.Name != "" || target.Namespace == ""):
		return invalid("A label selector takes the place of a name, in one namespace.", "Give the namespace and no name.")
	case q.Container != "" && q.AllContainers:
		return invalid("That asks for one container and for all of them.", "Leave one of the two out.")
	case q.Tail < 0 || q.Tail > maxTail:
		return invalid(fmt.Sprintf("A search shows from 1 to %d lines.", maxTail), "Ask for fewer, and narrow it by time or by text.")
	case q.Since < 0:
		return invalid("A search cannot start in the future.", "Say how far back to look.")
	case utf8.RuneCountInString(q.Grep) > maxGrepLength:
		return invalid(fmt.Sprintf("The text to look for is longer than %d characters.", maxGrepLength), "Look for a part of it.")
	}
	return nil
}

func podsToSearch(ctx context.Context, c *kube.Client, target actions.Target, selector string) ([]*corev1.Pod, error) {
	if selector == "" {
		return podsWithLogs(ctx, c, target)
	}
	pods, err := c.ListPods(ctx, target.Namespace, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		cause := fmt.Sprintf("No pod in %s has the labels “%s”.", target.Namespace, phrase.Shorten(selector, phrase.MaxQuote))
		return nil, &actions.Refusal{Reason: actions.Gone, Cause: cause, Next: "Check the labels and the namespace."}
	}
	return podhealth.WorstFirst(pods, time.Now()), nil
}

// sourcesOf lists the logs to read, and tells found which pods and containers that leaves out.
func sourcesOf(
	q actions.LogQuery, pods []*corev1.Pod, containerOf func(*corev1.Pod) string, from time.Time, found *actions.Log,
) []logSource {
	var sources []logSource
	var withLog int
	found.Pods = len(pods)
	for _, pod := range pods {
		var own []logSource
		for _, status := range podhealth.Statuses(pod) {
			if !podhealth.HasLog(status, q.Previous) {
				continue
			}
			if !q.AllContainers && status.Name != containerOf(pod) {
				found.OtherContainers = true
				continue
			}
			// What a container said before it crashed is what a search of that time is most likely after.
			last := status.LastTerminationState.Terminated
			if !q.Previous && !from.IsZero() && status.State.Waiting == nil && last != nil && last.FinishedAt.After(from) {
				own = append(own, logSource{pod: pod, container: status.Name, previous: true})
			}
			own = append(own, logSource{pod: pod, container: status.Name, previous: q.Previous})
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
func noteGaps(l *actions.Log, scans []logScan, whole bool) {
	gaps := boundsMet(scans)
	if pods := podsScanned(scans, func(scan logScan) bool { return scan.Scanned >= maxSearchLines }); whole && len(pods) > 0 {
		gaps = append(gaps, fmt.Sprintf("Only the last %d lines of %s were read.", maxSearchLines, phrase.ListSome(pods)))
	}
	if first := slices.IndexFunc(scans, func(scan logScan) bool { return scan.err != nil }); first >= 0 {
		pods := podsScanned(scans, func(scan logScan) bool { return scan.err != nil })
		gaps = append(gaps, phrase.WithDetail("Could not read "+phrase.ListSome(pods), scans[first].err.Error()))
	}
	l.Notes, l.Partial = append(l.Notes, gaps...), l.Partial || len(gaps) > 0
}

// mergeScans keeps the newest lines of all scans. Lines of the same time stay in the order of their pods' names, and of their own log.
func mergeScans(l *actions.Log, scans []logScan, keep int, counts bool) {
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
			l.Matches += scan.Matched
		}
		l.Containers = append(l.Containers, scan.container)
	}
	slices.SortStableFunc(lines, func(a, b sourced) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.pod.Name, b.pod.Name)) })
	var kept []logtail.Line
	for _, line := range lines[max(0, len(lines)-keep):] {
		kept = append(kept, line.Line)
		l.Lines = append(l.Lines, actions.LogLine{At: line.At, Pod: line.pod.Name, Container: line.container, Text: line.Text})
		// A node's clock may be ahead of ours, and lines are written while the search runs.
		if line.At.After(l.Until) {
			l.Until = line.At
		}
	}
	l.Searched = len(podsScanned(scans, func(logScan) bool { return true }))
	l.Containers = slices.Compact(slices.Sorted(slices.Values(l.Containers)))
	l.Notes = append(l.Notes, noteShortened(kept)...)
}
