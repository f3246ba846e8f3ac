package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

const (
	maxEvents = 20
	// eventPage bounds how many of a namespace's events are in memory at once.
	eventPage = 500
)

// EventsOf returns an object's last events, oldest first.
func (c *Client) EventsOf(ctx context.Context, object metav1.Object) ([]*corev1.Event, error) {
	selector := fields.OneTermEqualSelector("involvedObject.uid", string(object.GetUID()))
	return c.LastEvents(ctx, object.GetNamespace(), selector, func(corev1.ObjectReference) bool { return true })
}

// LastEvents returns the last events that the selector matches and that are about a wanted object, oldest first.
func (c *Client) LastEvents(
	ctx context.Context, namespace string, selector fields.Selector, wanted func(corev1.ObjectReference) bool,
) ([]*corev1.Event, error) {
	var events []*corev1.Event
	options := metav1.ListOptions{FieldSelector: selector.String(), Limit: eventPage}
	for {
		page, err := c.API.CoreV1().Events(namespace).List(ctx, options)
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

// PodEvents returns a pod's last events, oldest first. They only explain, so it returns none if they cannot be read.
func (c *Client) PodEvents(ctx context.Context, pod *corev1.Pod) []podhealth.Event {
	ctx, cancel := context.WithTimeout(ctx, AdviceTimeout)
	defer cancel()
	events, _ := c.EventsOf(ctx, pod)
	var read []podhealth.Event
	for _, event := range events {
		read = append(read, podhealth.EventOf(event))
	}
	return read
}
