package actions

import (
	"encoding/json"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// declaredBy names the tool or operator that appears to keep the object as it is, or nothing.
func declaredBy(object metav1.Object) string {
	if hpa, ok := object.(*autoscalingv2.HorizontalPodAutoscaler); ok && madeByKEDA(hpa) {
		return "KEDA"
	}
	wrote := func(managers ...string) bool {
		return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(managers, entry.Manager) })
	}
	switch labels, ref := object.GetLabels(), metav1.GetControllerOf(object); {
	case object.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "" || wrote("argocd-controller", "argocd-application-controller"):
		return "Argo CD"
	case labels["kustomize.toolkit.fluxcd.io/name"] != "" || labels["helm.toolkit.fluxcd.io/name"] != "" || wrote("kustomize-controller", "helm-controller"):
		return "Flux"
	case ref != nil:
		return fmt.Sprintf("%s “%s”", shorten(ref.Kind, 63), shorten(ref.Name, 253))
	}
	return ""
}

func autoscalerOwnerWarnings(hpa *autoscalingv2.HorizontalPodAutoscaler) (warnings []string, contested bool) {
	owner := declaredBy(hpa)
	if owner == "" {
		return nil, false
	}
	return []string{owner + " appears to manage this autoscaler, and is likely to put the change back. A lasting change belongs there."}, true
}

// specHolder returns a field manager of the first of these spec fields that has one. Whoever
// changes a value becomes its only holder.
func specHolder(hpa *autoscalingv2.HorizontalPodAutoscaler, fields []string) string {
	for _, field := range fields {
		for _, entry := range hpa.ManagedFields {
			var held struct {
				Spec map[string]json.RawMessage `json:"f:spec"`
			}
			if entry.FieldsV1 == nil {
				continue
			}
			if encoded, err := entry.FieldsV1.MarshalJSON(); err == nil && json.Unmarshal(encoded, &held) == nil && held.Spec["f:"+field] != nil {
				return entry.Manager
			}
		}
	}
	return ""
}
