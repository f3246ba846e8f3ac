package actions

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
)

// Kind is the kind of a Kubernetes object, as the API spells it.
type Kind string

// The kinds that actions work on.
const (
	KindDeployment  Kind = "Deployment"
	KindStatefulSet Kind = "StatefulSet"
	KindDaemonSet   Kind = "DaemonSet"
	KindPod         Kind = "Pod"
	KindAutoscaler  Kind = "HorizontalPodAutoscaler"
	KindJob         Kind = "Job"
	KindCronJob     Kind = "CronJob"
	KindNode        Kind = "Node"
)

// Capability is something that a kind can do. Capabilities joined with | ask for all of them, so the zero value asks for nothing.
type Capability uint

// The capabilities of kinds.
const (
	// Scalable kinds have a number of replicas that [Scale] sets.
	Scalable = Capability(kinds.Scalable)
	// Restartable kinds replace their pods on a [Restart].
	Restartable = Capability(kinds.Restartable)
	// Pausable kinds can stop a rollout midway.
	Pausable = Capability(kinds.Pausable)
	// OwnsPods marks the workloads.
	OwnsPods = Capability(kinds.OwnsPods)
	// HasRevisions marks the kinds that keep earlier templates, for [Cluster.History] and [Rollback].
	HasRevisions = Capability(kinds.HasRevisions)
	// RunsContainers marks pods and what owns them: the kinds that have logs and sizes.
	RunsContainers = Capability(kinds.RunsContainers)
	// HasBounds marks the autoscalers.
	HasBounds = Capability(kinds.HasBounds)
	// RunsToEnd marks Jobs and CronJobs, whose pods are meant to finish.
	RunsToEnd = Capability(kinds.RunsToEnd)
	// Scheduled kinds start Jobs by the clock, and take [Run] and [Suspend].
	Scheduled = Capability(kinds.Scheduled)
	// HostsPods marks nodes, which take [Cordon] and [Drain], and are in no namespace.
	HostsPods = Capability(kinds.HostsPods)
)

// Kinds lists the kinds that have the capability, workloads first. Kinds(0) lists every kind.
func Kinds(capability Capability) []Kind {
	var found []Kind
	for _, kind := range kinds.With(kinds.Capability(capability)) {
		found = append(found, Kind(kind.Name))
	}
	return found
}

// ParseKind reads kubectl's spellings of a kind, such as "deploy", "pods" or "statefulset.v1.apps".
func ParseKind(text string) (Kind, bool) {
	kind, ok := kinds.Parse(text)
	return Kind(kind.Name), ok
}

// Can reports whether the kind has the capability. An unknown kind has none.
func (k Kind) Can(capability Capability) bool { return k.row().Can(kinds.Capability(capability)) }

// Resource names the kind in API paths and RBAC rules. It is empty for an unknown kind.
func (k Kind) Resource() schema.GroupVersionResource { return k.row().Resource }

// Noun names the kind in the middle of a sentence: "pod", "autoscaler", "Deployment".
func (k Kind) Noun() string { return k.row().Noun }

// Integration is the one that the kind takes, if any.
func (k Kind) Integration() Integration { return Integration(k.row().Integration) }

func (k Kind) row() kinds.Kind { return kinds.Named(string(k)) }

// has is Can for the capabilities that only this package asks for.
func (k Kind) has(capability kinds.Capability) bool { return k.row().Can(capability) }
