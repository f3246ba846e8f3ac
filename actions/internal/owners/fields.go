package owners

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Field is a part of an object that a write sets.
type Field struct {
	path []string
	rare bool
	// presumed is set if a field with no manager is not taken to be left out.
	presumed bool
}

// Usual is a field that manifests tend to declare. A tool that manages the object is suspected of setting it, unless it left it out.
func Usual(path ...string) Field { return Field{path: path} }

// Rare is a field that manifests tend to leave out. A tool counts as setting it only if it is among its managers.
func Rare(path ...string) Field { return Field{path: path, rare: true} }

// Presumed is [Usual] for a field that may have lost its manager, as a count does at 0.
func Presumed(path ...string) Field { return Field{path: path, presumed: true} }

// Managers returns the field's managers in an object: see the function [Managers].
func (f Field) Managers(object metav1.Object) []metav1.ManagedFieldsEntry {
	return Managers(object, f.path...)
}

// Claim is how sure it is that a tool sets a field.
type Claim int

// The claims, from the weakest.
const (
	None Claim = iota
	// Unmanaged is the claim on a count that has no manager, and is not the default of 1. Either the manifest leaves it out and someone
	// has scaled it, or it has been at 0 since it was last deployed.
	Unmanaged
	Possible
	Certain
)

// claimOf finds what a tool claims from its field managers. Marked says whether the object bears its label or annotation.
func claimOf(object Subject, fields []Field, tool Tool, marked bool) Claim {
	isTool := func(entry metav1.ManagedFieldsEntry) bool { return toolOf(entry.Manager) == tool }
	wrote := slices.ContainsFunc(object.GetManagedFields(), isTool)
	if !wrote && !marked {
		return None
	}
	claim := None
	for _, field := range fields {
		managers := field.Managers(object)
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, field.path...)
		// Nobody has taken the field from the tool, so it never had it. A count is the exception: a scale to 0 leaves no manager, and
		// neither does any scale after that.
		leftOut := wrote && len(managers) == 0 && value != int64(0) && !field.presumed
		switch {
		case slices.ContainsFunc(managers, isTool):
			return Certain
		case !field.rare && !leftOut:
			claim = Possible
		case leftOut && slices.Equal(field.path, []string{"spec", "replicas"}) && value != int64(1):
			claim = max(claim, Unmanaged)
		}
	}
	return claim
}

// coveredBy reports whether every field lies at or under one of the JSON pointers in a rule's list.
func coveredBy(fields []Field, pointers []string) bool {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	return !slices.ContainsFunc(fields, func(field Field) bool {
		var own strings.Builder
		for _, key := range field.path {
			own.WriteString("/" + escape.Replace(key))
		}
		return !slices.ContainsFunc(pointers, func(pointer string) bool { return strings.HasPrefix(own.String()+"/", pointer+"/") })
	})
}
