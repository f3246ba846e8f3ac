package actions

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// Authorship is what an object tells of who set the values that a plan replaces. An inverse needs it, since values that equal its
// change's own may have been set again by someone else. It is empty where a value shares its field with others.
type Authorship struct {
	// ByHand is set if a person's tool, such as kubectl, set them all.
	ByHand bool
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
