package podhealth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

const (
	// missingSourceTimeout is how long a pod may wait for a Secret or a ConfigMap, which a release often creates a moment later.
	missingSourceTimeout = 10 * time.Second
	// setupTimeout is how long any other mount, or the pod's network, may fail. A volume takes that long to move between nodes.
	setupTimeout = 2 * time.Minute
	// eventLag is how far events may trail what they report: a kubelet that sends many is limited to one in five minutes.
	eventLag    = 10 * time.Minute
	maxEvidence = 2
)

// Event is something that Kubernetes has said of a pod.
type Event struct {
	Reason, Message string
	// Container is empty for an event about the whole pod.
	Container   string
	First, Last time.Time
}

// EventOf copes with both event APIs, which fill different fields. It leaves the UID of the event's object out of the message.
func EventOf(event *corev1.Event) Event {
	about := event.InvolvedObject
	first := cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
	_, container, _ := strings.Cut(strings.TrimSuffix(about.FieldPath, "}"), "{")
	message := withoutUID(&metav1.ObjectMeta{Namespace: about.Namespace, Name: about.Name, UID: about.UID}, event.Message)
	return Event{Reason: event.Reason, Message: message, Container: container, First: first, Last: LastSeen(event)}
}

// LastSeen returns when the event last happened.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

// withoutUID rewrites a kubelet's "web-0_shop(UID)" as "web-0", and drops the UID wherever else it stands.
func withoutUID(object metav1.Object, message string) string {
	name, uid := object.GetName(), string(object.GetUID())
	if uid == "" {
		return message
	}
	return strings.NewReplacer(name+"_"+object.GetNamespace()+"("+uid+")", name, "("+uid+")", "", uid, "…").Replace(message)
}

// Explain returns the trouble that [Examine] found, with what the pod's events add to it. They come oldest first.
func Explain(pod *corev1.Pod, found Trouble, events []Event, now time.Time) Trouble {
	switch {
	case found.Kind == Crash:
		found = blameProbe(pod, found, events)
	case found.Kind == NoRoom:
		if found.NeedsEvents && !slices.ContainsFunc(events, Event.promisesNode) {
			found.Cause, found.Stuck = found.notYet, true
		}
	case found.NeedsEvents:
		return blameSetup(found, events, now)
	}
	// A kubelet folds repeats into one event, which remembers the first.
	for _, event := range events {
		if event.bearsOn(found) || event.Reason == "BackOff" && event.Container == found.Container {
			found.Since = earliest(found.Since, event.First)
		}
	}
	return found
}

// promisesNode reports whether the Cluster Autoscaler or Karpenter says that it is adding a node for the pod.
func (e Event) promisesNode() bool { return e.Reason == "TriggeredScaleUp" || e.Reason == "Nominated" }

// blameProbe tells a container that the kubelet kills from one that ends by itself.
func blameProbe(pod *corev1.Pod, found Trouble, events []Event) Trouble {
	exit := LastExit(Status(pod, found.Container))
	if exit == nil {
		return found
	}
	since := exit.StartedAt.Time
	// With these codes a process answers SIGTERM, or dies of it or of SIGKILL.
	if slices.Contains([]int32{0, 137, 143}, exit.ExitCode) {
		since = since.Add(-eventLag)
	}
	for _, event := range slices.Backward(events) {
		for _, probe := range []string{"liveness", "startup"} {
			killed := event.Reason == "Killing" && strings.Contains(event.Message, "failed "+probe+" probe")
			if !killed || event.Container != found.Container || event.Last.Before(since) {
				continue
			}
			found.Cause = fmt.Sprintf("Container “%s” was killed for failing its %s probe.", found.Container, probe)
			if found.Stuck {
				found.Cause = fmt.Sprintf("Container “%s” is killed again and again for failing its %s probe.", found.Container, probe)
			}
			found.NeedsEvents, found.probe = false, probe
			return found
		}
	}
	return found
}

// blameSetup finds what keeps a node from creating the containers.
func blameSetup(found Trouble, events []Event, now time.Time) Trouble {
	var blamed Event
	for _, event := range events {
		switch event.Reason {
		case "Pulling", "Pulled", "Created":
			blamed = Event{} // The node has got past the volumes and the network.
		case "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox":
			// A kubelet's own timeouts say less than the failure that they wait on.
			if blamed.Reason == "" || !strings.Contains(event.Message, "timed out waiting") {
				blamed = event
			}
		}
	}
	if blamed.Reason == "" {
		return found
	}
	explained := Trouble{Kind: Volume, Since: found.Since, Stuck: now.Sub(found.Since) > setupTimeout}
	lead := "A volume cannot be mounted"
	switch {
	case blamed.Reason == "FailedCreatePodSandBox":
		explained.Kind, lead = Creating, "The node cannot set the pod up"
	case blamed.Reason == "FailedAttachVolume":
		explained.Kind, lead = Creating, "A volume cannot be attached to the node"
	case strings.HasSuffix(blamed.Message, " not found"):
		explained.Stuck = now.Sub(found.Since) > missingSourceTimeout
	case !explained.Stuck:
		return found // A first try at mounting often fails, on pods that then start as usual.
	}
	explained.Cause = phrase.WithDetail(lead, strings.TrimPrefix(blamed.Message, "MountVolume.SetUp failed for "))
	return explained
}

// Evidence quotes the latest events that bear on the trouble, one for each reason.
func Evidence(found Trouble, events []Event) []string {
	var reasons, quoted []string
	for _, event := range slices.Backward(events) {
		if event.bearsOn(found) && !slices.Contains(reasons, event.Reason) && len(quoted) < maxEvidence {
			reasons, quoted = append(reasons, event.Reason), append(quoted, phrase.WithDetail("Event "+event.Reason, event.Message))
		}
	}
	return quoted
}

// bearsOn reports whether the event tells something of the trouble that its cause does not.
func (e Event) bearsOn(found Trouble) bool {
	if e.Container != "" && found.Container != "" && e.Container != found.Container {
		return false
	}
	reports := func(probe string) bool {
		return e.Reason == "Unhealthy" && strings.HasPrefix(strings.ToLower(e.Message), probe+" probe")
	}
	switch found.Kind {
	case Crash:
		return reports(found.probe) || e.Reason == "FailedPostStartHook"
	case NotReady, None:
		return reports("readiness") || reports("startup")
	case ImagePull:
		return e.Reason == "FailedToRetrieveImagePullSecret" || e.Reason == "InspectFailed" || strings.HasPrefix(e.Message, "Failed to pull")
	case Unschedulable, NoRoom:
		// These come from the Cluster Autoscaler and from Karpenter.
		return e.Reason == "TriggeredScaleUp" || e.Reason == "NotTriggerScaleUp" || e.Reason == "Nominated"
	case Creating:
		return e.Reason == "Pulling"
	case Terminating:
		return e.Reason == "FailedKillPod" || e.Reason == "FailedPreStopHook"
	}
	return false
}
