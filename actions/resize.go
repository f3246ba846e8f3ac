package actions

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

const (
	rightResize        Right = "resize"
	rightMakePermanent Right = "make-permanent"
)

func init() { register[Resize](); register[MakePermanent]() }

// Resize changes the CPU and memory of one container, in a running pod or in the pods of a
// workload, without replacing them. With no values it plans nothing, and says so in Settled.
type Resize struct {
	// Container may be empty where there is only one, or the pod names a default.
	Container string `json:"container,omitempty"`
	CPU       Size   `json:"cpu,omitzero"`
	Memory    Size   `json:"memory,omitzero"`
	// Pods limits a workload's resize to so many of its pods. Zero means all.
	Pods int `json:"pods,omitempty"`
	// Seen is what a form showed, from [Cluster.Sizes].
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`
	// Each is filled by planning. Where it is set, it alone says what to write.
	Each []PodResize `json:"each,omitempty"`
}

// Size is what is wanted of one resource. A nil value is left alone, except that it follows the
// other where it must: in a Guaranteed pod, or when the limit would fall below the request.
type Size struct {
	Request *resource.Quantity `json:"request,omitempty"`
	Limit   *resource.Quantity `json:"limit,omitempty"`
}

// PodResize is one pod's part in a [Resize].
type PodResize struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// MakePermanent writes a container's CPU and memory to a workload's template, which rolls its pods.
type MakePermanent struct {
	Container string                      `json:"container"`
	Resources corev1.ResourceRequirements `json:"resources"`
	// Seen is what the template had.
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`
}

func (Resize) name() string    { return "resize" }
func (Resize) rights() []Right { return []Right{rightResize} }
func (Resize) plan(context.Context, *Cluster, Target) (Plan, error) {
	return Plan{}, errors.ErrUnsupported
}
func (Resize) apply(context.Context, *Cluster, Plan, func(Progress)) (Receipt, error) {
	return Receipt{}, errors.ErrUnsupported
}
func (Resize) landed(context.Context, *Cluster, Plan) (Receipt, bool, error) {
	return Receipt{}, false, errors.ErrUnsupported
}
func (Resize) follow(context.Context, *Cluster, Watch, func(Progress)) error {
	return errors.ErrUnsupported
}

func (MakePermanent) name() string    { return "make-permanent" }
func (MakePermanent) rights() []Right { return []Right{rightMakePermanent} }
func (MakePermanent) plan(context.Context, *Cluster, Target) (Plan, error) {
	return Plan{}, errors.ErrUnsupported
}
func (MakePermanent) apply(context.Context, *Cluster, Plan, func(Progress)) (Receipt, error) {
	return Receipt{}, errors.ErrUnsupported
}
func (MakePermanent) landed(context.Context, *Cluster, Plan) (Receipt, bool, error) {
	return Receipt{}, false, errors.ErrUnsupported
}
func (MakePermanent) follow(context.Context, *Cluster, Watch, func(Progress)) error {
	return errors.ErrUnsupported
}
