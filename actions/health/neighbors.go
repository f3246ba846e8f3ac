package health

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/keda"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// OfAutoscaler says whether an autoscaler limits its workload. One that rests because its workload was put at 0 does not.
func OfAutoscaler(autoscaler *autoscalingv2.HorizontalPodAutoscaler) Verdict {
	for _, kind := range []autoscalingv2.HorizontalPodAutoscalerConditionType{autoscalingv2.AbleToScale, autoscalingv2.ScalingActive} {
		if condition := hpa.Condition(autoscaler, kind); condition.Status == corev1.ConditionFalse && !hpa.SwitchedOff(autoscaler) {
			return Verdict{Level: Limited, Code: AutoscalerFailing, Since: condition.LastTransitionTime.Time}
		}
	}
	if hpa.AtMaximum(autoscaler) && !hpa.SwitchedOff(autoscaler) {
		return Verdict{Level: Limited, Code: AtMaximum, Since: hpa.Condition(autoscaler, autoscalingv2.ScalingLimited).LastTransitionTime.Time}
	}
	return Verdict{Level: OK}
}

// OfScaledObject says whether KEDA is failing to follow the load. The autoscaler that it made has a verdict of its own, which counts unless
// the ScaledObject is idle or paused.
func OfScaledObject(scaled *keda.ScaledObject) Verdict {
	if scaled.Limit() != "" {
		return Verdict{Level: Limited, Code: AutoscalerFailing}
	}
	return Verdict{Level: OK}
}

// OfSync says whether a workload is kept from what Git declares.
func OfSync(sync owners.Sync, namespace string) Verdict {
	if sync.Failed && sync.Reaches(namespace) {
		return Verdict{Level: Limited, Code: SyncFailed, Since: sync.Since}
	}
	return Verdict{Level: OK}
}

// OfNode judges a node by its conditions.
func OfNode(node *corev1.Node) Verdict {
	faults := nodes.Faults(node)
	switch {
	case len(faults) == 0:
		return Verdict{Level: OK}
	case nodes.Ready(node):
		return Verdict{Level: Limited, Code: NodeFault, Since: faults[0].Since}
	}
	return Verdict{Level: Broken, Code: NodeFault, Since: faults[0].Since}
}
