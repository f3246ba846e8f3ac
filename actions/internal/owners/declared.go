package owners

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// clientSideManager is the field manager of a plain "kubectl apply".
const clientSideManager = "kubectl-client-side-apply"

// deployerOf names the tool that deploys under a field manager, or nothing.
func deployerOf(entry metav1.ManagedFieldsEntry) string {
	if entry.Manager == clientSideManager || entry.Manager == kubectlManager && appliesOnServer(entry) {
		return "kubectl apply"
	}
	if tool := toolOf(entry.Manager); tool != "" {
		return tool.Product()
	}
	return ""
}

// DeployedBy names the tool whose deploy has declared the value that Deckhand wrote to a key of the object's spec, or nothing. The
// value must still be in place, and is given as JSON.
//
// A write takes the field from every other manager, so a tool that has it now has declared it since. A client-side apply of a value
// that is already there takes no field, and shows only in the manifest that it leaves on the object.
func DeployedBy(object metav1.Object, key, value string, written time.Time) string {
	managers := Managers(object, "spec", key)
	var applied struct{ Spec map[string]json.RawMessage }
	if json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) == nil &&
		string(applied.Spec[key]) == value {
		isOlder := func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Time == nil || entry.Time.Time.Before(written.Truncate(time.Second))
		}
		managers = append(managers,
			slices.DeleteFunc(Managers(object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation), isOlder)...)
	}
	for _, entry := range managers {
		if tool := deployerOf(entry); tool != "" {
			return tool
		}
	}
	return ""
}
