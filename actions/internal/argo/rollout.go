// Package argo reads the Rollouts of Argo Rollouts, and writes the patches that Deckhand sends to them. It does no I/O.
package argo

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const (
	// HashLabel has, on a Rollout's ReplicaSets and pods, the hash of the template that they were made from.
	HashLabel = "rollouts-pod-template-hash"
	// RevisionAnnotation numbers a Rollout's ReplicaSets, and has the newest number on the Rollout.
	RevisionAnnotation = "rollout.argoproj.io/revision"
	// FormerNumbersAnnotation lists the numbers that a restored ReplicaSet had before, oldest first.
	FormerNumbersAnnotation = "rollout.argoproj.io/revision-history"
)

// Rollout is a Rollout, with the parts that Deckhand reads decoded.
type Rollout struct {
	*unstructured.Unstructured
	Spec   Spec
	Status Status
}

// Spec is what a Rollout asks for.
type Spec struct {
	Replicas *int32                `json:"replicas"`
	Selector *metav1.LabelSelector `json:"selector"`
	// Template is empty where WorkloadRef names the object that has it. So may Selector be.
	Template    corev1.PodTemplateSpec                     `json:"template"`
	WorkloadRef *autoscalingv2.CrossVersionObjectReference `json:"workloadRef"`
	Paused      bool                                       `json:"paused"`
	// RestartAt has the controller evict the pods that are older.
	RestartAt *metav1.Time `json:"restartAt"`
	Strategy  struct {
		// Canary is nil for the strategy blue-green.
		Canary    *Canary `json:"canary"`
		BlueGreen struct {
			MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
		} `json:"blueGreen"`
	} `json:"strategy"`
}

// Canary is the strategy that brings a revision in by steps.
type Canary struct {
	Steps          []Step              `json:"steps"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	// TrafficRouting is set where a mesh or an ingress shares out the traffic. Otherwise the numbers of pods do.
	TrafficRouting *struct{} `json:"trafficRouting"`
}

// Status is what the controller reports, and also where it takes orders to promote and to abort.
type Status struct {
	// ObservedGeneration is a number in a string.
	ObservedGeneration string `json:"observedGeneration"`
	Phase              string `json:"phase"`

	Replicas int32 `json:"replicas"`
	Ready    int32 `json:"readyReplicas"`
	Updated  int32 `json:"updatedReplicas"`

	// CurrentHash is that of the present template, and StableHash that of the last one to be fully promoted.
	CurrentHash string `json:"currentPodHash"`
	StableHash  string `json:"stableRS"`
	// StepIndex counts from zero, and equals the number of steps once all are done.
	StepIndex       int32        `json:"currentStepIndex"`
	PauseConditions []Condition  `json:"pauseConditions"`
	ControllerPause bool         `json:"controllerPause"`
	PromoteFull     bool         `json:"promoteFull"`
	Abort           bool         `json:"abort"`
	AbortedAt       *metav1.Time `json:"abortedAt"`
	Conditions      []Condition  `json:"conditions"`
	Canary          struct {
		StepAnalysis struct {
			Status string `json:"status"`
		} `json:"currentStepAnalysisRunStatus"`
	} `json:"canary"`
}

// Condition is a condition of a Rollout or, with only a reason, of its pause.
type Condition struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Decode reads a Rollout. The result shares the object.
func Decode(object *unstructured.Unstructured) (*Rollout, error) {
	var parts struct {
		Spec   Spec   `json:"spec"`
		Status Status `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parts); err != nil {
		return nil, fmt.Errorf("reading Rollout %s: %w", object.GetName(), err)
	}
	return &Rollout{Unstructured: object, Spec: parts.Spec, Status: parts.Status}, nil
}

// Replicas is how many pods there should be.
func (r *Rollout) Replicas() int32 { return ptr.Deref(r.Spec.Replicas, 1) }

// Selector picks the pods of every revision. A blue-green Rollout's status picks only those that serve, so it is of no use here.
func (r *Rollout) Selector() string {
	if r.Spec.Selector == nil {
		return HashLabel
	}
	return metav1.FormatLabelSelector(r.Spec.Selector)
}

// ObservedGeneration is the generation that the status speaks of, or zero.
func (r *Rollout) ObservedGeneration() int64 {
	generation, _ := strconv.ParseInt(r.Status.ObservedGeneration, 10, 64) // A new Rollout has none.
	return generation
}

// Observed reports whether the status speaks of the present spec.
func (r *Rollout) Observed() bool { return r.ObservedGeneration() >= r.GetGeneration() }

// Revision is the number of the present template, as people know it.
func (r *Rollout) Revision() string { return r.GetAnnotations()[RevisionAnnotation] }

// Updating reports whether the present template has yet to become the stable one.
func (r *Rollout) Updating() bool { return r.Status.CurrentHash != r.Status.StableHash }

// Abortable reports whether an update is under way that has a stable revision to return to.
func (r *Rollout) Abortable() bool {
	return r.Updating() && r.Status.StableHash != "" && !r.Status.Abort
}

// Retried reports whether someone has called an abort off. They write false, whereas the controller removes the field.
func (r *Rollout) Retried() bool {
	abort, found, _ := unstructured.NestedBool(r.Object, "status", "abort") // Decode has checked its type.
	return found && !abort
}

// RestartStamp is the time of the latest restart, in RFC 3339, or nothing.
func (r *Rollout) RestartStamp() string {
	if r.Spec.RestartAt == nil {
		return ""
	}
	return r.Spec.RestartAt.UTC().Format(time.RFC3339)
}

// Complete reports whether the present template is the stable one, and has all of its pods.
func (r *Rollout) Complete() bool {
	return r.Observed() && !r.Updating() && r.Status.Phase == "Healthy"
}

// Waiting reports whether the controller has paused the update: at a step, for an analysis without a verdict, or before a switch-over.
func (r *Rollout) Waiting() bool { return len(r.Status.PauseConditions) > 0 }

// Unpausing reports whether a promotion has been written that the controller has yet to act on.
func (r *Rollout) Unpausing() bool { return r.Status.ControllerPause && !r.Waiting() }

// AwaitsController reports whether the Rollout has a spec, a promotion, an abort or a retry that the controller has yet to take note of.
func (r *Rollout) AwaitsController() bool {
	ordered := r.Unpausing() && !r.Status.Abort || r.Status.PromoteFull && r.Waiting() || r.Status.Abort != (r.Status.AbortedAt != nil)
	return !r.Observed() || ordered && !r.Spec.Paused
}

// Inconclusive reports whether the present step's analysis ended without a verdict.
func (r *Rollout) Inconclusive() bool { return r.Status.Canary.StepAnalysis.Status == "Inconclusive" }

// SharesByPods reports whether every ready pod gets traffic, so that a revision serves for as long as it has pods.
func (r *Rollout) SharesByPods() bool {
	return r.Spec.Strategy.Canary != nil && r.Spec.Strategy.Canary.TrafficRouting == nil
}

// Fault says why the controller has given up, if that is not for an abort. The phase cannot tell, since it outlives a retry.
func (r *Rollout) Fault() string {
	i := slices.IndexFunc(r.Status.Conditions, func(condition Condition) bool {
		return condition.Type == "InvalidSpec" || condition.Reason == "ProgressDeadlineExceeded"
	})
	if i < 0 {
		return ""
	}
	return r.Status.Conditions[i].Message
}

// AbortMessage is the controller's account of an abort, which names the analysis that failed, if one did.
func (r *Rollout) AbortMessage() string {
	for _, condition := range r.Status.Conditions {
		if condition.Reason == "RolloutAborted" {
			return condition.Message
		}
	}
	return ""
}

// RestartsAtOnce is how many pods a restart evicts at a time.
func (r *Rollout) RestartsAtOnce() int32 {
	unavailable := r.Spec.Strategy.BlueGreen.MaxUnavailable
	if canary := r.Spec.Strategy.Canary; canary != nil {
		unavailable = canary.MaxUnavailable
	}
	unavailable = intstr.ValueOrDefault(unavailable, intstr.FromString("25%"))
	count, _ := intstr.GetScaledValueFromIntOrPercent(unavailable, int(r.Replicas()), false) // The controller too takes a bad value for none.
	return max(min(int32(count), r.Replicas()), 1)
}
