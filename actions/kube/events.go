package kube

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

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

// EventsAround returns the last events of a few objects and of those that are related, oldest first. The API server selects events by one
// object at a time, and a namespace can have a hundred pages of them, nearly all routine. So where it has more than one, only the warnings
// of the related objects are read.
func (c *Client) EventsAround(
	ctx context.Context, namespace string, few []types.UID, related func(corev1.ObjectReference) bool,
) ([]*corev1.Event, error) {
	first, err := c.API.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{Limit: eventPage})
	if err != nil {
		return nil, err
	}
	if first.Continue == "" {
		wanted := func(about corev1.ObjectReference) bool { return related(about) || slices.Contains(few, about.UID) }
		return lastOf(eventsAbout(first, wanted)), nil
	}
	lists := make([][]*corev1.Event, len(few)+1)
	reads, ctx := errgroup.WithContext(ctx)
	for i, uid := range few {
		reads.Go(func() (err error) {
			lists[i], err = c.EventsOf(ctx, &metav1.ObjectMeta{Namespace: namespace, UID: uid})
			return err
		})
	}
	reads.Go(func() (err error) {
		warnings := fields.OneTermEqualSelector("type", corev1.EventTypeWarning)
		lists[len(few)], err = c.LastEvents(ctx, namespace, warnings, func(about corev1.ObjectReference) bool {
			return related(about) && !slices.Contains(few, about.UID)
		})
		return err
	})
	err = reads.Wait()
	return lastOf(slices.Concat(lists...)), err
}

func eventsAbout(page *corev1.EventList, wanted func(corev1.ObjectReference) bool) (events []*corev1.Event) {
	for _, event := range page.Items {
		if wanted(event.InvolvedObject) {
			events = append(events, &event)
		}
	}
	return events
}

func lastOf(events []*corev1.Event) []*corev1.Event {
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return podhealth.LastSeen(a).Compare(podhealth.LastSeen(b)) })
	return events[max(0, len(events)-maxEvents):]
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
		if events = lastOf(append(events, eventsAbout(page, wanted)...)); page.Continue == "" {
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
