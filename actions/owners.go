package actions

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// gitOpsTool keeps objects as Git declares them. It shows by its marks, or by its field managers.
type gitOpsTool struct {
	name            string
	marks, managers []string
}

var gitOpsTools = []gitOpsTool{
	{"Argo CD", []string{"argocd.argoproj.io/tracking-id"}, []string{"argocd-controller", "argocd-application-controller"}},
	{"Flux", []string{"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"}, []string{"kustomize-controller", "helm-controller"}},
}

func (t gitOpsTool) marked(object metav1.Object) bool {
	return slices.ContainsFunc(t.marks, func(key string) bool { return object.GetLabels()[key] != "" || object.GetAnnotations()[key] != "" })
}

func (t gitOpsTool) among(entries []metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(t.managers, entry.Manager) })
}

func madeByKEDA(hpa *autoscalingv2.HorizontalPodAutoscaler) bool {
	ref := metav1.GetControllerOf(hpa)
	return ref != nil && ref.Kind == "ScaledObject" ||
		hpa.Labels["scaledobject.keda.sh/name"] != "" || hpa.Labels["app.kubernetes.io/managed-by"] == "keda-operator"
}

// controllerName names the object's controller, or nothing.
func controllerName(object metav1.Object) string {
	ref := metav1.GetControllerOf(object)
	if ref == nil {
		return ""
	}
	return fmt.Sprintf("%s “%s”", phrase.Shorten(ref.Kind, 63), phrase.Shorten(ref.Name, 253))
}

// declaredBy names the tool or operator that appears to keep the object as it is, or nothing.
func declaredBy(object metav1.Object) string {
	if hpa, ok := object.(*autoscalingv2.HorizontalPodAutoscaler); ok && madeByKEDA(hpa) {
		return "KEDA"
	}
	for _, tool := range gitOpsTools {
		if tool.marked(object) || tool.among(object.GetManagedFields()) {
			return tool.name
		}
	}
	return controllerName(object)
}

func autoscalerOwnerWarnings(hpa *autoscalingv2.HorizontalPodAutoscaler) (warnings []string, contested bool) {
	owner := declaredBy(hpa)
	if owner == "" {
		return nil, false
	}
	return []string{owner + " appears to manage this autoscaler, and is likely to put the change back. A lasting change belongs there."}, true
}

// holdersOf returns the field managers of these fields of the spec, in that order. Whoever changes a
// value becomes its only holder, except that a scale to 0 leaves it with none.
func holdersOf(object metav1.Object, fields ...string) []metav1.ManagedFieldsEntry {
	var holders []metav1.ManagedFieldsEntry
	for _, field := range fields {
		for _, entry := range object.GetManagedFields() {
			var held struct {
				Spec map[string]json.RawMessage `json:"f:spec"`
			}
			if entry.FieldsV1 == nil {
				continue
			}
			if encoded, err := entry.FieldsV1.MarshalJSON(); err == nil && json.Unmarshal(encoded, &held) == nil && held.Spec["f:"+field] != nil {
				holders = append(holders, entry)
			}
		}
	}
	return holders
}

// isAutomaton guesses whether a field manager is a controller, rather than a person's tool.
func isAutomaton(entry metav1.ManagedFieldsEntry) bool {
	if strings.HasPrefix(entry.Manager, "kubectl") {
		return false
	}
	return entry.Operation == metav1.ManagedFieldsOperationApply ||
		slices.ContainsFunc([]string{"controller", "operator", "keda", "autoscaler"}, func(word string) bool { return strings.Contains(entry.Manager, word) })
}
