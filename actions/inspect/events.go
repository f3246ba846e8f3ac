package inspect

import (
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Events returns the last events of an object, oldest first. A workload's include those of its ReplicaSets and pods. In a namespace with
// many events, that is all of the newest ReplicaSet's and of the worst pod's, and the others' warnings.
func Events(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Event, error) {
	return kube.Read(c, target, func() ([]actions.Event, error) {
		events, err := eventsAbout(ctx, c, target)
		var described []actions.Event
		for _, event := range events {
			described = append(described, actions.Event{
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

func eventsAbout(ctx context.Context, c *kube.Client, target actions.Target) ([]*corev1.Event, error) {
	switch {
	case target.Kind.Can(actions.RunsToEnd):
		return jobEvents(ctx, c, target)
	case target.Kind == actions.KindPod:
		pod, err := c.GetPod(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.EventsOf(ctx, pod)
	case target.Kind.Can(actions.RoutesTraffic):
		service, err := c.GetService(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.EventsOf(ctx, service)
	case target.Kind.Can(actions.HoldsData):
		claim, err := c.GetClaim(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.EventsOf(ctx, claim)
	case target.Kind.Can(actions.HasBounds):
		hpa, err := c.GetBounded(ctx, target)
		if err != nil {
			return nil, err
		}
		return c.EventsOf(ctx, hpa)
	}
	w, err := c.GetWorkload(ctx, target)
	if target.Kind.Custom() && kube.IsGone(err, target) {
		// An object such as a Certificate has no pods.
		if object, unread := c.GetViewed(ctx, target); unread == nil {
			return c.EventsOf(ctx, object)
		}
	}
	if err != nil {
		return nil, err
	}
	pods, sets, err := c.PodsAndSetsOf(ctx, w)
	if err != nil {
		return nil, err
	}
	few, own, setNames := []types.UID{w.Target.UID}, map[types.UID]bool{}, map[string]bool{}
	for _, set := range sets {
		own[set.UID], setNames[set.Name] = true, true
	}
	for _, pod := range pods {
		own[pod.UID] = true
	}
	if len(sets) > 0 {
		byAge := func(a, b *appsv1.ReplicaSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
		few = append(few, slices.MaxFunc(sets, byAge).UID)
	}
	if len(pods) > 0 {
		few = append(few, podhealth.WorstFirst(pods, time.Now())[0].UID)
	}
	return c.EventsAround(ctx, target.Namespace, few, func(about corev1.ObjectReference) bool {
		// A pod that is gone is still known by its ReplicaSet's name.
		cut := strings.LastIndexByte(about.Name, '-')
		return own[about.UID] || about.Kind == string(actions.KindPod) && cut > 0 && setNames[about.Name[:cut]]
	})
}
