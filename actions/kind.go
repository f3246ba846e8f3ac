package actions

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the kind of a Kubernetes object, as the API spells it. A kind that has no constant here ends in its API
// group, as "Cluster.postgresql.cnpg.io" does.
type Kind string

// Capability is something that a kind can do. Capabilities joined with | ask for all of them, so the zero value asks for nothing.
type Capability uint

// The capabilities of kinds.
const (
	// Scalable kinds have a number of replicas that [Scale] sets.
	Scalable Capability = 1 << iota
	// Restartable kinds replace their pods on a [Restart].
	Restartable
	// Pausable kinds can stop a rollout midway.
	Pausable
	// KeepsPods marks the workloads.
	KeepsPods
	// HasRevisions marks the kinds that keep earlier templates, for [inspect.History] and [Rollback].
	HasRevisions
	// RunsContainers marks pods and what controls them: the kinds that have logs and sizes.
	RunsContainers
	// HasBounds marks the autoscalers.
	HasBounds
	// RunsToEnd marks Jobs and CronJobs, whose pods are meant to finish.
	RunsToEnd
	// Scheduled kinds start Jobs by the clock, and take [Run] and [Suspend].
	Scheduled
	// HostsPods marks nodes, which take [Cordon] and [Drain], and are in no namespace.
	HostsPods
	// Promotable kinds bring a revision in gradually, as a canary or blue-green, and take [Promote], [Abort] and [Retry].
	Promotable
	// UsesReplicaSets marks a workload whose pods and revisions belong to ReplicaSets.
	UsesReplicaSets
	// StableIdentity marks a workload whose replacement pod takes the name and the volumes of the old one.
	StableIdentity
	// PodPerNode marks a workload that runs one pod on each node that it selects.
	PodPerNode
	// CustomResource marks a kind that is read as unstructured data. Deckhand never writes its template, and never deletes it.
	CustomResource
	// RoutesTraffic marks Services, and HoldsData the claims on volumes, which take [Expand]. No cache keeps either.
	RoutesTraffic
	HoldsData
)

// Kinds lists the kinds that have the capability, workloads first. Kinds(0) lists every kind.
func Kinds(capability Capability) []Kind {
	var found []Kind
	for _, row := range kindTable {
		if row.kind.Can(capability) {
			found = append(found, row.kind)
		}
	}
	return found
}

// ParseKind reads kubectl's spellings of a kind, in any case: short, singular or plural, alone or followed by ".group" or ".version.group".
func ParseKind(text string) (Kind, bool) {
	name, qualifier, _ := strings.Cut(strings.ToLower(text), ".")
	for _, row := range kindTable {
		resource := row.resource
		named := name == strings.ToLower(string(row.kind)) || name == resource.Resource || slices.Contains(row.shortNames, name)
		if named && slices.Contains([]string{"", resource.Group, resource.Version + "." + resource.Group}, qualifier) {
			return row.kind, true
		}
	}
	return "", false
}

// KindOf returns the kind that a reference names. It goes by the API group too, as custom resources reuse the names of built-in kinds.
func KindOf(apiVersion, name string) Kind {
	named := schema.FromAPIVersionAndKind(apiVersion, name).GroupKind()
	for _, row := range kindTable {
		if string(row.kind) == named.Kind && row.resource.Group == named.Group {
			return row.kind
		}
	}
	if named.Group == "" {
		return Kind(name)
	}
	return Kind(named.String())
}

// Custom reports whether the kind ends in its API group. [Kinds] lists none of those.
func (k Kind) Custom() bool { return strings.Contains(string(k), ".") }

// Can reports whether the kind has the capability. A custom kind is taken to keep pods and to scale; whether it does shows in its plan.
func (k Kind) Can(capability Capability) bool { return k.row().capabilities&capability == capability }

// Resource names the kind in API paths and RBAC rules. A custom kind has only its group here.
func (k Kind) Resource() schema.GroupVersionResource { return k.row().resource }

// Noun names the kind in the middle of a sentence: "pod", "autoscaler", "Deployment".
func (k Kind) Noun() string { return k.row().noun }

// Integration is the one that the kind takes, if any.
func (k Kind) Integration() Integration { return k.row().integration }

// row makes one up for a kind that is not in the table. Unless that is a custom kind, it can do nothing.
func (k Kind) row() kindRow {
	for _, row := range kindTable {
		if row.kind == k {
			return row
		}
	}
	noun, group, custom := strings.Cut(string(k), ".")
	if !custom {
		return kindRow{kind: k, noun: noun}
	}
	return kindRow{
		kind: k, noun: noun, resource: schema.GroupVersionResource{Group: group},
		capabilities: Scalable | KeepsPods | RunsContainers | CustomResource,
	}
}
