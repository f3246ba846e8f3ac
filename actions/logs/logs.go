package logs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/logtail"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// How many lines are kept unless the query says: of one container, and of all pods.
const (
	logLines   = 40
	searchTail = 200
)

// Read reads the logs of a pod, or of the pods of a workload or a Job. It reads at most 20 pods, unwell ones first, the last 20,000
// lines of each log, and 64 MiB in all, for at most 10 seconds. A log that cannot be read is noted, unless none can be.
func Read(ctx context.Context, c *kube.Client, target actions.Target, query actions.LogQuery) (actions.Log, error) {
	return kube.Read(c, target, func() (actions.Log, error) {
		if err := validateQuery(query, target); err != nil {
			return actions.Log{}, err
		}
		pods, err := podsToSearch(ctx, c, target, query.Selector)
		if err != nil {
			return actions.Log{}, err
		}
		found := actions.Log{Until: cmp.Or(query.Until, time.Now())}
		pod := tellingPod(pods, query.Previous)
		containerOf := chooseContainer(query, pod)
		if !query.AllPods {
			query.Tail = cmp.Or(query.Tail, logLines)
			pods, found.Pod = []*corev1.Pod{pod}, c.TargetOf(actions.KindPod, pod)
		}
		filter := logtail.Filter{Text: query.Grep, Until: query.Until, Keep: cmp.Or(query.Tail, searchTail)}
		if query.Errors {
			filter.AnyOf = actions.ErrorWords()
		}
		if query.Since > 0 {
			filter.From = found.Until.Add(-query.Since)
		}
		sources := sourcesOf(query, pods, containerOf, filter.From, &found)
		if len(sources) == 0 {
			return actions.Log{}, refuseNoLog(query, c.TargetOf(actions.KindPod, pod), pod, containerOf(pod))
		}
		counts, lines := query.Grep != "" || query.Errors || query.Since > 0, filter.Keep
		if counts || !query.Until.IsZero() {
			lines = maxSearchLines
		}
		scans := scanLogs(ctx, c, sources, filter, lines)
		if !slices.ContainsFunc(scans, func(scan logScan) bool { return scan.err == nil }) {
			return actions.Log{}, scans[0].err
		}
		noteGaps(&found, scans, counts)
		mergeScans(&found, scans, filter.Keep, counts)
		return found, nil
	})
}

// AllOf returns what to search for the logs of a pod and its like: its workload or, if that cannot be found, the pod itself.
func AllOf(ctx context.Context, c *kube.Client, target actions.Target) actions.Target {
	if target.Kind != actions.KindPod {
		return target
	}
	pod, err := c.GetPod(ctx, target)
	if err != nil {
		return target
	}
	if w, err := c.WorkloadOf(ctx, pod); err == nil && w != nil {
		return w.Target
	}
	ref := metav1.GetControllerOf(pod)
	if ref != nil && actions.KindOf(ref.APIVersion, ref.Kind) == actions.KindJob && c.Uses(actions.IntegrationJobs) {
		return actions.Target{Cluster: c.Name, Namespace: pod.Namespace, Kind: actions.KindJob, Name: ref.Name, UID: ref.UID}
	}
	return target
}

// chooseContainer is the one rule for which log of a pod to read: that of the container that was named, or else of the one that has most
// to tell in the telling pod. So a search reads in all pods what the last lines came from. A pod that lacks it chooses its own.
func chooseContainer(q actions.LogQuery, telling *corev1.Pod) func(*corev1.Pod) string {
	chosen := cmp.Or(q.Container, tellingContainer(telling, q.Previous))
	return func(pod *corev1.Pod) string {
		if q.Container == "" && podspec.Container(pod, chosen).Name == "" {
			return tellingContainer(pod, q.Previous)
		}
		return chosen
	}
}

// tellingPod returns the first of the pods that has a log, or else the first.
func tellingPod(pods []*corev1.Pod, previous bool) *corev1.Pod {
	telling := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
		return podhealth.HasLog(podhealth.Status(pod, tellingContainer(pod, previous)), previous)
	})
	return pods[max(0, telling)]
}

// podsWithLogs returns at least one pod of the target, those with most to tell first.
func podsWithLogs(ctx context.Context, c *kube.Client, target actions.Target) ([]*corev1.Pod, error) {
	pods, err := podsOfTarget(ctx, c, target)
	if err == nil && len(pods) == 0 {
		err = &actions.Refusal{
			Reason: actions.Invalid, Cause: target.String() + " has no pods, so there are no logs.", Next: "Look at its events instead.",
		}
	}
	return pods, err
}

func podsOfTarget(ctx context.Context, c *kube.Client, target actions.Target) ([]*corev1.Pod, error) {
	switch {
	case target.Kind == actions.KindPod:
		pod, err := c.GetPod(ctx, target)
		return []*corev1.Pod{pod}, err
	case target.Kind.Can(actions.RunsToEnd):
		return c.JobPods(ctx, target)
	}
	w, err := c.GetWorkload(ctx, target)
	if err != nil {
		return nil, err
	}
	pods, err := c.PodsOf(ctx, w)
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
		if podhealth.HasLog(status, previous) {
			return status.Name
		}
	}
	return usual
}

// refuseNoLog says why the pod has no log for the query.
func refuseNoLog(q actions.LogQuery, target actions.Target, pod *corev1.Pod, name string) error {
	switch which := fmt.Sprintf("Container “%s” of %s", name, target); {
	case podspec.Container(pod, name).Name == "":
		var names []string
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			names = append(names, container.Name)
		}
		return &actions.Refusal{
			Reason: actions.Invalid, Cause: fmt.Sprintf("%s has no container “%s”.", target, phrase.Shorten(name, 63)),
			Next: phrase.WithDetail("Choose one of", strings.Join(names, ", ")),
		}
	case q.Previous:
		return &actions.Refusal{
			Reason: actions.Invalid, Cause: which + " has not restarted, so it has no previous log.", Next: "Ask for its present log.",
		}
	default:
		return &actions.Refusal{
			Reason: actions.Invalid, Cause: which + " has not started, so it has no log.", Next: "Ask why, or look at its events.",
		}
	}
}
