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
	"k8s.io/client-go/kubernetes"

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
		events, err := eventsAbout(ctx, c, target)
		var described []Event
		for _, event := range events {
			described = append(described, Event{
				At:      podhealth.LastSeen(event),
				Warning: event.Type == corev1.EventTypeWarning,
				Object:  event.InvolvedObject.Kind + " " + event.InvolvedObject.Name,
				Reason:  phrase.Shorten(event.Reason, phrase.MaxQuote),
				Message: phrase.Shorten(podhealth.EventOf(event).Message, phrase.MaxQuote),
			})
		}
		return described, err
	})
}

func eventsAbout(ctx context.Context, c *Cluster, target Target) ([]*corev1.Event, error) {
	switch {
	case target.Kind.Can(RunsToEnd):
		return jobEvents(ctx, c, target)
	case target.Kind == KindPod:
		pod, err := livePod(ctx, c.client, target)
		if err != nil {
			return nil, err
		}
		return ownEvents(ctx, c.client, pod)
	case target.Kind.Can(HasBounds):
		hpa, err := getBounded(ctx, c, target)
		if err != nil {
			return nil, err
		}
		return ownEvents(ctx, c.client, hpa)
	}
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return nil, err
	}
	sets, err := replicaSetsOf(ctx, c, w)
	if err != nil {
		return nil, err
	}
	pods, err := podsOf(ctx, c, w)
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
	return lastEvents(ctx, c.client, target.Namespace, fields.Everything(), func(about corev1.ObjectReference) bool {
		// A pod that is gone is still known by its ReplicaSet's name.
		cut := strings.LastIndexByte(about.Name, '-')
		return own[about.UID] || about.Kind == string(KindPod) && cut > 0 && setNames[about.Name[:cut]]
	})
}

func ownEvents(ctx context.Context, client kubernetes.Interface, object metav1.Object) ([]*corev1.Event, error) {
	selector := fields.OneTermEqualSelector("involvedObject.uid", string(object.GetUID()))
	return lastEvents(ctx, client, object.GetNamespace(), selector, func(corev1.ObjectReference) bool { return true })
}

func lastEvents(
	ctx context.Context, client kubernetes.Interface, namespace string, selector fields.Selector, wanted func(corev1.ObjectReference) bool,
) ([]*corev1.Event, error) {
	var events []*corev1.Event
	options := metav1.ListOptions{FieldSelector: selector.String(), Limit: eventPage}
	for {
		page, err := client.CoreV1().Events(namespace).List(ctx, options)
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
func podEvents(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) []podhealth.Event {
	ctx, cancel := context.WithTimeout(ctx, adviceTimeout)
	defer cancel()
	events, _ := ownEvents(ctx, client, pod)
	var read []podhealth.Event
	for _, event := range events {
		read = append(read, podhealth.EventOf(event))
	}
	return read
}
