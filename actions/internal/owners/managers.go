package owners

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The field managers under which Deckhand writes. Neither may start with "kubectl": Flux strips the fields of such managers.
const (
	ChangeManager = "deckhand"
	// HoldManager is apart, so that the object itself says whose a hold is, even after the changes' fields were released.
	HoldManager = "deckhand-hold"
)

// AutoscalerManager is the field manager under which the autoscaler controller writes.
const AutoscalerManager = "kube-controller-manager"

// KEDAManager is the field manager under which KEDA writes. It is the name of its binary, which a build may lengthen.
const KEDAManager = "keda"

// toolOf returns the tool that writes under a field manager, or nothing.
func toolOf(manager string) Tool {
	switch {
	case manager == "kustomize-controller":
		return Kustomization
	case manager == "helm-controller":
		return HelmRelease
	case manager == "flux-operator":
		return ResourceSet
	case manager == "argocd-controller", manager == "argocd-application-controller", manager == "argocd-applicationset-controller":
		return Application
	case strings.HasPrefix(manager, "helm"): // Helm takes the name of its binary, such as helm4 or helm.exe.
		return Helm
	}
	return ""
}

// Managers returns the field managers of a field, or of anything under it. Whoever changes a value becomes its only manager, but a field
// that is removed has none, and neither has a count that was scaled to 0 or that no manifest ever set.
//
// A key of the path is a field's name. ListItem gives the key of an item in a list.
func Managers(object metav1.Object, path ...string) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		if entry.FieldsV1 == nil {
			return true
		}
		held, err := entry.FieldsV1.MarshalJSON()
		for _, key := range path {
			var children map[string]json.RawMessage
			if err != nil || json.Unmarshal(held, &children) != nil {
				return true
			}
			if !strings.HasPrefix(key, "k:") {
				key = "f:" + key
			}
			held = children[key]
		}
		return held == nil
	})
}

// ListItem is the key, in a path for [Managers], of the item with that name in a list such as a pod's containers.
func ListItem(name string) string { return `k:{"name":"` + name + `"}` }

// IsAutomaton guesses whether a field manager is a controller, rather than a person's tool.
func IsAutomaton(entry metav1.ManagedFieldsEntry) bool {
	if strings.HasPrefix(entry.Manager, "kubectl") {
		return false
	}
	inName := func(word string) bool { return strings.Contains(entry.Manager, word) }
	return entry.Operation == metav1.ManagedFieldsOperationApply ||
		slices.ContainsFunc([]string{"controller", "operator", KEDAManager, "autoscaler"}, inName)
}

// DescribeManager names a field manager for people, as in "Flux (“kustomize-controller”)".
func DescribeManager(manager string) string {
	quoted := "“" + manager + "”"
	if manager == AutoscalerManager {
		return "an autoscaler (" + quoted + ")"
	}
	if strings.HasPrefix(manager, KEDAManager) {
		return "KEDA"
	}
	if tool := toolOf(manager); tool != "" {
		return tool.Product() + " (" + quoted + ")"
	}
	return quoted
}
