// Package kinds is the one table of the Kubernetes kinds that Deckhand works on: how each is named, and what it can do.
// Code elsewhere asks for a capability, and never lists kinds.
package kinds

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Capability is a set of things that a kind can do.
type Capability uint

// The capabilities that front ends ask for. Package actions documents them.
const (
	Scalable Capability = 1 << iota
	Restartable
	Pausable
	OwnsPods
	HasRevisions
	RunsContainers
	HasBounds
	RunsToEnd
	Scheduled
	HostsPods
	Promotable
)

// The ways in which workloads differ in how they keep their pods.
const (
	// UsesReplicaSets marks a workload whose pods and revisions belong to ReplicaSets.
	UsesReplicaSets Capability = 1 << (iota + 16)
	// StableIdentity marks a workload whose replacement pod takes the name and the volumes of the old one.
	StableIdentity
	// PodPerNode marks a workload that runs one pod on each node that it selects.
	PodPerNode
	// CustomResource marks a kind that is read as unstructured data. Deckhand never writes its template, and never deletes it.
	CustomResource
)

// workload is what the kinds that roll out a pod template have in common.
const workload = Restartable | OwnsPods | HasRevisions | RunsContainers

// Kind is one row of the table.
type Kind struct {
	// Name is the kind as the API spells it.
	Name     string
	Resource schema.GroupVersionResource
	// ShortNames are what people may type besides the singular and the plural.
	ShortNames []string
	// Noun names the kind in the middle of a sentence.
	Noun         string
	Capabilities Capability
	// Integration names the one without which the kind is off, if any.
	Integration string
}

var table = []Kind{
	{
		Name: "Deployment", Noun: "Deployment", ShortNames: []string{"deploy"},
		Resource:     appsv1.SchemeGroupVersion.WithResource("deployments"),
		Capabilities: workload | Scalable | Pausable | UsesReplicaSets,
	},
	{
		Name: "StatefulSet", Noun: "StatefulSet", ShortNames: []string{"sts"},
		Resource:     appsv1.SchemeGroupVersion.WithResource("statefulsets"),
		Capabilities: workload | Scalable | StableIdentity,
	},
	{
		Name: "DaemonSet", Noun: "DaemonSet", ShortNames: []string{"ds"},
		Resource:     appsv1.SchemeGroupVersion.WithResource("daemonsets"),
		Capabilities: workload | PodPerNode,
	},
	{
		Name: "Rollout", Noun: "Rollout", ShortNames: []string{"ro"}, Integration: "rollouts",
		Resource:     schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"},
		Capabilities: workload | Scalable | Pausable | Promotable | UsesReplicaSets | CustomResource,
	},
	{
		Name: "Pod", Noun: "pod", ShortNames: []string{"po"},
		Resource:     corev1.SchemeGroupVersion.WithResource("pods"),
		Capabilities: RunsContainers,
	},
	{
		Name: "HorizontalPodAutoscaler", Noun: "autoscaler", ShortNames: []string{"hpa", "autoscaler"},
		Resource:     autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"),
		Capabilities: HasBounds,
	},
	{
		Name: "CronJob", Noun: "CronJob", ShortNames: []string{"cj"}, Integration: "jobs",
		Resource:     batchv1.SchemeGroupVersion.WithResource("cronjobs"),
		Capabilities: RunsToEnd | Scheduled,
	},
	{
		Name: "Job", Noun: "Job", Integration: "jobs",
		Resource:     batchv1.SchemeGroupVersion.WithResource("jobs"),
		Capabilities: RunsToEnd,
	},
	{
		Name: "Node", Noun: "node", ShortNames: []string{"no"}, Integration: "nodes",
		Resource:     corev1.SchemeGroupVersion.WithResource("nodes"),
		Capabilities: HostsPods,
	},
	{
		Name: "ScaledObject", Noun: "ScaledObject", ShortNames: []string{"so"}, Integration: "keda",
		Resource:     schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"},
		Capabilities: HasBounds | CustomResource,
	},
}

// Can reports whether the kind has all of the capabilities.
func (k Kind) Can(capabilities Capability) bool { return k.Capabilities&capabilities == capabilities }

// With returns the kinds that have all of the capabilities, in the table's order.
func With(capabilities Capability) []Kind {
	return slices.DeleteFunc(slices.Clone(table), func(kind Kind) bool { return !kind.Can(capabilities) })
}

// Named returns the kind's row. A name with a group, as in "Cluster.postgresql.cnpg.io", is a custom kind: it may own pods and
// scale, and only [Discovery] knows its resource. Any other that is not in the table can do nothing.
func Named(name string) Kind {
	for _, kind := range table {
		if kind.Name == name {
			return kind
		}
	}
	noun, group, custom := strings.Cut(name, ".")
	if !custom {
		return Kind{Name: name, Noun: name}
	}
	return Kind{
		Name: name, Noun: noun, Resource: schema.GroupVersionResource{Group: group},
		Capabilities: Scalable | OwnsPods | RunsContainers | CustomResource,
	}
}

// Of returns the row of the kind that a reference names. It goes by the group too, as custom resources reuse the table's names.
func Of(apiVersion, name string) Kind {
	named := schema.FromAPIVersionAndKind(apiVersion, name).GroupKind()
	for _, kind := range table {
		if kind.Name == named.Kind && kind.Resource.Group == named.Group {
			return kind
		}
	}
	if named.Group == "" {
		return Kind{Name: name, Noun: name}
	}
	return Named(named.String())
}

// HasResource reports whether the resource is that of a kind in the table.
func HasResource(resource schema.GroupResource) bool {
	return slices.ContainsFunc(table, func(kind Kind) bool { return kind.Resource.GroupResource() == resource })
}

// Parse reads kubectl's spellings of a kind, in any case: short, singular or plural, alone or followed by ".group" or ".version.group".
func Parse(text string) (Kind, bool) {
	name, qualifier, _ := strings.Cut(strings.ToLower(text), ".")
	for _, kind := range table {
		resource := kind.Resource
		named := name == strings.ToLower(kind.Name) || name == resource.Resource || slices.Contains(kind.ShortNames, name)
		if named && slices.Contains([]string{"", resource.Group, resource.Version + "." + resource.Group}, qualifier) {
			return kind, true
		}
	}
	return Kind{}, false
}
