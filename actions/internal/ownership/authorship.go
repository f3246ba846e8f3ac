package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// AuthorshipOf says who set the values that the action writes on an object of that kind. It is for actions whose fields have one value
// each: a list has one manager, whichever item was changed.
func AuthorshipOf(object metav1.Object, kind actions.Kind, action actions.Action) actions.Authorship {
	if kind.Custom() {
		return actions.Authorship{} // It may keep its count in any field.
	}
	if bounds, ok := action.(actions.Bounds); ok && bounds.Written()[hpa.CPU] != nil {
		return actions.Authorship{} // The CPU target is in the list of metrics.
	}
	fields := fieldsOf(action, kind)
	notByHand := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kube.FieldManager || owners.IsAutomaton(entry)
	}
	found := actions.Authorship{ByHand: len(fields) > 0, Generation: object.GetGeneration()}
	for _, field := range fields {
		managers := field.Managers(object)
		found.Unknown = found.Unknown || len(managers) == 0
		found.ByHand = found.ByHand && len(managers) > 0 && !slices.ContainsFunc(managers, notByHand)
	}
	return found
}

// NamesDeckhand reports whether the object names Deckhand as a manager of a value that the action writes.
func NamesDeckhand(object metav1.Object, kind actions.Kind, action actions.Action) bool {
	isDeckhand := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager }
	for _, field := range fieldsOf(action, kind) {
		if slices.ContainsFunc(field.Managers(object), isDeckhand) {
			return true
		}
	}
	return false
}

// ByDeckhand reports whether a later write of Deckhand's own set the fields that have these managers. Where it releases its fields, it is
// the one writer that leaves no manager.
func ByDeckhand(managers []metav1.ManagedFieldsEntry, plan actions.Plan) bool {
	return len(managers) == 0 && releasesFields(plan) ||
		slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager })
}
