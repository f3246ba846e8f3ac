package owners

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const disabled = "disabled"

// Resource is where the objects that configure the tool are served. It is empty for a tool that has none.
func (t Tool) Resource() schema.GroupVersionResource {
	switch t {
	case Kustomization:
		return schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"}
	case HelmRelease:
		return schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}
	case Application:
		return schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	}
	return schema.GroupVersionResource{}
}

// Switch is the one field that holds a tool off: a label on the object that Flux keeps, or self-heal on an Application.
type Switch struct {
	// label is empty for self-heal. Flux takes an annotation too, but a Deployment's annotations are copied to its ReplicaSet, from
	// where kubectl's rollback would bring an old hold back.
	label string
}

// Switch returns the switch of a tool that has a [Tool.Resource].
func (t Tool) Switch() Switch {
	switch t {
	case Kustomization:
		return Switch{label: t.Resource().Group + "/reconcile"}
	case HelmRelease:
		return Switch{label: t.Resource().Group + "/driftDetection"}
	}
	return Switch{}
}

// Position is how a switch stands.
type Position int

// The positions of a switch.
const (
	On Position = iota
	OffByDeckhand
	OffByOthers
	// Unset is self-heal that an Application with automatic sync does not mention, and so is off. A writer that drops false values, as
	// Argo CD's own can, turns a hold into this.
	Unset
)

func (s Switch) path() []string {
	if s.label != "" {
		return []string{"metadata", "labels", s.label}
	}
	return []string{"spec", "syncPolicy", "automated", "selfHeal"}
}

// Managers returns the field managers of the switch, on the object that bears it.
func (s Switch) Managers(bearer metav1.Object) []metav1.ManagedFieldsEntry {
	return Managers(bearer, s.path()...)
}

// Bearer is an [unstructured.Unstructured] or a [Subject].
type Bearer interface {
	metav1.Object
	UnstructuredContent() map[string]any
}

// Position reads the switch on the object that bears it. A hold that someone else has set too is theirs.
func (s Switch) Position(bearer Bearer) Position {
	value, set, _ := unstructured.NestedFieldNoCopy(bearer.UnstructuredContent(), s.path()...)
	if s.label == "" && !set {
		// Never Unset without "automated": to write self-heal there would switch automatic sync on.
		if automated, _, _ := unstructured.NestedFieldNoCopy(bearer.UnstructuredContent(), s.path()[:3]...); automated != nil {
			return Unset
		}
		return OffByOthers
	}
	label, _ := value.(string)
	managers := s.Managers(bearer)
	switch {
	case value != false && !strings.EqualFold(label, disabled):
		if s.label != "" && strings.EqualFold(bearer.GetAnnotations()[s.label], disabled) {
			return OffByOthers
		}
		return On
	case len(managers) == 0 || slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != HoldManager
	}):
		return OffByOthers
	}
	return OffByDeckhand
}

// CameWithObject reports whether the switch is a label that is off, and was written with the rest of the object by something that is no
// deploy tool. That is how a restore leaves it. A label that was added later, or that Git declares, has other managers.
func (s Switch) CameWithObject(bearer metav1.Object) bool {
	managers, ofSpec := s.Managers(bearer), Managers(bearer, "spec")
	setApart := func(entry metav1.ManagedFieldsEntry) bool {
		return toolOf(entry.Manager) != "" ||
			!slices.ContainsFunc(ofSpec, func(other metav1.ManagedFieldsEntry) bool { return other.Manager == entry.Manager })
	}
	return s.label != "" && bearer.GetLabels()[s.label] == disabled && !slices.ContainsFunc(managers, setApart)
}

// Label returns the value of a switch that is a label, or nil if the object has none.
func (s Switch) Label(bearer metav1.Object) *string {
	if value, ok := bearer.GetLabels()[s.label]; ok {
		return &value
	}
	return nil
}

// Hold returns the merge patch that turns the switch off, on condition that bearer is still the stored version.
func (s Switch) Hold(bearer metav1.Object) (map[string]any, error) {
	if s.label == "" {
		return s.patch(bearer, false)
	}
	return s.patch(bearer, disabled)
}

// Release returns the merge patch that turns it on again. Was is the label as it was before; self-heal can only have been true.
func (s Switch) Release(bearer metav1.Object, was *string) (map[string]any, error) {
	switch {
	case s.label == "":
		return s.patch(bearer, true)
	case was == nil:
		return s.patch(bearer, nil)
	}
	return s.patch(bearer, *was)
}

func (s Switch) patch(bearer metav1.Object, value any) (map[string]any, error) {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": bearer.GetResourceVersion()}}
	return patch, unstructured.SetNestedField(patch, value, s.path()...)
}
