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

const (
	// logLines is how many lines are shown unless someone asks for more.
	logLines = 40
)

// Log is the end of one container's log.
type Log struct {
	Pod       Target
	Container string
	// Previous is set if it is of the run before the last restart.
	Previous bool
	// Text is plain and valid. A long line is shortened, with an ellipsis.
	Text string
	// Omitted says, in whole sentences, what was left out.
	Omitted string
}

// Logs returns the last lines of a pod's log, or of the pod of a workload that has most to tell. If
// container is empty, it picks the one in trouble, or else the pod's default.
func (c *Cluster) Logs(ctx context.Context, target Target, container string, previous bool) (Log, error) {
	return read(c, target, func() (Log, error) {
		pod, err := tellingPod(ctx, c, target, previous)
		if err != nil {
			return Log{}, err
		}
		log := Log{Pod: targetOf(c, KindPod, pod), Container: cmp.Or(container, tellingContainer(pod, previous)), Previous: previous}
		if err := checkLog(pod, log); err != nil {
			return Log{}, err
		}
		source := logSource{pod: pod, container: log.Container, previous: previous}
		scans := scanLogs(ctx, c, []logSource{source}, logtail.Filter{Keep: logLines}, logLines)
		if scans[0].err != nil {
			return Log{}, scans[0].err
		}
		var texts []string
		for _, line := range scans[0].Lines {
			texts = append(texts, line.Text)
		}
		log.Text = strings.Join(texts, "\n")
		log.Omitted = strings.Join(slices.Concat(boundsMet(scans), noteShortened(scans[0].Lines)), " ")
		return log, nil
	})
}

func tellingPod(ctx context.Context, c *Cluster, target Target, previous bool) (*corev1.Pod, error) {
	pods, err := podsWithLogs(ctx, c, target)
	if err != nil {
		return nil, err
	}
	telling := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
		return hasLog(podhealth.Status(pod, tellingContainer(pod, previous)), previous)
	})
	return pods[max(0, telling)], nil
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

func checkLog(pod *corev1.Pod, log Log) error {
	if podspec.Container(pod, log.Container).Name == "" {
		var names []string
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			names = append(names, container.Name)
		}
		return &Refusal{
			Reason: Invalid, Cause: fmt.Sprintf("%s has no container “%s”.", log.Pod, phrase.Shorten(log.Container, 63)),
			Next: phrase.WithDetail("Choose one of", strings.Join(names, ", ")),
		}
	}
	switch which := fmt.Sprintf("Container “%s” of %s", log.Container, log.Pod); {
	case hasLog(podhealth.Status(pod, log.Container), log.Previous):
		return nil
	case log.Previous:
		return &Refusal{Reason: Invalid, Cause: which + " has not restarted, so it has no previous log.", Next: "Ask for its present log."}
	default:
		return &Refusal{Reason: Invalid, Cause: which + " has not started, so it has no log.", Next: "Ask why, or look at its events."}
	}
}
