package hpa

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Limited says why the autoscaler cannot follow the load, or nothing. Resting at the minimum does not count: a quiet workload does that.
func Limited(autoscaler *autoscalingv2.HorizontalPodAutoscaler) string {
	able, active := Condition(autoscaler, autoscalingv2.AbleToScale), Condition(autoscaler, autoscalingv2.ScalingActive)
	limited := Condition(autoscaler, autoscalingv2.ScalingLimited)
	switch {
	case able.Status == corev1.ConditionFalse:
		return "unable to scale: " + phrase.Shorten(able.Message, maxSpecSummary)
	case SwitchedOff(autoscaler):
		return "off, as its workload is at 0"
	case active.Status == corev1.ConditionFalse:
		return "not working: " + phrase.Shorten(active.Message, maxSpecSummary)
	case AtMaximum(autoscaler):
		return fmt.Sprintf("at its maximum of %d", autoscaler.Spec.MaxReplicas)
	case limited.Status == corev1.ConditionTrue && limited.Reason == "ScaleUpLimit":
		return "growing as fast as its scale-up policy allows"
	}
	return ""
}

// AtMaximum reports whether the load calls for more than the maximum. It checks the count too, because the condition outlives a raised
// maximum.
func AtMaximum(autoscaler *autoscalingv2.HorizontalPodAutoscaler) bool {
	limited := Condition(autoscaler, autoscalingv2.ScalingLimited)
	return limited.Status == corev1.ConditionTrue && limited.Reason == "TooManyReplicas" &&
		autoscaler.Status.DesiredReplicas >= autoscaler.Spec.MaxReplicas
}

// SwitchedOff reports whether the autoscaler has stopped because its workload is at 0.
func SwitchedOff(autoscaler *autoscalingv2.HorizontalPodAutoscaler) bool {
	return Condition(autoscaler, autoscalingv2.ScalingActive).Reason == "ScalingDisabled"
}

// Condition returns the condition of that type, or an empty one.
func Condition(
	autoscaler *autoscalingv2.HorizontalPodAutoscaler, kind autoscalingv2.HorizontalPodAutoscalerConditionType,
) autoscalingv2.HorizontalPodAutoscalerCondition {
	for _, condition := range autoscaler.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}
}
