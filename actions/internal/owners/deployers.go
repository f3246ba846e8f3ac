package owners

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Helm 4 and "kubectl apply --server-side" apply on the server and without force, so a deploy fails on any field that another manager
// manages with another value. That goes for a field that only the next release declares, too.

// kubectlManager is the field manager of kubectl's server-side apply.
const kubectlManager = "kubectl"

// helm finds the release of plain Helm that installed the object.
func helm(object Subject, fields []Field, _ Lookup) Owner {
	release := object.GetAnnotations()["meta.helm.sh/release-name"]
	if release == "" || object.GetLabels()[HelmRelease.Resource().Group+"/name"] != "" {
		return Owner{}
	}
	owner := Owner{Tool: Helm, Kind: "release", Ref: types.NamespacedName{Name: release}, Stance: Tolerates}
	owner.Claim = claimOf(object, fields, Helm, true)
	// A release that was applied from the client conflicts too, in the upgrade that moves it to the server.
	owner.Conflicts = object.managedBy(Helm, metav1.ManagedFieldsOperationApply) || object.managedBy(Helm, metav1.ManagedFieldsOperationUpdate)
	// A field that Deckhand once released has no manager, and looks like one that the chart leaves out.
	if owner.Conflicts && slices.ContainsFunc(fields, func(field Field) bool { return !field.rare }) {
		owner.Claim = max(owner.Claim, Possible)
	}
	return owner
}

// kubectl finds a server-side apply by a person or a pipeline, where no other tool deploys. It makes no claim: it may never run again.
func kubectl(object Subject, _ []Field, _ Lookup) Owner {
	applied := slices.ContainsFunc(object.managers, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kubectlManager && appliesOnServer(entry)
	})
	hasTool := slices.ContainsFunc(object.managers, func(entry metav1.ManagedFieldsEntry) bool { return toolOf(entry.Manager) != "" })
	return Owner{Tool: Kubectl, Stance: Tolerates, Conflicts: applied && !hasTool}
}
