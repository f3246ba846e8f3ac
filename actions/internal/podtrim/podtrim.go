// Package podtrim makes pods small enough to keep by the thousand. It does no I/O.
//
// A trimmed pod says how the pod is, whose it is, and what sizes it has. It lacks what its containers run and mount, and
// where it may be scheduled: read the live pod for those. It shares parts with others, so never change one or write it back.
package podtrim

import (
	"reflect"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// New returns a function that trims a pod in place. The pods that pass through one such function share the parts in which
// they are alike, as a workload's pods mostly are. It is not safe for concurrent use.
func New() func(*corev1.Pod) *corev1.Pod {
	var (
		labels     recent[map[string]string]
		owners     recent[[]metav1.OwnerReference]
		volumes    recent[[]corev1.Volume]
		containers recent[[]corev1.Container]
		conditions recent[[]corev1.PodCondition]
		statuses   recent[[]corev1.ContainerStatus]
		resources  recent[*corev1.ResourceRequirements]
	)
	return func(pod *corev1.Pod) *corev1.Pod {
		trimMetadata(&pod.ObjectMeta)
		trimSpec(&pod.Spec)
		trimStatus(&pod.Status, podhealth.Serving(pod))

		labels.share(&pod.Labels)
		owners.share(&pod.OwnerReferences)
		volumes.share(&pod.Spec.Volumes)
		containers.share(&pod.Spec.Containers)
		containers.share(&pod.Spec.InitContainers)
		conditions.share(&pod.Status.Conditions)
		for _, list := range []*[]corev1.ContainerStatus{&pod.Status.ContainerStatuses, &pod.Status.InitContainerStatuses} {
			for i := range *list {
				resources.share(&(*list)[i].Resources)
			}
			statuses.share(list)
		}
		return pod
	}
}

var keptAnnotations = []string{
	podspec.DefaultContainerAnnotation, corev1.MirrorPodAnnotationKey, batchv1.JobIndexFailureCountAnnotation,
	podspec.DoNotDisruptAnnotation, podspec.SafeToEvictAnnotation,
}

func trimMetadata(meta *metav1.ObjectMeta) {
	meta.GenerateName = ""
	meta.Annotations = only(meta.Annotations, keptAnnotations...)
	// Of all the managers, only who resized the pod, and when, is of interest.
	var resizes []metav1.ManagedFieldsEntry
	for _, entry := range meta.ManagedFields {
		if entry.Subresource == "resize" {
			entry.FieldsV1 = nil
			resizes = append(resizes, entry)
		}
	}
	meta.ManagedFields = resizes
}

func only(all map[string]string, keys ...string) map[string]string {
	var kept map[string]string
	for _, key := range keys {
		if value, ok := all[key]; ok {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}

func trimSpec(spec *corev1.PodSpec) {
	// An emptyDir is data that goes with the pod, and a claim can fill. Of one that is made for the pod, the name is enough.
	var data []corev1.Volume
	for _, volume := range spec.Volumes {
		if volume.Ephemeral != nil {
			volume.Ephemeral = &corev1.EphemeralVolumeSource{}
		}
		if volume.EmptyDir != nil || volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
			data = append(data, volume)
		}
	}
	spec.Volumes, spec.ImagePullSecrets, spec.SecurityContext, spec.EphemeralContainers = data, nil, nil, nil
	spec.Affinity, spec.NodeSelector, spec.Tolerations, spec.TopologySpreadConstraints = nil, nil, nil, nil
	spec.HostAliases, spec.DNSConfig = nil, nil
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i, whole := range containers {
			containers[i] = corev1.Container{
				Name: whole.Name, Image: whole.Image, Resources: whole.Resources, ResizePolicy: whole.ResizePolicy,
				RestartPolicy: whole.RestartPolicy, StartupProbe: whole.StartupProbe, ReadinessProbe: whole.ReadinessProbe,
			}
		}
	}
}

// trimStatus drops the times at which a serving pod came to be well. They explain nothing, and would keep it from sharing.
func trimStatus(status *corev1.PodStatus, serving bool) {
	status.HostIP, status.HostIPs, status.PodIP, status.PodIPs, status.EphemeralContainerStatuses = "", nil, "", nil, nil
	for i := range status.Conditions {
		if serving && status.Conditions[i].Status == corev1.ConditionTrue {
			status.Conditions[i].LastProbeTime, status.Conditions[i].LastTransitionTime = metav1.Time{}, metav1.Time{}
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{status.ContainerStatuses, status.InitContainerStatuses} {
		for i := range statuses {
			container := &statuses[i]
			container.ContainerID, container.ImageID, container.VolumeMounts, container.User = "", "", nil, nil
			container.AllocatedResources = nil
			if serving && container.Ready && container.RestartCount == 0 && container.State.Running != nil {
				container.State.Running.StartedAt = metav1.Time{}
			}
		}
	}
}

// remembered is how many distinct values of a part are kept for sharing: enough for a few revisions and sizes.
const remembered = 8

// recent has the distinct values that were last seen, the latest first.
type recent[T any] []T

// share replaces a value with an equal one that was seen before, if there is one.
func (r *recent[T]) share(value *T) {
	i := slices.IndexFunc(*r, func(seen T) bool { return reflect.DeepEqual(seen, *value) })
	if i >= 0 {
		*value = (*r)[i]
		*r = slices.Delete(*r, i, i+1)
	}
	*r = slices.Insert((*r)[:min(len(*r), remembered-1)], 0, *value)
}
