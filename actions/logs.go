package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/logtail"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// How many lines are kept unless the query says: of one container, and of all pods.
const (
	logLines   = 40
	searchTail = 200
)

// LogQuery says which lines [Cluster.Logs] looks for. The zero value asks for the end of the one log that has most to tell.
type LogQuery struct {
	// AllPods asks for the logs of all pods of the target, merged by time. Selector, a label selector, then chooses the pods of a
	// target that is only a namespace.
	AllPods  bool
	Selector string
	// Container is by default the one in trouble or, with AllPods, each pod's default container.
	Container     string
	AllContainers bool
	// Previous asks for the run before the last restart.
	Previous bool
	// Grep is plain text that a line must contain once it is masked. Without a capital letter, it matches in any case.
	Grep string
	// Since is how far back to look from Until, which is by default the present. With the Until of its result, a query finds the
	// same lines again, so that they can be shown a page at a time.
	Since time.Duration
	Until time.Time
	// Tail is how many of the newest matches to keep, of all pods together.
	Tail int
}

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

// LogLine is one line of a container's log. Its Text is plain and valid, with secrets masked. A long one is shortened, with an ellipsis.
type LogLine struct {
	At             time.Time
	Pod, Container string
	Text           string
}

// Text joins the lines.
func (l Log) Text() string {
	texts := make([]string, len(l.Lines))
	for i, line := range l.Lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

// Logs reads the logs of a pod, or of the pods of a workload or a Job. It reads at most 20 pods, unwell ones first, the last 20,000
// lines of each log, and 64 MiB in all, for at most 10 seconds. A log that cannot be read is noted, unless none can be.
func (c *Cluster) Logs(ctx context.Context, target Target, query LogQuery) (Log, error) {
	return read(c, target, func() (Log, error) {
		if err := query.validate(target); err != nil {
			return Log{}, err
		}
		pods, err := podsToSearch(ctx, c, target, query.Selector)
		if err != nil {
			return Log{}, err
		}
		found := Log{Until: cmp.Or(query.Until, time.Now())}
		if !query.AllPods {
			pod := tellingPod(pods, query.Previous)
			query.Container, query.Tail = cmp.Or(query.Container, tellingContainer(pod, query.Previous)), cmp.Or(query.Tail, logLines)
			pods, found.Pod = []*corev1.Pod{pod}, targetOf(c, KindPod, pod)
		}
		filter := logtail.Filter{Text: query.Grep, Until: query.Until, Keep: cmp.Or(query.Tail, searchTail)}
		if query.Since > 0 {
			filter.From = found.Until.Add(-query.Since)
		}
		sources := query.sources(pods, filter.From, &found)
		if len(sources) == 0 {
			return Log{}, query.noLog(targetOf(c, KindPod, pods[0]), pods[0])
		}
		counts, lines := query.Grep != "" || query.Since > 0, filter.Keep
		if counts || !query.Until.IsZero() {
			lines = maxSearchLines
		}
		scans := scanLogs(ctx, c, sources, filter, lines)
		if !slices.ContainsFunc(scans, func(scan logScan) bool { return scan.err == nil }) {
			return Log{}, scans[0].err
		}
		found.noteGaps(scans, counts)
		found.merge(scans, filter.Keep, counts)
		return found, nil
	})
}

// tellingPod returns the first of the pods that has a log, or else the first.
func tellingPod(pods []*corev1.Pod, previous bool) *corev1.Pod {
	telling := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
		return hasLog(podhealth.Status(pod, tellingContainer(pod, previous)), previous)
	})
	return pods[max(0, telling)]
}

// podsWithLogs returns at least one pod of the target, those with most to tell first.
func podsWithLogs(ctx context.Context, c *Cluster, target Target) ([]*corev1.Pod, error) {
	pods, err := podsOfTarget(ctx, c, target)
	if err == nil && len(pods) == 0 {
		err = &Refusal{Reason: Invalid, Cause: target.String() + " has no pods, so there are no logs.", Next: "Look at its events instead."}
	}
	return pods, err
}

func podsOfTarget(ctx context.Context, c *Cluster, target Target) ([]*corev1.Pod, error) {
	switch {
	case target.Kind == KindPod:
		pod, err := livePod(ctx, c.client, target)
		return []*corev1.Pod{pod}, err
	case target.Kind.Can(RunsToEnd):
		return jobPods(ctx, c, target)
	}
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return nil, err
	}
	pods, err := podsOf(ctx, c, w)
	return podhealth.WorstFirst(pods, time.Now()), err
}

func defaultContainer(pod *corev1.Pod) string {
	return cmp.Or(podspec.Container(pod, pod.Annotations[podspec.DefaultContainerAnnotation]).Name, pod.Spec.Containers[0].Name)
}

func tellingContainer(pod *corev1.Pod, previous bool) string {
	if troubled := podhealth.Examine(pod, time.Now()).Container; troubled != "" {
		return troubled
	}
	usual := defaultContainer(pod)
	for _, status := range append([]corev1.ContainerStatus{podhealth.Status(pod, usual)}, podhealth.Statuses(pod)...) {
		if hasLog(status, previous) {
			return status.Name
		}
	}
	return usual
}

func hasLog(status corev1.ContainerStatus, previous bool) bool {
	return status.LastTerminationState.Terminated != nil || !previous && (status.State.Running != nil || status.State.Terminated != nil)
}

// noLog says why the pod has no log for the query.
func (q LogQuery) noLog(target Target, pod *corev1.Pod) error {
	name := cmp.Or(q.Container, defaultContainer(pod))
	switch which := fmt.Sprintf("Container “%s” of %s", name, target); {
	case podspec.Container(pod, name).Name == "":
		var names []string
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			names = append(names, container.Name)
		}
		return &Refusal{
			Reason: Invalid, Cause: fmt.Sprintf("%s has no container “%s”.", target, phrase.Shorten(name, 63)),
			Next: phrase.WithDetail("Choose one of", strings.Join(names, ", ")),
		}
	case q.Previous:
		return &Refusal{Reason: Invalid, Cause: which + " has not restarted, so it has no previous log.", Next: "Ask for its present log."}
	default:
		return &Refusal{Reason: Invalid, Cause: which + " has not started, so it has no log.", Next: "Ask why, or look at its events."}
	}
}
