// Package keda reads KEDA's ScaledObjects, and writes the patches that Deckhand sends to them. It does no I/O.
package keda

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

const (
	// PausedReplicasAnnotation stops KEDA's scaling, and has it set this count.
	PausedReplicasAnnotation = "autoscaling.keda.sh/paused-replicas"
	// pausedAnnotation stops KEDA's scaling, and leaves the count to others.
	pausedAnnotation = "autoscaling.keda.sh/paused"
	// These two stop KEDA from following the load in one direction.
	pausedScaleInAnnotation  = "autoscaling.keda.sh/paused-scale-in"
	pausedScaleOutAnnotation = "autoscaling.keda.sh/paused-scale-out"

	defaultMaxReplicas = 100
)

// ScaledObject is the part of a ScaledObject that Deckhand reads. It leaves out the triggers' settings, which can contain secrets.
type ScaledObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status"`
}

// Spec has KEDA's defaults filled in.
type Spec struct {
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	Min            int32                                     `json:"minReplicaCount"`
	Max            int32                                     `json:"maxReplicaCount"`
	// Idle, if set, is the count while no trigger is active. It must be below Min.
	Idle     *int32    `json:"idleReplicaCount"`
	Triggers []Trigger `json:"triggers"`
}

// Trigger is a source of load.
type Trigger struct {
	Type string `json:"type"`
}

// Status is what KEDA reports.
type Status struct {
	// HPAName names the HorizontalPodAutoscaler that does the scaling above zero. A paused ScaledObject has none.
	HPAName    string      `json:"hpaName"`
	Conditions []Condition `json:"conditions"`
}

// Condition is one of Ready, Active, Fallback and Paused.
type Condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Message string                 `json:"message"`
}

// Decode reads a ScaledObject.
func Decode(object *unstructured.Unstructured) (*ScaledObject, error) {
	var s ScaledObject
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &s); err != nil {
		return nil, fmt.Errorf("reading ScaledObject %s: %w", object.GetName(), err)
	}
	ref := &s.Spec.ScaleTargetRef
	ref.APIVersion, ref.Kind = cmp.Or(ref.APIVersion, "apps/v1"), cmp.Or(ref.Kind, "Deployment")
	s.Spec.Max = cmp.Or(s.Spec.Max, defaultMaxReplicas)
	return &s, nil
}

// Held returns the count at which the object is paused, or nil if it names none.
func (s *ScaledObject) Held() *int32 {
	count, err := strconv.ParseInt(s.Annotations[PausedReplicasAnnotation], 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(count))
}

// Paused reports whether KEDA has been told to stop scaling, with or without a count.
func (s *ScaledObject) Paused() bool {
	_, held := s.Annotations[PausedReplicasAnnotation]
	return held || s.PausedInPlace()
}

// PausedInPlace reports whether the object is paused by the annotation that names no count.
func (s *ScaledObject) PausedInPlace() bool { return s.isSet(pausedAnnotation) }

// isSet reads an annotation as KEDA does, which takes any value but false for true.
func (s *ScaledObject) isSet(annotation string) bool {
	value, ok := s.Annotations[annotation]
	set, err := strconv.ParseBool(value)
	return ok && (set || err != nil)
}

func (s *ScaledObject) active() bool { return s.condition("Active").Status == metav1.ConditionTrue }

// DescribeOverrides says what keeps KEDA from using the whole range of its bounds, short of a full pause: a sentence each.
func (s *ScaledObject) DescribeOverrides() []string {
	var overrides []string
	if s.Spec.Idle != nil && !s.active() {
		overrides = append(overrides,
			fmt.Sprintf("No trigger is active, so KEDA goes by its idle count of %d. The minimum applies once one is.", *s.Spec.Idle))
	}
	if s.isSet(pausedScaleOutAnnotation) {
		overrides = append(overrides, "Someone has paused KEDA’s scaling out, so more load starts no pod, whatever the maximum.")
	}
	if s.isSet(pausedScaleInAnnotation) {
		overrides = append(overrides, "Someone has paused KEDA’s scaling in, so less load stops no pod, whatever the minimum.")
	}
	return overrides
}

// Forces returns what the bounds alone make of a count, as the triggers stand.
func (s *ScaledObject) Forces(count int32) int32 {
	least := s.Spec.Min
	switch {
	case !s.active():
		least = ptr.Deref(s.Spec.Idle, least)
	case count == 0 && s.isSet(pausedScaleOutAnnotation):
		return 0 // Above zero, the autoscaler enforces its bounds even in a direction that is paused.
	}
	return min(max(count, least), s.Spec.Max)
}

// WouldSet reports whether KEDA itself sets that count: the one that it is paused at, or else the idle one and the least that is active.
// Any other is its autoscaler's doing.
func (s *ScaledObject) WouldSet(count int32) bool {
	if s.Paused() {
		return ptr.Equal(s.Held(), &count)
	}
	return count == ptr.Deref(s.Spec.Idle, s.Spec.Min) || count == max(s.Spec.Min, 1)
}

// Resting says why KEDA is not following the load, where that is as it should be: "idle", "paused", "paused at 0". Otherwise it is empty.
func (s *ScaledObject) Resting() string {
	switch held := s.Held(); {
	case held != nil:
		return fmt.Sprintf("paused at %d", *held)
	case s.Paused():
		return "paused"
	case s.condition("Active").Status == metav1.ConditionFalse && s.Fault() == "":
		return "idle"
	}
	return ""
}

// Fault is KEDA's reason for not being able to do as the object says, or nothing.
func (s *ScaledObject) Fault() string {
	if ready := s.condition("Ready"); ready.Status == metav1.ConditionFalse {
		return phrase.Shorten(cmp.Or(ready.Message, "KEDA gives no reason"), 160)
	}
	return ""
}

// Limit says why KEDA cannot follow the load though it should, or nothing. The autoscaler that it made can have limits of its own.
func (s *ScaledObject) Limit() string {
	if s.Paused() || s.Fault() == "" {
		return ""
	}
	return "not working: " + s.Fault()
}

// SeenPaused reports whether KEDA has taken note of a pause.
func (s *ScaledObject) SeenPaused() bool { return s.condition("Paused").Status == metav1.ConditionTrue }

func (s *ScaledObject) condition(name string) Condition {
	for _, condition := range s.Status.Conditions {
		if condition.Type == name {
			return condition
		}
	}
	return Condition{}
}

// AsAutoscaler gives the object's identity, target and bounds in the terms of a HorizontalPodAutoscaler, whose minimum may then be zero.
func (s *ScaledObject) AsAutoscaler() *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: s.ObjectMeta, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: s.Spec.ScaleTargetRef, MinReplicas: new(s.Spec.Min), MaxReplicas: s.Spec.Max,
	}}
}

// SpecKey turns the name of a bound in the spec of a HorizontalPodAutoscaler into its name in a ScaledObject's.
func SpecKey(key string) string { return strings.Replace(key, "Replicas", "ReplicaCount", 1) }

// AutoscalerName names the HorizontalPodAutoscaler that KEDA makes of the object.
func (s *ScaledObject) AutoscalerName() string { return cmp.Or(s.Status.HPAName, "keda-hpa-"+s.Name) }

// Wakes reports whether any trigger could bring the workload back from zero. CPU and memory cannot, as they are measured on its pods.
func (s *ScaledObject) Wakes() bool {
	return slices.ContainsFunc(s.Spec.Triggers, func(trigger Trigger) bool { return trigger.Type != "cpu" && trigger.Type != "memory" })
}

// Drives reports whether KEDA has passed the object's bounds on to the autoscaler, which cannot go below one.
func (s *ScaledObject) Drives(autoscaler *autoscalingv2.HorizontalPodAutoscaler) bool {
	return ptr.Deref(autoscaler.Spec.MinReplicas, 1) == max(s.Spec.Min, 1) && autoscaler.Spec.MaxReplicas == s.Spec.Max
}
