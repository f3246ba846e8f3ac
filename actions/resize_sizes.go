package actions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// sizeField is one of the four values that a resize can change. A container's sizes are kept as one
// flat list, under the names that a quota gives them.
type sizeField struct {
	resource corev1.ResourceName
	limit    bool
}

func requestField(name corev1.ResourceName) sizeField { return sizeField{resource: name} }
func limitField(name corev1.ResourceName) sizeField   { return sizeField{resource: name, limit: true} }

func resizableResources() []corev1.ResourceName {
	return []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
}

func sizeFields() []sizeField {
	return []sizeField{requestField(corev1.ResourceCPU), limitField(corev1.ResourceCPU), requestField(corev1.ResourceMemory), limitField(corev1.ResourceMemory)}
}

// sizeFieldsIn returns the fields that have a value, in the order in which they are shown.
func sizeFieldsIn(sizes corev1.ResourceList) []sizeField {
	return slices.DeleteFunc(sizeFields(), func(field sizeField) bool { return field.in(sizes) == nil })
}

func (f sizeField) key() corev1.ResourceName {
	if f.limit {
		return "limits." + f.resource
	}
	return "requests." + f.resource
}

func resourceLabel(name corev1.ResourceName) string {
	if name == corev1.ResourceCPU {
		return "CPU"
	}
	return string(name)
}

// label is as in the middle of a sentence, and title as at its start.
func (f sizeField) label() string {
	if f.limit {
		return resourceLabel(f.resource) + " limit"
	}
	return resourceLabel(f.resource) + " request"
}

func (f sizeField) title() string { return strings.ToUpper(f.label()[:1]) + f.label()[1:] }

// in returns the field's value, or nil.
func (f sizeField) in(sizes corev1.ResourceList) *resource.Quantity {
	if value, ok := sizes[f.key()]; ok {
		return &value
	}
	return nil
}

func (f sizeField) show(sizes corev1.ResourceList) string {
	if value := f.in(sizes); value != nil {
		return value.String()
	}
	return "none"
}

func (f sizeField) set(sizes corev1.ResourceList, value *resource.Quantity) {
	if value != nil {
		sizes[f.key()] = *value
	}
}

// rises reports whether the field has both values, and the second is the higher.
func (f sizeField) rises(from, to corev1.ResourceList) bool {
	before, after := f.in(from), f.in(to)
	return before != nil && after != nil && after.Cmp(*before) > 0
}

func flattenSizes(resources corev1.ResourceRequirements) corev1.ResourceList {
	sizes := corev1.ResourceList{}
	for _, name := range resizableResources() {
		if value, ok := resources.Requests[name]; ok {
			requestField(name).set(sizes, &value)
		}
		if value, ok := resources.Limits[name]; ok {
			limitField(name).set(sizes, &value)
		}
	}
	return sizes
}

func unflattenSizes(sizes corev1.ResourceList) corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, field := range sizeFieldsIn(sizes) {
		list := resources.Requests
		if field.limit {
			list = resources.Limits
		}
		list[field.resource] = sizes[field.key()]
	}
	return resources
}

func overlaySizes(base, changes corev1.ResourceList) corev1.ResourceList {
	sizes := corev1.ResourceList{}
	maps.Copy(sizes, base)
	maps.Copy(sizes, changes)
	return sizes
}

// sizesOf returns what the pod's spec asks for, and appliedSizes what its node has given.
func sizesOf(pod *corev1.Pod, container string) corev1.ResourceList {
	return flattenSizes(containerSpec(pod, container).Resources)
}

func appliedSizes(pod *corev1.Pod, container string) corev1.ResourceList {
	if resources := statusOfContainer(pod, container).Resources; resources != nil {
		return flattenSizes(*resources)
	}
	return nil
}

// sizesHold reports whether each of the fields is equal in both lists, or missing from both.
func sizesHold(expected, found corev1.ResourceList, fields []sizeField) bool {
	return !slices.ContainsFunc(fields, func(field sizeField) bool {
		a, b := field.in(expected), field.in(found)
		return (a == nil) != (b == nil) || a != nil && a.Cmp(*b) != 0
	})
}

func validateSizes(sizes corev1.ResourceList) error {
	for _, field := range sizeFieldsIn(sizes) {
		if field.in(sizes).Sign() <= 0 {
			return &Refusal{Reason: Invalid, Cause: "The " + field.label() + " must be above zero.", Next: "Give an amount, or leave it out to keep the present one."}
		}
	}
	for _, name := range resizableResources() {
		if request, limit := requestField(name).in(sizes), limitField(name).in(sizes); request != nil && limit != nil && request.Cmp(*limit) > 0 {
			swapped := corev1.ResourceList{requestField(name).key(): *limit, limitField(name).key(): *request}
			return &Refusal{
				Reason:   Invalid,
				Code:     CodeRequestAboveLimit,
				Cause:    fmt.Sprintf("The %s, %s, is above the limit, %s.", requestField(name).label(), request, limit),
				Next:     "Raise the limit too.",
				Examples: []Resize{Resize{}.asking(swapped)},
			}
		}
	}
	return nil
}

func describeSizes(sizes corev1.ResourceList) string {
	return describeFields(sizes, sizeFieldsIn(sizes))
}

func describeFields(sizes corev1.ResourceList, fields []sizeField) string {
	var parts []string
	for _, field := range fields {
		parts = append(parts, field.label()+" "+field.show(sizes))
	}
	return strings.Join(parts, ", ")
}

func describeMismatch(expected, found corev1.ResourceList, fields []sizeField) string {
	var parts []string
	for _, field := range fields {
		if !sizesHold(expected, found, []sizeField{field}) {
			parts = append(parts, fmt.Sprintf("%s expected %s, found %s", field.label(), field.show(expected), field.show(found)))
		}
	}
	return strings.Join(parts, "; ")
}

// wanted returns the values that were asked for by name.
func (r Resize) wanted() corev1.ResourceList {
	sizes := corev1.ResourceList{}
	for name, size := range map[corev1.ResourceName]Size{corev1.ResourceCPU: r.CPU, corev1.ResourceMemory: r.Memory} {
		requestField(name).set(sizes, size.Request)
		limitField(name).set(sizes, size.Limit)
	}
	return sizes
}

// asking returns an unpinned resize of the same container to other values.
func (r Resize) asking(sizes corev1.ResourceList) Resize {
	size := func(name corev1.ResourceName) Size {
		return Size{Request: requestField(name).in(sizes), Limit: limitField(name).in(sizes)}
	}
	return Resize{Container: r.Container, Pods: r.Pods, CPU: size(corev1.ResourceCPU), Memory: size(corev1.ResourceMemory)}
}

// changesTo returns the values that have to be written to the pod: those wanted, and those that
// must follow them.
func (r Resize) changesTo(pod *corev1.Pod) corev1.ResourceList {
	now, to := sizesOf(pod, r.Container), r.wanted()
	guaranteed := pod.Status.QOSClass == corev1.PodQOSGuaranteed
	for _, name := range resizableResources() {
		request, limit := requestField(name), limitField(name)
		switch newRequest, newLimit := request.in(to), limit.in(to); {
		case newRequest != nil && newLimit == nil:
			if old := limit.in(now); old != nil && (guaranteed || old.Cmp(*newRequest) < 0) {
				limit.set(to, newRequest)
			}
		case newRequest == nil && newLimit != nil:
			// Kubernetes would fill in a missing request by itself.
			if old := request.in(now); old == nil || guaranteed || old.Cmp(*newLimit) > 0 {
				request.set(to, newLimit)
			}
		}
	}
	for _, field := range sizeFieldsIn(to) {
		if sizesHold(to, now, []sizeField{field}) {
			delete(to, field.key())
		}
	}
	return to
}

// edits has a line for each field that changes in any pod.
func (r Resize) edits() []Edit {
	var edits []Edit
	for _, field := range sizeFields() {
		var from, to []string
		for _, part := range r.Each {
			if field.in(part.To) != nil {
				from, to = append(from, field.show(part.From)), append(to, field.show(part.To))
			}
		}
		if len(to) > 0 {
			edits = append(edits, Edit{Field: field.title(), From: eitherOf(from), To: eitherOf(to)})
		}
	}
	return edits
}

func eitherOf(values []string) string {
	const most = 3
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(distinct) > most {
		return "various"
	}
	return strings.Join(distinct, " or ")
}

// highest returns the highest request or limit of the resource that is written, or nil.
func (r Resize) highest(name corev1.ResourceName) *resource.Quantity {
	var lists []corev1.ResourceList
	for _, part := range r.Each {
		lists = append(lists, part.To)
	}
	return highestSize(name, lists...)
}

func highestSize(name corev1.ResourceName, lists ...corev1.ResourceList) *resource.Quantity {
	var highest *resource.Quantity
	for _, sizes := range lists {
		for _, value := range []*resource.Quantity{requestField(name).in(sizes), limitField(name).in(sizes)} {
			if value != nil && (highest == nil || value.Cmp(*highest) > 0) {
				highest = value
			}
		}
	}
	return highest
}

// resourcesPatch is a pod spec, as a strategic merge patch, that sets one container's resources.
type resourcesPatch struct {
	Containers     []containerResources `json:"containers,omitempty"`
	InitContainers []containerResources `json:"initContainers,omitempty"`
}

type containerResources struct {
	Name      string                      `json:"name"`
	Resources corev1.ResourceRequirements `json:"resources"`
}

func newResourcesPatch(spec *corev1.PodSpec, container string, sizes corev1.ResourceList) resourcesPatch {
	entry := []containerResources{{Name: container, Resources: unflattenSizes(sizes)}}
	if slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.Name == container }) {
		return resourcesPatch{InitContainers: entry}
	}
	return resourcesPatch{Containers: entry}
}
