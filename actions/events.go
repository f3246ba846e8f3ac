package actions

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

const (
	maxEvents = 20
	// eventPage bounds how many of a namespace's events are in memory at once.
	eventPage = 500
)

// Event is something that Kubernetes has said of an object.
type Event struct {
	// At is when it last happened.
	At      time.Time
	Warning bool
	// Object is as in "Pod web-0".
	Object, Reason, Message string
}

// Events returns the last events of a pod, an autoscaler, or a workload with its ReplicaSets and
// pods, oldest first.
func (c *Cluster) Events(ctx context.Context, target Target) ([]Event, error) {
	return read(c, target, func() ([]Event, error) {
		events, err := c.eventsAbout(ctx, target)
		var described []Event
		for _, event := range events {
			described = append(described, Event{
				At:      podhealth.LastSeen(event),
				Warning: event.Type == corev1.EventTypeWarning,
				Object:  event.InvolvedObject.Kind + " " + event.InvolvedObject.Name,
				Reason:  event.Reason,
				Message: phrase.Shorten(podhealth.EventOf(event).Message, phrase.MaxQuote),
			})
		}
		return described, err
	})
}

func (c *Cluster) eventsAbout(ctx context.Context, target Target) ([]*corev1.Event, error) {
	switch {
	case target.Kind.Can(RunsToEnd):
		return c.jobEvents(ctx, target)
	case target.Kind == KindPod:
		pod, err := c.livePod(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.ownEvents(ctx, pod)
	case target.Kind.Can(HasBounds):
		hpa, err := c.getBounded(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.ownEvents(ctx, hpa)
	}
	w, err := c.getWorkload(ctx, target)
	if err != nil {
		return nil, err
	}
	sets, err := c.replicaSetsOf(ctx, w)
	if err != nil {
		return nil, err
	}
	pods, err := c.podsOf(ctx, w)
	if err != nil {
		return nil, err
	}
	own, setNames := map[types.UID]bool{w.target.UID: true}, map[string]bool{}
	for _, set := range sets {
		own[set.UID], setNames[set.Name] = true, true
	}
	for _, pod := range pods {
		own[pod.UID] = true
	}
	return c.lastEvents(ctx, target.Namespace, fields.Everything(), func(about corev1.ObjectReference) bool {
		// A pod that is gone is still known by its ReplicaSet's name.
		cut := strings.LastIndexByte(about.Name, '-')
		return own[about.UID] || about.Kind == string(KindPod) && cut > 0 && setNames[about.Name[:cut]]
	})
}

func (c *Cluster) ownEvents(ctx context.Context, object metav1.Object) ([]*corev1.Event, error) {
	selector := fields.OneTermEqualSelector("involvedObject.uid", string(object.GetUID()))
	return c.lastEvents(ctx, object.GetNamespace(), selector, func(corev1.ObjectReference) bool { return true })
}

func (c *Cluster) lastEvents(
	ctx context.Context, namespace string, selector fields.Selector, wanted func(corev1.ObjectReference) bool,
) ([]*corev1.Event, error) {
	var events []*corev1.Event
	options := metav1.ListOptions{FieldSelector: selector.String(), Limit: eventPage}
	for {
		page, err := c.client.CoreV1().Events(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, event := range page.Items {
			if wanted(event.InvolvedObject) {
				events = append(events, &event)
			}
		}
		slices.SortStableFunc(events, func(a, b *corev1.Event) int { return podhealth.LastSeen(a).Compare(podhealth.LastSeen(b)) })
		events = events[max(0, len(events)-maxEvents):]
		if page.Continue == "" {
			return events, nil
		}
		options.Continue = page.Continue
	}
}

// podEvents returns a pod's last events, oldest first. They only explain, so it returns none if they cannot be read.
func (c *Cluster) podEvents(ctx context.Context, pod *corev1.Pod) []podhealth.Event {
	ctx, cancel := context.WithTimeout(ctx, adviceTimeout)
	defer cancel()
	events, _ := c.ownEvents(ctx, pod)
	var read []podhealth.Event
	for _, event := range events {
		read = append(read, podhealth.EventOf(event))
	}
	return read
}
