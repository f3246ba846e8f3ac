package actions

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// Autoscaler is how a HorizontalPodAutoscaler stands.
type Autoscaler struct {
	// Workload is what it scales, without a UID. The kind of a custom resource ends in its group.
	Target, Workload   Target
	Min, Max, Replicas int32
	// CPU is the target utilisation in percent, if it has one.
	CPU *int32
	// Load has each metric against its target, as in "CPU 140% of 60%".
	Load []string
	// Limited says why it cannot follow the load, as in "at its maximum of 6". It is empty if it can.
	Limited string
}

// Autoscaler reads an autoscaler, given itself or its workload.
func (c *Cluster) Autoscaler(ctx context.Context, target Target) (Autoscaler, error) {
	return read(c, target, func() (Autoscaler, error) {
		hpa, _, err := c.getAutoscaler(ctx, target)
		if err != nil {
			return Autoscaler{}, err
		}
		return DescribeAutoscaler(c.name, hpa), nil
	})
}

// read gives a look at the cluster the same checks and refusals as a change.
func read[T any](c *Cluster, target Target, look func() (T, error)) (result T, err error) {
	if err = c.owns(target); err == nil {
		result, err = look()
	}
	return result, explain(err, target)
}

// DescribeAutoscaler sums up an autoscaler of the named cluster. The result shares no memory with it
// but strings.
func DescribeAutoscaler(cluster string, hpa *autoscalingv2.HorizontalPodAutoscaler) Autoscaler {
	ref := hpa.Spec.ScaleTargetRef
	kind := Kind(ref.Kind)
	if !inAppsGroup(ref.APIVersion) {
		kind = Kind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String())
	}
	described := Autoscaler{
		Target:   Target{Cluster: cluster, Namespace: hpa.Namespace, Kind: KindAutoscaler, Name: hpa.Name, UID: hpa.UID},
		Workload: Target{Cluster: cluster, Namespace: hpa.Namespace, Kind: kind, Name: ref.Name},
		Min:      ptr.Deref(hpa.Spec.MinReplicas, 1),
		Max:      hpa.Spec.MaxReplicas,
		Replicas: hpa.Status.CurrentReplicas,
		Limited:  autoscalerLimit(hpa),
	}
	if i := cpuMetricIndex(hpa.Spec.Metrics); i >= 0 {
		described.CPU = ptr.To(*hpa.Spec.Metrics[i].Resource.Target.AverageUtilization)
	}
	for _, metric := range hpa.Spec.Metrics {
		name, goal := metricGoal(metric)
		described.Load = append(described.Load, name+" "+describeReading(currentReading(hpa, metric.Type, name), goal)+" of "+describeGoal(goal))
	}
	return described
}

// currentReading goes by name, as the status can still be that of an earlier list of metrics.
func currentReading(hpa *autoscalingv2.HorizontalPodAutoscaler, source autoscalingv2.MetricSourceType, name string) autoscalingv2.MetricValueStatus {
	for _, m := range hpa.Status.CurrentMetrics {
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

// autoscalerLimit leaves out resting at the minimum, which is what a quiet workload does.
func autoscalerLimit(hpa *autoscalingv2.HorizontalPodAutoscaler) string {
	able, active := autoscalerCondition(hpa, autoscalingv2.AbleToScale), autoscalerCondition(hpa, autoscalingv2.ScalingActive)
	limited := autoscalerCondition(hpa, autoscalingv2.ScalingLimited)
	switch {
	case able.Status == corev1.ConditionFalse:
		return "unable to scale: " + shorten(able.Message, maxSpecSummary)
	case switchedOff(hpa):
		return "off, as its workload is at 0"
	case active.Status == corev1.ConditionFalse:
		return "not working: " + shorten(active.Message, maxSpecSummary)
	case atMaximum(hpa):
		return fmt.Sprintf("at its maximum of %d", hpa.Spec.MaxReplicas)
	case limited.Status == corev1.ConditionTrue && limited.Reason == "ScaleUpLimit":
		return "growing as fast as its scale-up policy allows"
	}
	return ""
}

// atMaximum checks the count as well, because the condition outlives a raised maximum.
func atMaximum(hpa *autoscalingv2.HorizontalPodAutoscaler) bool {
	limited := autoscalerCondition(hpa, autoscalingv2.ScalingLimited)
	return limited.Status == corev1.ConditionTrue && limited.Reason == "TooManyReplicas" && hpa.Status.DesiredReplicas >= hpa.Spec.MaxReplicas
}

func switchedOff(hpa *autoscalingv2.HorizontalPodAutoscaler) bool {
	return autoscalerCondition(hpa, autoscalingv2.ScalingActive).Reason == "ScalingDisabled"
}

// autoscalerCondition returns the condition of that type, or an empty one.
func autoscalerCondition(hpa *autoscalingv2.HorizontalPodAutoscaler, kind autoscalingv2.HorizontalPodAutoscalerConditionType) autoscalingv2.HorizontalPodAutoscalerCondition {
	for _, condition := range hpa.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}
}

// getAutoscaler reads the live autoscaler that the target is or has, and returns it as a pinned target.
func (c *Cluster) getAutoscaler(ctx context.Context, target Target) (*autoscalingv2.HorizontalPodAutoscaler, Target, error) {
	if target.Kind != KindAutoscaler {
		var err error
		if target, err = c.soleAutoscaler(ctx, target); err != nil {
			return nil, target, err
		}
	}
	hpa, err := c.client.AutoscalingV2().HorizontalPodAutoscalers(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, target, explain(err, target)
	}
	if target.UID != "" && target.UID != hpa.UID {
		return nil, target, namesake(target)
	}
	target.Cluster, target.UID = c.name, hpa.UID
	return hpa, target, nil
}

func (c *Cluster) soleAutoscaler(ctx context.Context, target Target) (Target, error) {
	w, err := c.getWorkload(ctx, target)
	if err != nil {
		return target, err
	}
	found, err := c.autoscalersOver(ctx, w)
	if err != nil {
		return target, err
	}
	if len(found) == 0 {
		return target, &Refusal{Reason: Invalid, Cause: target.String() + " has no autoscaler.", Next: "Name an autoscaler, or a workload that has one."}
	}
	var names []string
	var offers []Offer
	for _, hpa := range found {
		names = append(names, "“"+hpa.Name+"”")
		offers = append(offers, Offer{Label: "Edit " + shorten(hpa.Name, 40), Change: Change{Target: DescribeAutoscaler(c.name, hpa).Target, Action: Bounds{}}})
	}
	if len(found) == 1 {
		return offers[0].Change.Target, nil
	}
	return target, &Refusal{
		Reason: Invalid,
		Cause:  target.String() + " has several autoscalers: " + strings.Join(names, ", ") + ".",
		Next:   "Name the one that you mean. Kubernetes lets none of them scale until only one is left.",
		Offers: offers,
	}
}
