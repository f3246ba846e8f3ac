package owners

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	// trackingLabel names the Application where Argo CD tracks by a label of its own, as its Helm chart sets it up to.
	trackingLabel = "argocd.argoproj.io/instance"
	// instanceLabel is the default for tracking by label. Charts put their release's name there, so alone it proves nothing.
	instanceLabel = "app.kubernetes.io/instance"
)

// trackingID is APP:GROUP/KIND:NAMESPACE/NAME.
var trackingID = regexp.MustCompile(`^([^:]+):[^/:]*/([^:]+):[^/]*/(.+)$`)

// argoCD finds the Application that syncs the object.
func argoCD(object Subject, fields []Field, lookup Lookup) Owner {
	app, marked := trackedBy(object.Unstructured)
	owner := Owner{Tool: Application, Kind: string(Application), Claim: claimOf(object, fields, Application, marked)}
	if claim, ok := lastApplied(object, fields); ok {
		owner.Claim = claim
	}
	if owner.Claim == None {
		return Owner{}
	}
	guessed := app == ""
	if guessed {
		app = object.GetLabels()[instanceLabel]
	}
	// An Application outside Argo CD's own namespace is NAMESPACE_NAME.
	owner.Ref = types.NamespacedName{Name: app}
	if namespace, name, ok := strings.Cut(app, "_"); ok {
		owner.Ref = types.NamespacedName{Namespace: namespace, Name: name}
	}
	if app != "" {
		owner.readApplication(lookup(Application, owner.Ref), object, fields)
	}
	if guessed && owner.UID == "" {
		owner.Ref = types.NamespacedName{}
	}
	return owner
}

// trackedBy returns the Application that the object's mark names. A mark that names another object was copied from it, and is none.
func trackedBy(object *unstructured.Unstructured) (app string, marked bool) {
	mark := object.GetAnnotations()[trackingAnnotation]
	parts := trackingID.FindStringSubmatch(mark)
	switch label := object.GetLabels()[trackingLabel]; {
	case parts == nil && label != "":
		return label, true
	case parts == nil:
		return "", mark != ""
	case parts[2] != object.GetKind() || parts[3] != object.GetName():
		return "", false
	}
	return parts[1], true
}

// lastApplied goes by the manifest that a client-side apply leaves on the object, which says exactly what Git declares.
func lastApplied(object Subject, fields []Field) (Claim, bool) {
	var manifest map[string]any
	applied := slices.ContainsFunc(Managers(object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation),
		func(entry metav1.ManagedFieldsEntry) bool { return toolOf(entry.Manager) == Application })
	if !applied || json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &manifest) != nil {
		return None, false
	}
	for _, field := range fields {
		if value, _, _ := unstructured.NestedFieldNoCopy(manifest, field.path...); value != nil {
			return Certain, true
		}
	}
	return None, true
}
