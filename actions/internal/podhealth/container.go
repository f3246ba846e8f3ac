package podhealth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

const (
	// steadyRun is how long a container has to run for a kubelet to forget its crashes.
	steadyRun = 10 * time.Minute
	// recoveryMargin is how much longer than twice its last run a ready container has to last, to count as cured.
	recoveryMargin = 10 * time.Second
)

func examineContainer(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) Trouble {
	found := examineWaiting(pod, status)
	if found.Kind == None && stillFails(pod, status, now) {
		found = examineExit(pod, status)
	}
	if found.Kind == None {
		return Trouble{}
	}
	found.Container, found.Cause = status.Name, "Container “"+status.Name+"” "+found.Cause
	found.Since = unreadySince(pod)
	if exit := LastExit(status); exit != nil {
		found.Since = earliest(found.Since, exit.FinishedAt.Time)
	}
	return found
}

// examineWaiting and examineExit give a cause that lacks its subject.
func examineWaiting(pod *corev1.Pod, status corev1.ContainerStatus) Trouble {
	waiting := ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
		image := phrase.Shorten(podspec.Container(pod, status.Name).Image, phrase.MaxQuote)
		return Trouble{Kind: ImagePull, Stuck: true, Cause: "cannot pull its image “" + image + "”."}
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return cannotStart(pod, waiting.Message)
	}
	if backsOff(status) && LastExit(status) == nil {
		return Trouble{Kind: Crash, Stuck: true, Cause: "is in a crash loop."}
	}
	return Trouble{}
}

func examineExit(pod *corev1.Pod, status corev1.ContainerStatus) Trouble {
	exit, ended := LastExit(status), pod.Status.Phase == corev1.PodFailed
	found := Trouble{Kind: Crash, Stuck: backsOff(status) || ended || status.RestartCount > 1, NeedsEvents: true}
	switch limit, limited := podspec.Container(pod, status.Name).Resources.Limits[corev1.ResourceMemory]; {
	case neverStarted(exit):
		return cannotStart(pod, exit.Message)
	case exit.Reason == "OOMKilled" && limited:
		return Trouble{Kind: OutOfMemory, Stuck: found.Stuck, Cause: "ran out of memory at its limit of " + limit.String() + "."}
	case exit.Reason == "OOMKilled":
		return Trouble{Kind: OutOfMemory, Stuck: found.Stuck, Cause: "ran out of memory."}
	case !ended && heldOpenBy(pod, status) != "":
		const heldOpen = "ended with exit code %d, and container “%s” keeps the pod running."
		found.Stuck, found.Cause = true, fmt.Sprintf(heldOpen, exit.ExitCode, heldOpenBy(pod, status))
	case found.Stuck && !ended:
		found.Cause = fmt.Sprintf("is in a crash loop, with exit code %d.", exit.ExitCode)
	default:
		found.Cause = fmt.Sprintf("ended with exit code %d.", exit.ExitCode)
	}
	return found
}

// heldOpenBy names a container that runs on in a pod whose failed container will never be restarted. The kubelet stops a sidecar that is
// declared as an init container, and no other.
func heldOpenBy(pod *corev1.Pod, failed corev1.ContainerStatus) string {
	for _, other := range pod.Status.ContainerStatuses {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever && failed.State.Terminated != nil && other.State.Running != nil {
			return other.Name
		}
	}
	return ""
}

// cannotStart leaves out the layers through which a runtime has passed the message on.
func cannotStart(pod *corev1.Pod, message string) Trouble {
	if _, core, ok := strings.Cut(message, "unable to start container process: "); ok {
		message = strings.TrimSuffix(core, ": unknown")
	}
	return Trouble{Kind: BadConfig, Stuck: true, Cause: phrase.WithDetail("cannot be started", withoutUID(pod, message))}
}

// neverStarted reports whether a run ended before its command began, so that it left no log.
func neverStarted(exit *corev1.ContainerStateTerminated) bool {
	return exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun"
}

func backsOff(status corev1.ContainerStatus) bool {
	return status.State.Waiting != nil && status.State.Waiting.Reason == "CrashLoopBackOff"
}

// stillFails reports whether the container's last exit is part of a trouble that goes on.
func stillFails(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) bool {
	exit, running := LastExit(status), status.State.Running
	switch {
	case exit == nil:
		return false
	case backsOff(status):
		return true
	case exit.ExitCode == 0 && (status.RestartCount < 2 || !isMeantToLast(pod, status.Name) || !mayRecur(pod, status, now)):
		return false
	case running == nil:
		return true
	}
	uptime := now.Sub(running.StartedAt.Time)
	if !status.Ready && uptime <= readinessTimeout(podspec.Container(pod, status.Name)) {
		return true
	}
	// It is between two crashes until it has clearly outlasted the run before.
	run := exit.FinishedAt.Sub(exit.StartedAt.Time)
	return mayRecur(pod, status, now) && uptime < run+min(run, steadyRun)+recoveryMargin
}

// mayRecur reports whether the container's last run looks like one of a series. A long run does only if one ends every hour.
func mayRecur(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) bool {
	exit := LastExit(status)
	if neverStarted(exit) || exit.StartedAt.IsZero() || resizedSince(pod, exit.StartedAt.Time) {
		return false
	}
	hourly := status.RestartCount > 1 && now.Sub(pod.CreationTimestamp.Time) < time.Duration(status.RestartCount)*time.Hour
	return hourly || exit.FinishedAt.Sub(exit.StartedAt.Time) < steadyRun
}

// isMeantToLast reports whether even a clean exit of the container is a fault.
func isMeantToLast(pod *corev1.Pod, container string) bool {
	return !podspec.RunsOnce(pod, container) && cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
}

// CrashesAtNewSize reports whether the container keeps crashing, in runs that began after the pod's last resize.
func CrashesAtNewSize(pod *corev1.Pod, container string, now time.Time) bool {
	found, exit := Examine(pod, now), LastExit(Status(pod, container))
	crashes := found.Stuck && found.Container == container && (found.Kind == Crash || found.Kind == OutOfMemory)
	return crashes && exit != nil && !resizedSince(pod, exit.StartedAt.Time)
}

// resizedSince reports whether the pod was resized at that time or later. A resize may have ended a run, or cured what did.
func resizedSince(pod *corev1.Pod, since time.Time) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "resize" && entry.Time != nil && !entry.Time.Time.Before(since)
	})
}
