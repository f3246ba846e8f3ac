package owners

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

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

// SwitchKind says which of a tool's switches a hold uses. It is stored. The empty one is Flux's label on the object that it keeps. With
// an Application, it is self-heal, which stops no sync: such a hold is never set, but one that is stored can be released.
type SwitchKind string

// The switches that are not on the held object itself.
const (
	// DenyWindow is a sync window on the Application's project.
	DenyWindow SwitchKind = "window"
	// AutoSync is automated.enabled on the Application.
	AutoSync SwitchKind = "auto-sync"
	// Suspend is spec.suspend on the HelmRelease.
	Suspend SwitchKind = "suspend"
)

// Switch is the one field that holds a tool off. Its bearer is the object that has that field.
type Switch interface {
	// Position reads the switch. A hold that someone else has set too is theirs.
	Position(bearer Bearer) Position
	// Value is what a release has to restore, or nil if the field is absent.
	Value(bearer Bearer) *string
	// Held and Released give the field's value in each position. Nil removes it.
	Held(bearer Bearer) any
	Released(bearer Bearer, was *string) any
	Path() []string
}

// Bearer is an [unstructured.Unstructured] or a [Subject].
type Bearer interface {
	metav1.Object
	UnstructuredContent() map[string]any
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

// SwitchOf returns a switch of the owner that has the given name. Its tool must have a [Tool.Resource].
func SwitchOf(tool Tool, kind SwitchKind, owner types.NamespacedName) Switch {
	switch {
	case kind == DenyWindow:
		return denyWindow{app: owner}
	case kind == AutoSync:
		return autoSync
	case kind == Suspend:
		return suspend
	case tool == Application:
		return selfHeal
	}
	return labelOf(tool)
}

// Patch returns the merge patch that sets a switch to the value, on condition that bearer is still the stored version.
func Patch(control Switch, bearer metav1.Object, value any) (map[string]any, error) {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": bearer.GetResourceVersion()}}
	return patch, unstructured.SetNestedField(patch, value, control.Path()...)
}

// offBy says whose a switch is that has been found off.
func offBy(control Switch, bearer metav1.Object) Position {
	managers := Managers(bearer, control.Path()...)
	isOther := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != HoldManager }
	if len(managers) == 0 || slices.ContainsFunc(managers, isOther) {
		return OffByOthers
	}
	return OffByDeckhand
}

// label is the key of a label on the object that Flux keeps. Flux takes an annotation too, but a Deployment's annotations are copied to
// its ReplicaSet, from where kubectl's rollback would bring an old hold back.
type label string

const disabled = "disabled"

func labelOf(tool Tool) label {
	if tool == HelmRelease {
		return label(tool.Resource().Group + "/driftDetection")
	}
	return label(tool.Resource().Group + "/reconcile")
}

func (l label) Path() []string { return []string{"metadata", "labels", string(l)} }

func (l label) Position(bearer Bearer) Position {
	switch {
	case strings.EqualFold(bearer.GetLabels()[string(l)], disabled):
		return offBy(l, bearer)
	case strings.EqualFold(bearer.GetAnnotations()[string(l)], disabled):
		return OffByOthers
	}
	return On
}

func (l label) Value(bearer Bearer) *string {
	if value, ok := bearer.GetLabels()[string(l)]; ok {
		return &value
	}
	return nil
}

func (label) Held(Bearer) any { return disabled }

func (label) Released(_ Bearer, was *string) any {
	if was == nil {
		return nil
	}
	return *was
}

// CameWithObject reports whether the switch is a label that is off, and was written with the rest of the object by something that is no
// deploy tool. That is how a restore leaves it. A label that was added later, or that Git declares, has other managers.
func CameWithObject(control Switch, bearer metav1.Object) bool {
	key, isLabel := control.(label)
	managers, ofSpec := Managers(bearer, control.Path()...), Managers(bearer, "spec")
	setApart := func(entry metav1.ManagedFieldsEntry) bool {
		return toolOf(entry.Manager) != "" ||
			!slices.ContainsFunc(ofSpec, func(other metav1.ManagedFieldsEntry) bool { return other.Manager == entry.Manager })
	}
	return isLabel && bearer.GetLabels()[string(key)] == disabled && !slices.ContainsFunc(managers, setApart)
}

// flag is a boolean in the spec of the owner's own object.
type flag struct {
	path []string
	// held is the value that holds the owner off.
	held bool
	// absent is the position if the field is left out.
	absent Position
}

var (
	autoSync = flag{path: []string{"spec", "syncPolicy", "automated", "enabled"}}
	selfHeal = flag{path: []string{"spec", "syncPolicy", "automated", "selfHeal"}, absent: Unset}
	suspend  = flag{path: []string{"spec", "suspend"}, held: true}
)

func (f flag) Path() []string { return f.path }

func (f flag) Position(bearer Bearer) Position {
	// To write a field of "automated" where that is absent would switch automatic sync on.
	if parent, _, _ := unstructured.NestedFieldNoCopy(bearer.UnstructuredContent(), f.path[:len(f.path)-1]...); parent == nil {
		return OffByOthers
	}
	switch value, set, _ := unstructured.NestedBool(bearer.UnstructuredContent(), f.path...); {
	case !set:
		return f.absent
	case value == f.held:
		return offBy(f, bearer)
	}
	return On
}

func (f flag) Value(bearer Bearer) *string {
	if value, set, _ := unstructured.NestedBool(bearer.UnstructuredContent(), f.path...); set {
		return new(strconv.FormatBool(value))
	}
	return nil
}

func (f flag) Held(Bearer) any { return f.held }

func (f flag) Released(_ Bearer, was *string) any {
	if was == nil && f.absent == On {
		return nil
	}
	return !f.held
}
