package actions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	logLines = 40
	// maxLogBytes bounds what is returned, and maxLogRead what is read to find it. The server's own
	// limit would cut off the newest lines.
	maxLogBytes = 8 << 10
	maxLogRead  = 2 << 20

	defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"
)

// terminalCodes matches colour sequences, and control characters other than tab and newline.
var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)

// Log is the end of one container's log.
type Log struct {
	Pod       Target
	Container string
	// Previous is set if it is of the run before the last restart.
	Previous bool
	Text     string
}

// Logs returns the last lines of a pod's log, or of the pod of a workload that has most to tell. If
// container is empty, it picks the one in trouble, or else the pod's default.
func (c *Cluster) Logs(ctx context.Context, target Target, container string, previous bool) (Log, error) {
	return read(c, target, func() (Log, error) {
		pod, err := c.tellingPod(ctx, target, previous)
		if err != nil {
			return Log{}, err
		}
		log := Log{Pod: c.podTarget(pod), Container: cmp.Or(container, tellingContainer(pod, previous)), Previous: previous}
		if err := checkLog(pod, log); err != nil {
			return Log{}, err
		}
		options := &corev1.PodLogOptions{Container: log.Container, Previous: previous, TailLines: ptr.To[int64](logLines)}
		stream, err := c.client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
		if err != nil {
			return Log{}, explain(err, log.Pod)
		}
		defer func() { _ = stream.Close() }()
		text, err := io.ReadAll(io.LimitReader(stream, maxLogRead))
		log.Text = logTail(text)
		return log, err
	})
}

func (c *Cluster) tellingPod(ctx context.Context, target Target, previous bool) (*corev1.Pod, error) {
	if target.Kind == KindPod {
		return c.livePod(ctx, target)
	}
	w, err := c.getWorkload(ctx, target)
	if err != nil {
		return nil, err
	}
	pods, err := c.podsOf(ctx, w)
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		return nil, &Refusal{Reason: Invalid, Cause: target.String() + " has no pods, so there are no logs.", Next: "Look at its events instead."}
	}
	pods = worstFirst(pods, time.Now())
	telling := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
		return hasLog(statusOfContainer(pod, tellingContainer(pod, previous)), previous)
	})
	return pods[max(0, telling)], nil
}

func tellingContainer(pod *corev1.Pod, previous bool) string {
	if troubled := examine(pod, time.Now()).container; troubled != "" {
		return troubled
	}
	usual := cmp.Or(containerSpec(pod, pod.Annotations[defaultContainerAnnotation]).Name, pod.Spec.Containers[0].Name)
	for _, status := range append([]corev1.ContainerStatus{statusOfContainer(pod, usual)}, containerStatuses(pod)...) {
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
	if containerSpec(pod, log.Container).Name == "" {
		var names []string
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			names = append(names, container.Name)
		}
		return &Refusal{Reason: Invalid, Cause: fmt.Sprintf("%s has no container “%s”.", log.Pod, shorten(log.Container, 63)), Next: withDetail("Choose one of", strings.Join(names, ", "))}
	}
	switch which := fmt.Sprintf("Container “%s” of %s", log.Container, log.Pod); {
	case hasLog(statusOfContainer(pod, log.Container), log.Previous):
		return nil
	case log.Previous:
		return &Refusal{Reason: Invalid, Cause: which + " has not restarted, so it has no previous log.", Next: "Ask for its present log."}
	default:
		return &Refusal{Reason: Invalid, Cause: which + " has not started, so it has no log.", Next: "Ask why, or look at its events."}
	}
}

// logTail returns the end of a log as plain, valid text.
func logTail(log []byte) string {
	text := strings.TrimRight(string(log), "\n")
	if len(text) > maxLogBytes {
		text = text[len(text)-maxLogBytes:]
		if _, whole, ok := strings.Cut(text, "\n"); ok {
			text = whole
		}
	}
	return terminalCodes.ReplaceAllString(strings.ToValidUTF8(text, "?"), "")
}
