package hpa

import (
	"fmt"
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

// Load sets each metric's reading against its target.
func Load(autoscaler *autoscalingv2.HorizontalPodAutoscaler) []string {
	var load []string
	for _, metric := range autoscaler.Spec.Metrics {
		name, goal := metricGoal(metric)
		load = append(load, name+" "+describeReading(currentReading(autoscaler, metric.Type, name), goal)+" of "+describeGoal(goal))
	}
	return load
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

// currentReading goes by name, as the status can still be that of an earlier list of metrics.
func currentReading(
	autoscaler *autoscalingv2.HorizontalPodAutoscaler, source autoscalingv2.MetricSourceType, name string,
) autoscalingv2.MetricValueStatus {
	for _, m := range autoscaler.Status.CurrentMetrics {
		switch {
		case m.Type != source:
		case m.Resource != nil && resourceMetricName(m.Resource.Name, "") == name:
			return m.Resource.Current
		case m.ContainerResource != nil && resourceMetricName(m.ContainerResource.Name, m.ContainerResource.Container) == name:
			return m.ContainerResource.Current
		case m.Pods != nil && m.Pods.Metric.Name == name:
			return m.Pods.Current
		case m.Object != nil && m.Object.Metric.Name == name:
			return m.Object.Current
		case m.External != nil && m.External.Metric.Name == name:
			return m.External.Current
		}
	}
	return autoscalingv2.MetricValueStatus{}
}
