package actions

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// Authorship is what an object tells of who set the values that an action writes. Values that equal a change's own may be someone
// else's, and must then be neither put back nor taken for a write whose reply was lost. It is empty where the object cannot tell.
type Authorship struct {
	// ByHand is set if a person's tool, such as kubectl, set them all.
	ByHand bool
	// DeployedBy names the tool whose deploy has declared them all. Only [Cluster.PlanRevert] looks for that.
	DeployedBy string
	// Unknown is set if the object names nobody for one of them, as for a count that has been at 0.
	Unknown bool
	// Generation counts the writes to the object's spec. It is 0 for a kind that keeps no count.
	Generation int64
}

// authorshipOf takes fields that hold one value each. A list has one manager, whichever item was changed.
func authorshipOf(object metav1.Object, fields ...owners.Field) Authorship {
	notByHand := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldManager || owners.IsAutomaton(entry)
	}
	found := Authorship{ByHand: len(fields) > 0, Generation: object.GetGeneration()}
	for _, field := range fields {
		holders := field.Holders(object)
		found.Unknown = found.Unknown || len(holders) == 0
		found.ByHand = found.ByHand && len(holders) > 0 && !slices.ContainsFunc(holders, notByHand)
	}
	return found
}

func (s Scale) authorship(w *workload) Authorship {
	if w.target.Kind.Custom() {
		return Authorship{} // It may keep its count in any field.
	}
	return authorshipOf(w, s.writes()...)
}

func (b Bounds) authorship(autoscaler metav1.Object, kind Kind) Authorship {
	if b.written()[hpa.CPU] != nil {
		return Authorship{} // The CPU target is in the list of metrics.
	}
	return authorshipOf(autoscaler, b.writesOn(kind)...)
}

func (p Pause) authorship(w *workload) Authorship { return authorshipOf(w, p.writes()...) }

func (s Suspend) authorship(cronJob metav1.Object) Authorship {
	return authorshipOf(cronJob, s.writes()...)
}

func (Cordon) authorship(node metav1.Object) Authorship {
	return authorshipOf(node, owners.Rare("spec", "unschedulable"))
}
