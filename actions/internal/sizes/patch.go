package sizes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Patch is a pod spec, as a strategic merge patch, that sets one container's resources.
type Patch struct {
	Containers     []containerResources `json:"containers,omitempty"`
	InitContainers []containerResources `json:"initContainers,omitempty"`
}

type containerResources struct {
	Name      string                      `json:"name"`
	Resources corev1.ResourceRequirements `json:"resources"`
}

// NewPatch returns the patch that gives these values to a container of the spec.
func NewPatch(spec *corev1.PodSpec, container string, values corev1.ResourceList) Patch {
	entry := []containerResources{{Name: container, Resources: Unflatten(values)}}
	if slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.Name == container }) {
		return Patch{InitContainers: entry}
	}
	return Patch{Containers: entry}
}
