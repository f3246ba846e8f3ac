// Package nodes says what is wrong with a node, how full it is, and which of its pods a drain leaves. It does no I/O.
package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// pressures word the conditions that are bad when they are true.
var pressures = map[corev1.NodeConditionType]string{
	corev1.NodeMemoryPressure:     "The node is short of memory",
	corev1.NodeDiskPressure:       "The node is short of disk space",
	corev1.NodePIDPressure:        "The node is short of process IDs",
	corev1.NodeNetworkUnavailable: "The node’s network is not set up",
}

// Ready reports whether the node's kubelet says that it is.
func Ready(node *corev1.Node) bool { return readiness(node).Status == corev1.ConditionTrue }

// Takes reports whether the pods of another node could go to this one. They are taken to tolerate the taints that keep the other for them.
func Takes(node, other *corev1.Node) bool {
	return Ready(node) && !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		shared := !isPassing(taint) && slices.ContainsFunc(other.Spec.Taints, func(own corev1.Taint) bool {
			return own.Key == taint.Key && own.Value == taint.Value && own.Effect == taint.Effect
		})
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !shared
	})
}

// isPassing reports whether a controller set the taint because of the node's state, and so after its pods came.
func isPassing(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") ||
		slices.Contains([]string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"}, taint.Key)
}

func readiness(node *corev1.Node) corev1.NodeCondition {
	i := slices.IndexFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool { return condition.Type == corev1.NodeReady })
	if i < 0 {
		return corev1.NodeCondition{Status: corev1.ConditionUnknown, LastTransitionTime: node.CreationTimestamp}
	}
	return node.Status.Conditions[i]
}

// Faults lists what Kubernetes itself finds wrong with the node, the worst first.
func Faults(node *corev1.Node) []actions.NodeFault {
	var faults []actions.NodeFault
	if ready := readiness(node); ready.Status != corev1.ConditionTrue {
		cause := "The node is not ready"
		if ready.Status == corev1.ConditionUnknown {
			cause = "The node does not answer"
		}
		faults = append(faults, actions.NodeFault{
			Name: "NotReady", Cause: phrase.WithDetail(cause, ready.Message), Since: ready.LastTransitionTime.Time,
		})
	}
	for _, condition := range node.Status.Conditions {
		if cause, known := pressures[condition.Type]; known && condition.Status == corev1.ConditionTrue {
			faults = append(faults, actions.NodeFault{
				Name: string(condition.Type), Cause: phrase.WithDetail(cause, condition.Message), Since: condition.LastTransitionTime.Time,
			})
		}
	}
	return faults
}

// SortWorstFirst puts the nodes with faults first, then the cordoned ones.
func SortWorstFirst(all []actions.Node) {
	rank := func(node actions.Node) int {
		return slices.Index([]bool{len(node.Faults) > 0, node.Cordoned, true}, true)
	}
	slices.SortFunc(all, func(a, b actions.Node) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Target.Name, b.Target.Name)) })
}

// Remarks quotes the conditions that an add-on has set to true. Some of those are bad and some good, and nothing says which.
func Remarks(node *corev1.Node) []string {
	var remarks []string
	for _, condition := range node.Status.Conditions {
		if _, known := pressures[condition.Type]; !known && condition.Type != corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			remarks = append(remarks, phrase.WithDetail(fmt.Sprintf("Condition %s is true", condition.Type), condition.Message))
		}
	}
	return remarks
}

// Requested adds up what the pods ask of their node, as the scheduler does.
func Requested(pods []*corev1.Pod) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, pod := range pods {
		for name, amount := range podresource.PodRequests(pod, podresource.PodResourcesOptions{UseStatusResources: true}) {
			sum := total[name]
			sum.Add(amount)
			total[name] = sum
		}
	}
	return total
}

// Tie is what keeps a pod on a node that is drained.
type Tie int

// The ties, which are those of kubectl drain. A drain is complete with only the first two left.
const (
	Untied Tie = iota
	DaemonSet
	Static
	LocalData
	NoController
)

// TieOf returns what keeps a pod that has not ended on its node. With loseData, its local data does not.
func TieOf(pod *corev1.Pod, loseData bool) Tie {
	parent := metav1.GetControllerOf(pod)
	switch _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; {
	case mirror:
		return Static
	case parent == nil:
		return NoController
	case parent.Kind == "DaemonSet": // Add-ons have kinds of that name too, which act alike.
		return DaemonSet
	case !loseData && HasLocalData(pod):
		return LocalData
	}
	return Untied
}

// HasLocalData reports whether the pod has a volume that ends with it.
func HasLocalData(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil })
}
