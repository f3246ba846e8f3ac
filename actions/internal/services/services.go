// Package services works out, by the rules of the EndpointSlice controller, whether a Service leads to pods, and if not why. It does
// no I/O.
package services

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// HasSelector reports whether Kubernetes finds the Service's endpoints itself.
func HasSelector(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

// Selects reports whether the Service picks a pod with these labels.
func Selects(service *corev1.Service, podLabels map[string]string) bool {
	return HasSelector(service) && labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(podLabels))
}

// Selector is the Service's selector as kubectl takes it.
func Selector(service *corev1.Service) string { return labels.Set(service.Spec.Selector).String() }

// MeantFor reports whether the Service has the workload's name, as its own or in its selector. Nothing else ties a Service to pods that
// it fails to select.
func MeantFor(service *corev1.Service, workload string) bool {
	return HasSelector(service) && (service.Name == workload || slices.Contains(slices.Collect(maps.Values(service.Spec.Selector)), workload))
}

// Mismatch says how pods with these labels miss the selector, as in "version=v1, and no label tier".
func Mismatch(service *corev1.Service, podLabels map[string]string) string {
	var differences []string
	for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
		switch value, has := podLabels[key]; {
		case !has:
			differences = append(differences, "no label "+key)
		case value != service.Spec.Selector[key]:
			differences = append(differences, key+"="+value)
		}
	}
	return phrase.ListSome(differences)
}

// PortFault is a port of a Service that does not reach a pod.
type PortFault struct {
	Port corev1.ServicePort
	// Certain is set for a name that the pod lacks, which leaves the port without endpoints. A number is only suspect, since a container
	// can listen on a port that it does not declare.
	Certain bool
}

// ExaminePorts returns the first fault of the Service's ports for a pod, or nil. A number is suspect only if each container declares
// its ports, and none of the Service's leads to any of them.
func ExaminePorts(service *corev1.Service, pod *corev1.PodSpec) *PortFault {
	reached := false
	for _, port := range service.Spec.Ports {
		found := reaches(port, pod)
		if !found && port.TargetPort.Type == intstr.String {
			return &PortFault{Port: port, Certain: true}
		}
		reached = reached || found
	}
	silent := slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool { return len(container.Ports) == 0 })
	// Nothing passes through a headless Service, whose port is often a placeholder.
	if reached || silent || len(service.Spec.Ports) == 0 || service.Spec.ClusterIP == corev1.ClusterIPNone {
		return nil
	}
	return &PortFault{Port: service.Spec.Ports[0]}
}

func reaches(port corev1.ServicePort, pod *corev1.PodSpec) bool {
	target := port.TargetPort
	for _, container := range lasting(pod) {
		for _, declared := range container.Ports {
			named := target.Type == intstr.String && target.StrVal == declared.Name
			if (named || target == intstr.FromInt32(declared.ContainerPort)) && protocol(declared.Protocol) == protocol(port.Protocol) {
				return true
			}
		}
		// A probe that passes shows that something listens there.
		for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe} {
			if target.Type == intstr.Int && probe != nil && probedPort(probe) == target {
				return true
			}
		}
	}
	return false
}

func protocol(given corev1.Protocol) corev1.Protocol { return cmp.Or(given, corev1.ProtocolTCP) }

func probedPort(probe *corev1.Probe) intstr.IntOrString {
	switch {
	case probe.HTTPGet != nil:
		return probe.HTTPGet.Port
	case probe.TCPSocket != nil:
		return probe.TCPSocket.Port
	case probe.GRPC != nil:
		return intstr.FromInt32(probe.GRPC.Port)
	}
	return intstr.IntOrString{}
}

// lasting returns the containers and the sidecars.
func lasting(pod *corev1.PodSpec) []corev1.Container {
	sidecars := slices.DeleteFunc(slices.Clone(pod.InitContainers), func(each corev1.Container) bool { return each.RestartPolicy == nil })
	return slices.Concat(pod.Containers, sidecars)
}

// DeclaredPorts lists a pod's ports, as in "http (8080), 53/UDP", or says "none".
func DeclaredPorts(pod *corev1.PodSpec) string {
	var ports []string
	for _, container := range lasting(pod) {
		for _, port := range container.Ports {
			text := strconv.Itoa(int(port.ContainerPort)) + ProtocolSuffix(port.Protocol)
			if port.Name != "" {
				text = fmt.Sprintf("%s (%s)", port.Name, text)
			}
			ports = append(ports, text)
		}
	}
	return cmp.Or(phrase.ListSome(ports), "none")
}

// ProtocolSuffix follows a port, as "/UDP" does. TCP goes without saying.
func ProtocolSuffix(given corev1.Protocol) string {
	if protocol(given) == corev1.ProtocolTCP {
		return ""
	}
	return "/" + string(given)
}
