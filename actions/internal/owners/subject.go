package owners

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Subject is what [Of] asks about. Its field managers are decoded once: Unstructured does that at each call, and a plan makes a dozen.
// Read them from the Subject, since the object inside may lack them.
type Subject struct {
	*unstructured.Unstructured
	managers []metav1.ManagedFieldsEntry
}

// Decode takes an object of any kind.
func Decode(object *unstructured.Unstructured) Subject {
	return Subject{object, object.GetManagedFields()}
}

// Workload is [Decode] for a typed workload. It keeps only the metadata and the count that [Of] reads, since to convert the whole
// takes longer than all the rest of a plan.
func Workload(kind schema.GroupVersionKind, meta metav1.Object, replicas int32) Subject {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": int64(replicas)}}}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(meta.GetNamespace())
	object.SetName(meta.GetName())
	object.SetLabels(meta.GetLabels())
	object.SetAnnotations(meta.GetAnnotations())
	object.SetOwnerReferences(meta.GetOwnerReferences())
	return Subject{object, meta.GetManagedFields()}
}

// GetManagedFields implements [metav1.Object].
func (s Subject) GetManagedFields() []metav1.ManagedFieldsEntry { return s.managers }

func (s Subject) managedBy(tool Tool, operation metav1.ManagedFieldsOperationType) bool {
	return slices.ContainsFunc(s.managers, func(entry metav1.ManagedFieldsEntry) bool {
		return toolOf(entry.Manager) == tool && entry.Operation == operation
	})
}
