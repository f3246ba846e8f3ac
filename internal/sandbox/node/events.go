package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// warn records a warning about one container.
func (s *Simulator) warn(p *pod, c *container, reason, message string) {
	s.events.Event(p.reference(c), corev1.EventTypeWarning, reason, message)
}

// reference is how an event points to a container: by its pod, and a field path.
func (p *pod) reference(c *container) *corev1.ObjectReference {
	list := "initContainers"
	if c.role == appRole {
		list = "containers"
	}
	return &corev1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: p.object.Namespace, Name: p.object.Name, UID: p.object.UID,
		FieldPath: fmt.Sprintf("spec.%s{%s}", list, c.spec.Name),
	}
}

// nameInEvents is how a kubelet writes a pod into a message.
func (p *pod) nameInEvents() string {
	return fmt.Sprintf("%s_%s(%s)", p.object.Name, p.object.Namespace, p.object.UID)
}

// sendStrayWarnings records, once, what a kubelet says of pods that then start as usual.
func (s *Simulator) sendStrayWarnings(p *pod) {
	if p.strayed || !p.steering().strayWarnings {
		return
	}
	p.strayed = true
	s.events.Event(p.object, corev1.EventTypeWarning, "FailedMount",
		`MountVolume.SetUp failed for volume "kube-api-access" : failed to sync configmap cache: timed out waiting for the condition`)
	s.events.Eventf(p.object, corev1.EventTypeWarning, "MissingClusterDNS", `pod: %q. kubelet does not have ClusterDNS IP configured `+
		`and cannot create Pod using "ClusterFirst" policy. Falling back to "Default" policy.`, p.nameInEvents())
}
