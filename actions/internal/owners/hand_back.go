package owners

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// WithoutChanges returns the field managers less Deckhand's changes.
func WithoutChanges(all []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(all), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == ChangeManager })
}

// WithTemplateHandedOver returns the object's field managers, with what Deckhand manages of its pod template moved to the tool that
// applies it on the server, if one does.
//
// Such a tool removes only fields that it manages. Whatever a rollback restored and the next release lacks would stay for ever, and can
// make that release invalid, as a probe with two handlers is.
func WithTemplateHandedOver(object metav1.Object) ([]metav1.ManagedFieldsEntry, error) {
	all := slices.Clone(object.GetManagedFields())
	heir := slices.IndexFunc(all, appliesOnServer)
	own := slices.IndexFunc(all, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == ChangeManager && entry.Subresource == ""
	})
	if heir < 0 || own < 0 {
		return all, nil
	}
	held, err := fieldsOf(all[own])
	if err != nil {
		return nil, err
	}
	declared, err := fieldsOf(all[heir])
	if err != nil {
		return nil, err
	}
	moved := fieldpath.NewSet()
	for path := range held.All() {
		if passesToHeir(path, held) {
			moved.Insert(path)
		}
	}
	if moved.Empty() {
		return all, nil
	}
	if err := setFields(&all[heir], declared.Union(moved)); err != nil {
		return nil, err
	}
	return all, setFields(&all[own], held.Difference(moved))
}

// appliesOnServer reports whether the entry is a deploy tool's server-side apply.
func appliesOnServer(entry metav1.ManagedFieldsEntry) bool {
	isTool := toolOf(entry.Manager) != "" || entry.Manager == kubectlManager
	return isTool && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// passesToHeir picks from the fields that Deckhand manages. Two parts of a template stay: the restart stamp, whose removal would roll the
// pods again, and the image of a container that was there before, which every manifest declares and whose manager says who last set it.
func passesToHeir(path fieldpath.Path, held *fieldpath.Set) bool {
	template := fieldpath.MakePathOrDie("spec", "template")
	if len(path) <= len(template) || !path[:len(template)].Equals(template) {
		return false
	}
	switch last := path[len(path)-1].FieldName; {
	case last == nil:
		return true
	case *last == "image":
		return held.Has(path[:len(path)-1])
	default:
		return *last != "annotations" && *last != podspec.RestartAnnotation
	}
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	set := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return set, nil
	}
	return set, set.FromJSON(entry.FieldsV1.GetRawReader())
}

func setFields(entry *metav1.ManagedFieldsEntry, set *fieldpath.Set) error {
	encoded, err := set.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return err
}
