package actions

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const rightAutoscale Right = "autoscale"

// maxSpecSummary bounds, in characters, each summary in a [SeenAutoscaler].
const maxSpecSummary = 160

// SeenAutoscaler is what a person saw of an autoscaler's spec. It has a bounded size: the digest
// tells that the spec has changed, and the other fields how.
type SeenAutoscaler struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
	// CPU is the target utilisation in percent, or zero if there is none.
	CPU int32 `json:"cpu,omitempty"`
	// Scales, Metrics and Behavior sum up the rest of the spec.
	Scales   string `json:"ref,omitempty"`
	Metrics  string `json:"met,omitempty"`
	Behavior string `json:"beh,omitempty"`
	Digest   string `json:"sum"`
}

func seeAutoscaler(spec autoscalingv2.HorizontalPodAutoscalerSpec) *SeenAutoscaler {
	seen := &SeenAutoscaler{
		Min:      ptr.Deref(spec.MinReplicas, 1),
		Max:      spec.MaxReplicas,
		Scales:   shorten(spec.ScaleTargetRef.Kind+" "+spec.ScaleTargetRef.Name, maxSpecSummary),
		Behavior: shorten(describeBehavior(spec.Behavior), maxSpecSummary),
	}
	var others []string
	cpu := cpuMetricIndex(spec.Metrics)
	for i, metric := range spec.Metrics {
		name, goal := metricGoal(metric)
		if i == cpu {
			seen.CPU = *goal.AverageUtilization
			continue
		}
		others = append(others, name+" "+describeGoal(goal))
	}
	seen.Metrics = shorten(strings.Join(others, ", "), maxSpecSummary)
	encoded, _ := spec.Marshal() // Protobuf with sorted maps: it is stable, and cannot fail.
	sum := sha256.Sum256(encoded)
	seen.Digest = hex.EncodeToString(sum[:8])
	return seen
}

// holds refuses if the autoscaler's spec is no longer the one seen, and shows the difference.
func (s *SeenAutoscaler) holds(target Target, hpa *autoscalingv2.HorizontalPodAutoscaler) error {
	now := seeAutoscaler(hpa.Spec)
	if s == nil || s.Digest == now.Digest {
		return nil
	}
	var changes []string
	for _, edit := range s.editsTo(now) {
		changes = append(changes, edit.Field+" "+edit.From+" → "+edit.To)
	}
	if len(changes) == 0 {
		changes = []string{"a detail of its metrics or behavior"}
	}
	return &Refusal{
		Reason: Conflict,
		Cause:  fmt.Sprintf("Someone changed autoscaler “%s” in the meantime: %s.", hpa.Name, strings.Join(changes, "; ")),
		Next:   "Nothing was written. Look at the present values and choose again.",
		Offers: []Offer{editBoundsOffer(target)},
	}
}

func (s *SeenAutoscaler) editsTo(next *SeenAutoscaler) []Edit {
	var edits []Edit
	for _, field := range boundFields {
		if from, to := field.of(s), field.of(next); from != to {
			edits = append(edits, field.edit(from, to))
		}
	}
	for _, edit := range []Edit{
		{Field: "Target", From: s.Scales, To: next.Scales},
		{Field: "Other metrics", From: s.Metrics, To: next.Metrics},
		{Field: "Behavior", From: s.Behavior, To: next.Behavior},
	} {
		if edit.From != edit.To {
			edits = append(edits, Edit{Field: edit.Field, From: orNone(edit.From), To: orNone(edit.To)})
		}
	}
	return edits
}

// changedKeys names the fields of the spec that differ or, where the summaries do not tell, may differ.
func (s *SeenAutoscaler) changedKeys(next *SeenAutoscaler) []string {
	var keys []string
	for _, field := range boundFields {
		if field.of(s) != field.of(next) {
			keys = append(keys, field.key())
		}
	}
	switch {
	case s.Scales != next.Scales:
		keys = append(keys, "scaleTargetRef")
	case s.Behavior != next.Behavior:
		keys = append(keys, "behavior")
	case len(keys) == 0 && s.Digest != next.Digest:
		keys = append(keys, "metrics")
	}
	return keys
}

// keepsAnEdit reports whether now still has any of the edits that led from before to s. Where the summaries show no edit, it may.
func (s *SeenAutoscaler) keepsAnEdit(before, now *SeenAutoscaler) bool {
	made, standing := before.editsTo(s), before.editsTo(now)
	return len(made) == 0 || slices.ContainsFunc(made, func(edit Edit) bool { return slices.Contains(standing, edit) })
}

func orNone(summary string) string {
	if summary == "" {
		return "none"
	}
	return summary
}

func editBoundsOffer(autoscaler Target) Offer {
	return Offer{Label: "Edit bounds", Change: Change{Target: autoscaler, Action: Bounds{}}}
}

// cpuMetricIndex finds the CPU utilisation target, or returns -1. One container's CPU, or CPU as a
// quantity, is another metric.
func cpuMetricIndex(metrics []autoscalingv2.MetricSpec) int {
	return slices.IndexFunc(metrics, func(metric autoscalingv2.MetricSpec) bool {
		return metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU && metric.Resource.Target.AverageUtilization != nil
	})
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
	return describeReading(autoscalingv2.MetricValueStatus{Value: goal.Value, AverageValue: goal.AverageValue, AverageUtilization: goal.AverageUtilization}, goal)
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

func describeBehavior(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) string {
	if behavior == nil {
		return ""
	}
	return "up " + describeScalingRules(behavior.ScaleUp) + ", down " + describeScalingRules(behavior.ScaleDown)
}

func describeScalingRules(rules *autoscalingv2.HPAScalingRules) string {
	if rules == nil {
		return "as usual"
	}
	if ptr.Deref(rules.SelectPolicy, "") == autoscalingv2.DisabledPolicySelect {
		return "never"
	}
	var policies []string
	for _, policy := range rules.Policies {
		unit := " pods"
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			unit = "%"
		}
		policies = append(policies, fmt.Sprintf("%d%s/%ds", policy.Value, unit, policy.PeriodSeconds))
	}
	text := strings.Join(policies, " or ")
	if window := ptr.Deref(rules.StabilizationWindowSeconds, 0); window > 0 {
		text += fmt.Sprintf(" after %ds", window)
	}
	return text
}
