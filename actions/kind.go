package actions

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
)

// Kind is the kind of a Kubernetes object, as the API spells it. A kind that has no constant here ends in its API
// group, as "Cluster.postgresql.cnpg.io" does.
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
	// KindRollout is the workload of Argo Rollouts, and KindScaledObject the autoscaler of KEDA.
	KindRollout      Kind = "Rollout"
	KindScaledObject Kind = "ScaledObject"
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
	// Promotable kinds bring a revision in by steps, and take [Promote], [Abort] and [Retry].
	Promotable = Capability(kinds.Promotable)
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

// Custom reports whether the kind ends in its API group. [Kinds] lists none of those.
func (k Kind) Custom() bool { return strings.Contains(string(k), ".") }

// Can reports whether the kind has the capability. A custom kind is taken to own pods and to scale, and a [Cluster] has the last word.
func (k Kind) Can(capability Capability) bool { return k.row().Can(kinds.Capability(capability)) }

// Resource names the kind in API paths and RBAC rules. A custom kind has only its group here.
func (k Kind) Resource() schema.GroupVersionResource { return k.row().Resource }

// Noun names the kind in the middle of a sentence: "pod", "autoscaler", "Deployment".
func (k Kind) Noun() string { return k.row().Noun }

// Integration is the one that the kind takes, if any.
func (k Kind) Integration() Integration { return Integration(k.row().Integration) }

func (k Kind) row() kinds.Kind { return kinds.Named(string(k)) }

// has is Can for the capabilities that only this package asks for.
func (k Kind) has(capability kinds.Capability) bool { return k.row().Can(capability) }
