// Package podspec reads pod specs and templates, and says how two templates differ. It does no I/O.
package podspec

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// RestartAnnotation has the restart stamp of a template. It is kubectl's, so that the two share one history.
const RestartAnnotation = "kubectl.kubernetes.io/restartedAt"

// DefaultContainerAnnotation names the container that is meant when none is named.
const DefaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// The annotations by which a pod asks Karpenter and the cluster autoscaler to leave it on its node. Kubernetes heeds neither.
const (
	DoNotDisruptAnnotation = "karpenter.sh/do-not-disrupt"
	SafeToEvictAnnotation  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// AsksToStay reports whether the pod has either mark. Karpenter's may be a duration, which counts from the pod's start.
func AsksToStay(pod *corev1.Pod, now time.Time) bool {
	mark := pod.Annotations[DoNotDisruptAnnotation]
	if lasts, err := time.ParseDuration(mark); err == nil && (pod.Status.StartTime == nil || now.Sub(pod.Status.StartTime.Time) < lasts) {
		return true
	}
	return mark == "true" || pod.Annotations[SafeToEvictAnnotation] == "false"
}

// Container returns the named container, or an empty one.
func Container(pod *corev1.Pod, name string) corev1.Container {
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for _, container := range containers {
			if container.Name == name {
				return container
			}
		}
	}
	return corev1.Container{}
}

// RunsOnce reports whether the container is an init container that is no sidecar.
func RunsOnce(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container && c.RestartPolicy == nil })
}

// RestartsOnResize reports whether the container's resizePolicy restarts it when that resource changes.
func RestartsOnResize(pod *corev1.Pod, container string, name corev1.ResourceName) bool {
	return slices.Contains(Container(pod, container).ResizePolicy,
		corev1.ContainerResizePolicy{ResourceName: name, RestartPolicy: corev1.RestartContainer})
}

// Digest identifies a template without revealing it.
func Digest(template *corev1.PodTemplateSpec) string {
	encoded, _ := template.Marshal() // Protobuf with sorted maps: it is stable, and cannot fail.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// RestartStamp returns the start of the restart stamp, or nothing. Anyone may have written anything there.
func RestartStamp(template *corev1.PodTemplateSpec) string {
	return phrase.Shorten(template.Annotations[RestartAnnotation], 64)
}

// SameButForRestart reports whether the templates differ by no more than the restart stamp.
func SameButForRestart(a, b *corev1.PodTemplateSpec) bool {
	a, b = a.DeepCopy(), b.DeepCopy()
	delete(a.Annotations, RestartAnnotation)
	delete(b.Annotations, RestartAnnotation)
	return Digest(a) == Digest(b)
}

// Overlay returns what becomes of the live template when another is merged into it, and nothing is removed.
func Overlay(live, applied *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	original, _ := json.Marshal(live) // An API type cannot fail to marshal.
	patch, _ := json.Marshal(applied)
	encoded, err := strategicpatch.StrategicMergePatch(original, patch, live)
	if err != nil {
		return nil, err
	}
	merged := new(corev1.PodTemplateSpec)
	return merged, json.Unmarshal(encoded, merged)
}

// OfReplicaSet returns the template as the ReplicaSet's Deployment had it.
func OfReplicaSet(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := set.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return template
}
