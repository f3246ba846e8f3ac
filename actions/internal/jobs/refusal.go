package jobs

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// Refusal says why a Job that is under way gets no pod, or nothing. Only its events tell, and they outlive their cause.
func Refusal(pods []*corev1.Pod, events []*corev1.Event) string {
	for _, event := range slices.Backward(events) {
		overcome := func(pod *corev1.Pod) bool {
			return podhealth.Live(pod) || !pod.CreationTimestamp.Time.Before(podhealth.LastSeen(event))
		}
		if event.Reason != "FailedCreate" || slices.ContainsFunc(pods, overcome) {
			continue
		}
		// What comes before names a pod that never existed, and differs with every try.
		if _, reason, found := strings.Cut(event.Message, " is forbidden: "); found {
			return phrase.WithDetail("Its pod cannot be created", reason)
		}
		return phrase.WithDetail("Its pod cannot be created", event.Message)
	}
	return ""
}
