package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Foresee returns the pod that admission would make of the template. A pod that the workload has now, if newest is not nil, shows what
// webhooks add, such as sidecars. That pod may have been resized since, so the template's own sizes take precedence.
func Foresee(template *corev1.PodTemplateSpec, newest *corev1.Pod, ranges []corev1.LimitRange) *corev1.Pod {
	pod := &corev1.Pod{Spec: *template.Spec.DeepCopy()}
	var seen corev1.PodSpec
	if newest != nil {
		seen = newest.Spec
		pod.Spec.Overhead, pod.Spec.PriorityClassName = seen.Overhead, seen.PriorityClassName
	}
	pod.Spec.Containers = admit(pod.Spec.Containers, seen.Containers, ranges)
	pod.Spec.InitContainers = admit(pod.Spec.InitContainers, seen.InitContainers, ranges)
	return pod
}

// admit fills in the containers' sizes in the API server's order, and adds those that only the pod that was seen has.
func admit(containers, seen []corev1.Container, ranges []corev1.LimitRange) []corev1.Container {
	for i := range containers {
		sizes := &containers[i].Resources
		fill(&sizes.Requests, sizes.Limits)
		for _, limitRange := range ranges {
			for _, item := range limitRange.Spec.Limits {
				if item.Type == corev1.LimitTypeContainer {
					fill(&sizes.Limits, item.Default)
					fill(&sizes.Requests, item.DefaultRequest)
				}
			}
		}
	}
	for _, other := range seen {
		i := slices.IndexFunc(containers, func(own corev1.Container) bool { return own.Name == other.Name })
		if i < 0 {
			containers = append(containers, other)
			continue
		}
		fill(&containers[i].Resources.Limits, other.Resources.Limits)
		fill(&containers[i].Resources.Requests, other.Resources.Requests)
	}
	return containers
}

// fill adds to a list the defaults that it lacks.
func fill(list *corev1.ResourceList, defaults corev1.ResourceList) {
	for name, amount := range defaults {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		if _, given := (*list)[name]; !given {
			(*list)[name] = amount
		}
	}
}
