// Package placement says what a pod asks of a node, for each kind of reason that the scheduler has given against the nodes. It does
// no I/O.
package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// Explain has a sentence or two for what the whole pod asks for, and for each of its constraints that ruled nodes out. The nodes may be
// nil. They add what no node could offer, and are never named.
func Explain(pod *corev1.Pod, nodes []corev1.Node) []string {
	// The scheduler gives its reasons only as text. What follows those of the nodes is about preemption.
	reasons, _, _ := strings.Cut(podhealth.Condition(pod, corev1.PodScheduled).Message, " preemption:")
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(each string) bool { return strings.Contains(reasons, each) })
	}
	// The scheduler looks at taints before affinity, so it also counts those of nodes that the pod would never take.
	wanted := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool {
		matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(&node) // The API server has validated the terms.
		return !matches
	})
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	lines := []string{"It asks for " + describeRequests(requests) + "."}
	if says("Insufficient ", "Too many pods") {
		lines[0] = "Room: it asks for " + describeRequests(requests) + "." + beyondEveryNode(requests, wanted)
	}
	if says("node affinity/selector") {
		lines = append(lines, phrase.WithDetail("Affinity: it needs a node with these labels", describeNodeTerms(pod.Spec)))
	}
	if says("pod affinity", "anti-affinity", "topology spread") {
		lines = append(lines, describeNeighbours(pod.Spec)...)
	}
	if says("untolerated taint") && (nodes == nil || len(untolerated(pod, wanted)) > 0) {
		lines = append(lines, describeTaints(pod, wanted))
	}
	if says("free ports") {
		lines = append(lines, phrase.WithDetail("Ports: it needs these to itself on the node", hostPorts(pod.Spec)))
	}
	if says("volume node affinity", "PersistentVolume's node affinity", "no available volume zone") {
		lines = append(lines, "Volume: one that it mounts is tied to a zone or a node, so the pod can run only there.")
	}
	return lines
}

func describeRequests(requests corev1.ResourceList) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		if amount := requests[name]; !amount.IsZero() {
			parts = append(parts, fmt.Sprintf("%s %s", name, &amount))
		}
	}
	if len(parts) == 0 {
		return "no CPU and no memory"
	}
	return phrase.ListSome(parts)
}

// beyondEveryNode returns a sentence, after a space, if even an empty node would be too small.
func beyondEveryNode(requests corev1.ResourceList, nodes []corev1.Node) string {
	if len(nodes) == 0 {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		most := slices.MaxFunc(nodes, func(a, b corev1.Node) int {
			first := a.Status.Allocatable[name]
			return first.Cmp(b.Status.Allocatable[name])
		}).Status.Allocatable[name]
		if most.Cmp(requests[name]) < 0 {
			return fmt.Sprintf(" The largest node that it could take has %s %s, so it would not fit an empty one either.", name, &most)
		}
	}
	return ""
}

func describeNodeTerms(pod corev1.PodSpec) string {
	var all, alternatives []string
	if len(pod.NodeSelector) > 0 {
		all = append(all, labels.Set(pod.NodeSelector).String())
	}
	if affinity := pod.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			for _, term := range required.NodeSelectorTerms {
				var parts []string
				for _, each := range slices.Concat(term.MatchExpressions, term.MatchFields) {
					parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s %s", each.Key, each.Operator, strings.Join(each.Values, "|"))))
				}
				alternatives = append(alternatives, strings.Join(parts, " and "))
			}
			all = append(all, strings.Join(alternatives, ", or "))
		}
	}
	return strings.Join(all, "; and ")
}

// describeNeighbours says which pods it must be near to, or apart from.
func describeNeighbours(pod corev1.PodSpec) []string {
	var lines []string
	add := func(format, topology string, selector *metav1.LabelSelector) {
		lines = append(lines, phrase.Shorten(fmt.Sprintf(format, topology, metav1.FormatLabelSelector(selector)), phrase.MaxQuote))
	}
	if affinity := pod.Affinity; affinity != nil && affinity.PodAffinity != nil {
		for _, term := range affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			add("Affinity: it must share its %s with a pod that has %s.", term.TopologyKey, term.LabelSelector)
		}
	}
	if affinity := pod.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			add("Affinity: it must not share its %s with a pod that has %s.", term.TopologyKey, term.LabelSelector)
		}
	}
	for _, spread := range pod.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			add("Spread: each %s must have about as many of the pods that have %s.", spread.TopologyKey, spread.LabelSelector)
		}
	}
	return lines
}

func untolerated(pod *corev1.Pod, nodes []corev1.Node) []string {
	var taints []string
	for _, node := range nodes {
		for _, taint := range node.Spec.Taints {
			tolerated := scheduling.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &taint, true)
			if !tolerated && taint.Effect != corev1.TaintEffectPreferNoSchedule {
				taints = append(taints, taint.ToString())
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(taints)))
}

func describeTaints(pod *corev1.Pod, nodes []corev1.Node) string {
	if taints := untolerated(pod, nodes); len(taints) > 0 {
		return phrase.WithDetail("Taints: it does not tolerate these, on nodes that it could take", phrase.ListSome(taints))
	}
	var tolerated []string
	for _, toleration := range pod.Spec.Tolerations {
		// Admission gives every pod two of Kubernetes' own.
		if !strings.HasPrefix(toleration.Key, "node.kubernetes.io/") {
			tolerated = append(tolerated, strings.TrimSuffix(toleration.Key+"="+toleration.Value, "="))
		}
	}
	if len(tolerated) == 0 {
		return "Taints: it tolerates none."
	}
	return phrase.WithDetail("Taints: it tolerates only these", phrase.ListSome(tolerated))
}

func hostPorts(pod corev1.PodSpec) string {
	var ports []string
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, fmt.Sprint(port.HostPort))
			}
		}
	}
	return phrase.ListSome(ports)
}
