package follow

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// A follower reads the events of at most explainedPods pods in each explainInterval. The server scans a namespace's events for each.
const (
	explainInterval = 10 * time.Second
	explainedPods   = 2
)

// explainer lets one follower name the causes that only a pod's events tell, such as a missing Secret or a liveness probe.
type explainer struct {
	read func(*corev1.Pod) []podhealth.Event
	// fresh has the events that were read since the interval began, and earlier those of the interval before.
	began          time.Time
	fresh, earlier map[types.UID][]podhealth.Event
}

// Examine says what is wrong with a pod. In a follower's snapshot, it adds to [podhealth.Examine] what only the pod's events tell.
func (now Snapshot) Examine(pod *corev1.Pod) podhealth.Trouble {
	found := podhealth.Examine(pod, now.Now)
	if now.explainer == nil || !found.NeedsEvents || !found.Stuck && !found.MayBeStuck(now.Now) {
		return found
	}
	return podhealth.Explain(pod, found, now.explainer.eventsOf(pod, now.Now), now.Now)
}

func (e *explainer) eventsOf(pod *corev1.Pod, now time.Time) []podhealth.Event {
	if now.Sub(e.began) > explainInterval {
		e.began, e.fresh, e.earlier = now, map[types.UID][]podhealth.Event{}, e.fresh
	}
	if _, known := e.fresh[pod.UID]; !known && len(e.fresh) < explainedPods {
		e.fresh[pod.UID] = e.read(pod)
	}
	if len(e.fresh[pod.UID]) == 0 {
		return e.earlier[pod.UID] // A read that fails must not take a verdict back.
	}
	return e.fresh[pod.UID]
}
