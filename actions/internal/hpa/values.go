// Package hpa reads and edits the specs of HorizontalPodAutoscalers, and words their status. It does no I/O.
package hpa

import (
	"slices"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Field is one of the three values that can be set without a manifest.
type Field int

// The fields. A CPU of zero stands for no CPU target.
const (
	Min Field = iota
	Max
	CPU
)

// Fields lists every field.
var Fields = [...]Field{Min, Max, CPU}

// Values has a value or nil for each Field.
type Values [len(Fields)]*int32

// Of returns the field's value.
func (f Field) Of(summary Summary) int32 { return [...]int32{summary.Min, summary.Max, summary.CPU}[f] }

// Key is the field of the spec that has the value.
func (f Field) Key() string { return [...]string{"minReplicas", "maxReplicas", "metrics"}[f] }

// Label names the field for people.
func (f Field) Label() string {
	return [...]string{"Minimum replicas", "Maximum replicas", "Target CPU %"}[f]
}

// Format words a value of the field.
func (f Field) Format(value int32) string {
	if f == CPU && value == 0 {
		return "none"
	}
	return strconv.Itoa(int(value))
}

// Edit words a change of the field.
func (f Field) Edit(from, to int32) phrase.Edit {
	return phrase.Edit{Field: f.Label(), From: f.Format(from), To: f.Format(to)}
}

// WithValues returns a copy of the spec with the values that are set.
func WithValues(spec autoscalingv2.HorizontalPodAutoscalerSpec, to Values) autoscalingv2.HorizontalPodAutoscalerSpec {
	spec = *spec.DeepCopy()
	if to[Min] != nil {
		spec.MinReplicas = to[Min]
	}
	spec.MaxReplicas = ptr.Deref(to[Max], spec.MaxReplicas)
	if to[CPU] != nil {
		spec.Metrics = withCPUTarget(spec.Metrics, *to[CPU])
	}
	return spec
}

// withCPUTarget sets, adds or, at zero, removes the CPU utilisation target. The others keep their order.
func withCPUTarget(metrics []autoscalingv2.MetricSpec, percent int32) []autoscalingv2.MetricSpec {
	switch i := CPUIndex(metrics); {
	case i < 0:
		return append(metrics, autoscalingv2.MetricSpec{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
			},
		})
	case percent == 0:
		return slices.Delete(metrics, i, i+1)
	default:
		metrics[i].Resource.Target.AverageUtilization = &percent
		return metrics
	}
}
