package node

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// idleMemory is what a container uses unless it is told otherwise.
const idleMemory = 16 << 20

// SetCPUDemand sets the CPU, such as "1500m", that the ready pods of a
// "deployment", "statefulset" or "daemonset" want between them. No pod is replaced.
func SetCPUDemand(ctx context.Context, client kubernetes.Interface, namespace, kind, name, total string) error {
	if _, err := parseAmount(total); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, TotalCPUDemand, total)
	err := client.AppsV1().RESTClient().Patch(types.MergePatchType).
		Namespace(namespace).Resource(strings.ToLower(kind)+"s").Name(name).
		Param("fieldManager", "sandbox-demand").Body(patch).Do(ctx).Error()
	if err != nil {
		return fmt.Errorf("set the CPU demand of %s %s/%s: %w", kind, namespace, name, err)
	}
	return nil
}

func (c *container) memoryInUse() int64 {
	if c.behavior.memoryInUse != nil {
		return c.behavior.memoryInUse.Value()
	}
	return idleMemory
}

// cpuInUse is the container's demand, as far as its limit allows, in millicores.
func (s *Simulator) cpuInUse(p *pod, c *container) int64 {
	demand := s.cpuDemand(p, c)
	if limit := amount(c.actual.Limits, corev1.ResourceCPU); limit > 0 {
		return min(demand, limit)
	}
	return demand
}

// cpuDemand is in millicores. An idle container wants a tenth of its request.
func (s *Simulator) cpuDemand(p *pod, c *container) int64 {
	if c.behavior.cpuDemand != nil {
		return c.behavior.cpuDemand.MilliValue()
	}
	if c.spec.Name == subject(p.object) && p.ready() {
		if share, ok := s.shareOfDemand(p); ok {
			return share
		}
	}
	return max(1, amount(c.actual.Requests, corev1.ResourceCPU)/10)
}

func (s *Simulator) shareOfDemand(p *pod) (millicores int64, ok bool) {
	owner, selects := s.workloadOf(p.object)
	if owner == nil || owner.GetAnnotations()[TotalCPUDemand] == "" {
		return 0, false
	}
	total, err := parseAmount(owner.GetAnnotations()[TotalCPUDemand])
	if err != nil {
		s.events.Eventf(owner, corev1.EventTypeWarning, "InvalidAnnotation", "ignoring %s: %v", TotalCPUDemand, err)
		return 0, false
	}
	selector, err := metav1.LabelSelectorAsSelector(selects)
	if err != nil {
		return 0, false
	}
	sharers := int64(1)
	for key, other := range s.pods {
		if other != p && key.Namespace == p.object.Namespace && other.ready() && selector.Matches(labels.Set(other.object.Labels)) {
			sharers++
		}
	}
	return total.MilliValue() / sharers, true
}

type workload interface {
	metav1.Object
	runtime.Object
}

// workloadOf returns a pod's workload and its selector, or nil.
func (s *Simulator) workloadOf(object *corev1.Pod) (workload, *metav1.LabelSelector) {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return nil, nil
	}
	switch owner.Kind {
	case "ReplicaSet":
		name := strings.TrimSuffix(owner.Name, "-"+object.Labels["pod-template-hash"])
		if d, err := s.deployments.Deployments(object.Namespace).Get(name); err == nil {
			return d, d.Spec.Selector
		}
	case "StatefulSet":
		if set, err := s.statefulSets.StatefulSets(object.Namespace).Get(owner.Name); err == nil {
			return set, set.Spec.Selector
		}
	case "DaemonSet":
		if set, err := s.daemonSets.DaemonSets(object.Namespace).Get(owner.Name); err == nil {
			return set, set.Spec.Selector
		}
	}
	return nil, nil
}
