package owners

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// helm finds the release of plain Helm that installed the object. Helm 4 applies on the server and without force, so an upgrade fails
// on any field that another manager holds with another value.
func helm(object decoded, fields []Field, _ Lookup) Owner {
	release := object.GetAnnotations()["meta.helm.sh/release-name"]
	if release == "" || object.GetLabels()[HelmRelease.Resource().Group+"/name"] != "" {
		return Owner{}
	}
	owner := Owner{Tool: Helm, Kind: "release", Ref: types.NamespacedName{Name: release}, Stance: Tolerates}
	owner.Claim = claimOf(object, fields, Helm, true)
	owner.Conflicts = slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return toolOf(entry.Manager) == Helm && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	// A field that Deckhand once gave up has no holder, and looks like one that the chart leaves out.
	if owner.Conflicts && slices.ContainsFunc(fields, func(field Field) bool { return !field.rare }) {
		owner.Claim = max(owner.Claim, Possible)
	}
	return owner
}
