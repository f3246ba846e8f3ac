// Package sizes is the arithmetic of CPU and memory. It does no I/O.
//
// A container's sizes are kept as one flat list, under the names that a quota gives them, such as "requests.cpu".
package sizes

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// Field is one of the four values that a resize can change.
type Field struct {
	Resource corev1.ResourceName
	// IsLimit tells the limit from the request.
	IsLimit bool
}

// Request is the request of the resource.
func Request(name corev1.ResourceName) Field { return Field{Resource: name} }

// Limit is the limit of the resource.
func Limit(name corev1.ResourceName) Field { return Field{Resource: name, IsLimit: true} }

// Resources lists the resources that can be resized in place.
func Resources() []corev1.ResourceName {
	return []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
}

// Fields lists every field, in the order in which they are shown.
func Fields() []Field {
	return []Field{Request(corev1.ResourceCPU), Limit(corev1.ResourceCPU), Request(corev1.ResourceMemory), Limit(corev1.ResourceMemory)}
}

// FieldsIn returns the fields that have a value, in the order in which they are shown.
func FieldsIn(values corev1.ResourceList) []Field {
	return slices.DeleteFunc(Fields(), func(field Field) bool { return field.In(values) == nil })
}

// Key is the field's name in a list.
func (f Field) Key() corev1.ResourceName {
	if f.IsLimit {
		return "limits." + f.Resource
	}
	return "requests." + f.Resource
}

// Label names a resource in a sentence.
func Label(name corev1.ResourceName) string {
	if name == corev1.ResourceCPU {
		return "CPU"
	}
	return string(name)
}

// Label names the field in the middle of a sentence.
func (f Field) Label() string {
	if f.IsLimit {
		return Label(f.Resource) + " limit"
	}
	return Label(f.Resource) + " request"
}

// Title names the field at the start of a sentence.
func (f Field) Title() string { return strings.ToUpper(f.Label()[:1]) + f.Label()[1:] }

// In returns the field's value, or nil.
func (f Field) In(values corev1.ResourceList) *resource.Quantity {
	if value, ok := values[f.Key()]; ok {
		return &value
	}
	return nil
}

// Show gives the field's value, or "none".
func (f Field) Show(values corev1.ResourceList) string {
	if value := f.In(values); value != nil {
		return value.String()
	}
	return "none"
}

// Set stores the value, unless it is nil.
func (f Field) Set(values corev1.ResourceList, value *resource.Quantity) {
	if value != nil {
		values[f.Key()] = *value
	}
}

// Rises reports whether the field has both values, and the second is the higher.
func (f Field) Rises(from, to corev1.ResourceList) bool {
	before, after := f.In(from), f.In(to)
	return before != nil && after != nil && after.Cmp(*before) > 0
}

// Flatten returns the CPU and memory of the requirements as one list.
func Flatten(resources corev1.ResourceRequirements) corev1.ResourceList {
	values := corev1.ResourceList{}
	for _, name := range Resources() {
		if value, ok := resources.Requests[name]; ok {
			Request(name).Set(values, &value)
		}
		if value, ok := resources.Limits[name]; ok {
			Limit(name).Set(values, &value)
		}
	}
	return values
}

// Unflatten is the reverse of Flatten.
func Unflatten(values corev1.ResourceList) corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, field := range FieldsIn(values) {
		list := resources.Requests
		if field.IsLimit {
			list = resources.Limits
		}
		list[field.Resource] = values[field.Key()]
	}
	return resources
}

// Overlay returns a new list: base, with changes laid over it.
func Overlay(base, changes corev1.ResourceList) corev1.ResourceList {
	values := corev1.ResourceList{}
	maps.Copy(values, base)
	maps.Copy(values, changes)
	return values
}

// Desired returns what the pod's spec asks for the container.
func Desired(pod *corev1.Pod, container string) corev1.ResourceList {
	return Flatten(podspec.Container(pod, container).Resources)
}

// Applied returns what the node has given the container, or nil if it does not say.
func Applied(pod *corev1.Pod, container string) corev1.ResourceList {
	if resources := podhealth.Status(pod, container).Resources; resources != nil {
		return Flatten(*resources)
	}
	return nil
}

// Match reports whether each of the fields is equal in both lists, or missing from both.
func Match(expected, found corev1.ResourceList, fields []Field) bool {
	return !slices.ContainsFunc(fields, func(field Field) bool {
		a, b := field.In(expected), field.In(found)
		return (a == nil) != (b == nil) || a != nil && a.Cmp(*b) != 0
	})
}

// Highest returns the highest request or limit of the resource in any of the lists, or nil.
func Highest(name corev1.ResourceName, lists ...corev1.ResourceList) *resource.Quantity {
	var highest *resource.Quantity
	for _, values := range lists {
		for _, value := range []*resource.Quantity{Request(name).In(values), Limit(name).In(values)} {
			if value != nil && (highest == nil || value.Cmp(*highest) > 0) {
				highest = value
			}
		}
	}
	return highest
}

// Matches reports whether the field is equal in both lists, or missing from both.
func (f Field) Matches(expected, found corev1.ResourceList) bool {
	return Match(expected, found, []Field{f})
}

// Changed returns, for each container, the values that going from one template to the other sets.
func Changed(from, to *corev1.PodTemplateSpec) []corev1.ResourceList {
	var changed []corev1.ResourceList
	for _, container := range slices.Concat(to.Spec.Containers, to.Spec.InitContainers) {
		now, values := Desired(&corev1.Pod{Spec: from.Spec}, container.Name), Flatten(container.Resources)
		for _, field := range FieldsIn(values) {
			if field.Matches(values, now) {
				delete(values, field.Key())
			}
		}
		changed = append(changed, values)
	}
	return changed
}

// With returns a copy of the pod in which the container has these sizes, and keeps its others.
func With(pod *corev1.Pod, container string, values corev1.ResourceList) *corev1.Pod {
	pod = pod.DeepCopy()
	wanted := Unflatten(values)
	overlay := func(base, changes corev1.ResourceList) corev1.ResourceList {
		merged := corev1.ResourceList{}
		maps.Copy(merged, base)
		maps.Copy(merged, changes)
		return merged
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		if i := slices.IndexFunc(containers, func(each corev1.Container) bool { return each.Name == container }); i >= 0 {
			own := &containers[i].Resources
			own.Requests, own.Limits = overlay(own.Requests, wanted.Requests), overlay(own.Limits, wanted.Limits)
		}
	}
	return pod
}
