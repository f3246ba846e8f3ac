package actions

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// notEnded selects the pods that still take up room.
func notEnded() fields.Selector {
	return fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)),
	)
}

// PodsIn lists the pods of the target's namespace that have not ended and that match the label selector, which may be empty. It
// leaves their owners out.
func (c *Cluster) PodsIn(ctx context.Context, target Target, selector string) ([]Pod, error) {
	return read(c, target, func() ([]Pod, error) {
		if target.Namespace == "" {
			return nil, &Refusal{Reason: Invalid, Cause: "The namespace is missing.", Next: "Name it."}
		}
		selection := metav1.ListOptions{LabelSelector: selector, FieldSelector: notEnded().String()}
		source := listwatch.From(c.limiter, c.client.CoreV1().Pods(target.Namespace), selection)
		pods, err := listwatch.List(ctx, source, func(pod *corev1.Pod) Pod { return describePod(c, pod, nil) })
		measure(ctx, c.client, pods, metav1.ListOptions{LabelSelector: selector})
		return pods, err
	})
}
