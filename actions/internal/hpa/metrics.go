package hpa

import (
	"fmt"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// CPUIndex finds the CPU utilisation target, or returns -1. One container's CPU, or CPU as a
// quantity, is another metric.
func CPUIndex(metrics []autoscalingv2.MetricSpec) int {
	return slices.IndexFunc(metrics, func(metric autoscalingv2.MetricSpec) bool {
		return metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU && metric.Resource.Target.AverageUtilization != nil
	})
}

// Load sets each metric's reading against its target, as in "CPU at 140% (target 60%)".
func Load(autoscaler *autoscalingv2.HorizontalPodAutoscaler) []string {
	var load []string
	for i, metric := range autoscaler.Spec.Metrics {
		name, goal := metricGoal(metric)
		reading := "unknown"
		if current := currentReading(autoscaler, i); isInTermsOf(current, goal) {
			reading = "at " + describeReading(current, goal)
		}
		load = append(load, fmt.Sprintf("%s %s (target %s)", name, reading, describeGoal(goal)))
	}
	return load
}

// Demand returns the replicas that the hungriest metric calls for, whatever the bounds. It is zero if no metric has a reading.
func Demand(autoscaler *autoscalingv2.HorizontalPodAutoscaler) int64 {
	var most float64
	for i, metric := range autoscaler.Spec.Metrics {
		_, goal := metricGoal(metric)
		switch reading := currentReading(autoscaler, i); {
		case !isInTermsOf(reading, goal):
		case goal.AverageUtilization != nil:
			most = max(most, float64(*reading.AverageUtilization)/float64(*goal.AverageUtilization))
		case goal.AverageValue != nil:
			most = max(most, reading.AverageValue.AsApproximateFloat64()/goal.AverageValue.AsApproximateFloat64())
		default:
			most = max(most, reading.Value.AsApproximateFloat64()/goal.Value.AsApproximateFloat64())
		}
	}
	return int64(min(math.Ceil(most*float64(autoscaler.Status.CurrentReplicas)), math.MaxInt32))
}

// OtherCPUTargets words the targets on CPU that are not the one at [CPUIndex].
func OtherCPUTargets(metrics []autoscalingv2.MetricSpec) []string {
	var others []string
	for i, metric := range metrics {
		onCPU := metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU ||
			metric.ContainerResource != nil && metric.ContainerResource.Name == corev1.ResourceCPU
		if name, goal := metricGoal(metric); onCPU && i != CPUIndex(metrics) {
			others = append(others, name+" "+describeGoal(goal))
		}
	}
	return others
}

// DividesByRequest reports whether the metric is a utilisation of the container's request of that resource.
func DividesByRequest(metric autoscalingv2.MetricSpec, name corev1.ResourceName, container string) bool {
	if m := metric.Resource; m != nil {
		return m.Name == name && m.Target.AverageUtilization != nil
	}
	m := metric.ContainerResource
	return m != nil && m.Name == name && m.Container == container && m.Target.AverageUtilization != nil
}

func metricGoal(metric autoscalingv2.MetricSpec) (name string, goal autoscalingv2.MetricTarget) {
	switch {
	case metric.Resource != nil:
		return resourceMetricName(metric.Resource.Name, ""), metric.Resource.Target
	case metric.ContainerResource != nil:
		return resourceMetricName(metric.ContainerResource.Name, metric.ContainerResource.Container), metric.ContainerResource.Target
	case metric.Pods != nil:
		return metric.Pods.Metric.Name, metric.Pods.Target
	case metric.Object != nil:
		return metric.Object.Metric.Name, metric.Object.Target
	case metric.External != nil:
		return metric.External.Metric.Name, metric.External.Target
	}
	return string(metric.Type), autoscalingv2.MetricTarget{}
}

func resourceMetricName(resource corev1.ResourceName, container string) string {
	name := string(resource)
	if resource == corev1.ResourceCPU {
		name = "CPU"
	}
	if container != "" {
		name += " (" + container + ")"
	}
	return name
}

func describeGoal(goal autoscalingv2.MetricTarget) string {
	reading := autoscalingv2.MetricValueStatus{Value: goal.Value, AverageValue: goal.AverageValue, AverageUtilization: goal.AverageUtilization}
	return describeReading(reading, goal)
}

// describeReading gives a metric's value in the terms of its goal.
func describeReading(reading autoscalingv2.MetricValueStatus, goal autoscalingv2.MetricTarget) string {
	switch {
	case goal.AverageUtilization != nil && reading.AverageUtilization != nil:
		return fmt.Sprintf("%d%%", *reading.AverageUtilization)
	case goal.AverageValue != nil && reading.AverageValue != nil:
		return ptr.To(*reading.AverageValue).String() // String caches, and the object may be shared.
	case goal.Value != nil && reading.Value != nil:
		return ptr.To(*reading.Value).String()
	}
	return "unknown"
}

// currentReading returns the reading of the spec's metric i. The status has them in the spec's order, but can still be that of an
// earlier list of metrics. So the place only decides among readings that fit by name and by terms.
func currentReading(autoscaler *autoscalingv2.HorizontalPodAutoscaler, i int) autoscalingv2.MetricValueStatus {
	metric := autoscaler.Spec.Metrics[i]
	wanted, goal := metricGoal(metric)
	var found autoscalingv2.MetricValueStatus
	for place, status := range autoscaler.Status.CurrentMetrics {
		name, reading := metricReading(status)
		if status.Type != metric.Type || name != wanted || !isInTermsOf(reading, goal) {
			continue
		}
		if place == i {
			return reading
		}
		found = reading
	}
	// Where a namesake has a reading and this metric has none, the namesake's is no stand-in.
	for place, other := range autoscaler.Spec.Metrics {
		if name, _ := metricGoal(other); place != i && other.Type == metric.Type && name == wanted {
			return autoscalingv2.MetricValueStatus{}
		}
	}
	return found
}

func metricReading(status autoscalingv2.MetricStatus) (name string, reading autoscalingv2.MetricValueStatus) {
	switch {
	case status.Resource != nil:
		return resourceMetricName(status.Resource.Name, ""), status.Resource.Current
	case status.ContainerResource != nil:
		return resourceMetricName(status.ContainerResource.Name, status.ContainerResource.Container), status.ContainerResource.Current
	case status.Pods != nil:
		return status.Pods.Metric.Name, status.Pods.Current
	case status.Object != nil:
		return status.Object.Metric.Name, status.Object.Current
	case status.External != nil:
		return status.External.Metric.Name, status.External.Current
	}
	return "", autoscalingv2.MetricValueStatus{}
}

// isInTermsOf reports whether the reading has the kind of value that the goal sets.
func isInTermsOf(reading autoscalingv2.MetricValueStatus, goal autoscalingv2.MetricTarget) bool {
	switch {
	case goal.AverageUtilization != nil:
		return reading.AverageUtilization != nil
	case goal.AverageValue != nil:
		return reading.AverageValue != nil
	}
	return goal.Value != nil && reading.Value != nil
}
