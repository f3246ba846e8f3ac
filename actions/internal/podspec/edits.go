package podspec

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

const (
	maxTemplateEdits = 12
	// maxEditText bounds, in characters, each part of such an edit.
	maxEditText = 200
)

// Edits says how two templates differ. Secrets turn up in environment variables, commands,
// probes and annotations, so it shows values only for images, resources, labels and the restart
// stamp. Of everything else it gives the name.
func Edits(from, to *corev1.PodTemplateSpec) []phrase.Edit {
	podFields := func(spec corev1.PodSpec) map[string]any {
		return fieldsOf(spec, "containers", "initContainers", "serviceAccount")
	}
	edits := slices.Concat(
		containerEdits(from.Spec.Containers, to.Spec.Containers),
		containerEdits(from.Spec.InitContainers, to.Spec.InitContainers),
		hiddenEdits("", podFields(from.Spec), podFields(to.Spec)),
		shownEdits("label ", from.Labels, to.Labels),
		hiddenEdits("annotation ", otherAnnotations(from), otherAnnotations(to)),
	)
	if len(edits) == 0 && RestartStamp(from) != RestartStamp(to) {
		edits = []phrase.Edit{{Field: "restart stamp", From: cmp.Or(RestartStamp(from), "none"), To: cmp.Or(RestartStamp(to), "none")}}
	}
	if more := len(edits) - (maxTemplateEdits - 1); more > 1 {
		edits = append(edits[:maxTemplateEdits-1], phrase.Edit{Field: fmt.Sprintf("%d more fields", more), From: phrase.Set, To: phrase.Changed})
	}
	for i, edit := range edits {
		edits[i] = phrase.Edit{
			Field: phrase.Shorten(edit.Field, maxEditText), From: phrase.Shorten(edit.From, maxEditText), To: phrase.Shorten(edit.To, maxEditText),
		}
	}
	return edits
}

func containerEdits(from, to []corev1.Container) []phrase.Edit {
	byName := func(containers []corev1.Container) map[string]corev1.Container {
		named := map[string]corev1.Container{}
		for _, container := range containers {
			named[container.Name] = container
		}
		return named
	}
	before, after := byName(from), byName(to)
	var edits []phrase.Edit
	for _, name := range changedKeys(before, after) {
		a, b := before[name], after[name]
		if a.Name == "" || b.Name == "" {
			edits = append(edits, phrase.Edit{Field: "container " + name, From: cmp.Or(a.Image, "none"), To: cmp.Or(b.Image, "none")})
			continue
		}
		edits = slices.Concat(edits,
			shownEdits(name+" ", shownValues(a), shownValues(b)),
			hiddenEdits(name+" env ", variablesOf(a), variablesOf(b)),
			hiddenEdits(name+" ", fieldsOf(a, "image", "resources", "env"), fieldsOf(b, "image", "resources", "env")),
		)
	}
	return edits
}

func shownValues(container corev1.Container) map[string]string {
	values := map[string]string{"image": container.Image}
	for name, quantity := range container.Resources.Requests {
		values[string(name)+" request"] = quantity.String()
	}
	for name, quantity := range container.Resources.Limits {
		values[string(name)+" limit"] = quantity.String()
	}
	return values
}

func variablesOf(container corev1.Container) map[string]corev1.EnvVar {
	variables := map[string]corev1.EnvVar{}
	for _, variable := range container.Env {
		variables[variable.Name] = variable
	}
	return variables
}

func otherAnnotations(template *corev1.PodTemplateSpec) map[string]string {
	annotations := maps.Clone(template.Annotations)
	delete(annotations, RestartAnnotation)
	return annotations
}

// fieldsOf returns the fields that are set in an API struct, by their names in a manifest.
func fieldsOf[T corev1.PodSpec | corev1.Container](object T, except ...string) map[string]any {
	fields := map[string]any{}
	for field, value := range reflect.ValueOf(object).Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !value.IsZero() && !slices.Contains(except, name) {
			fields[name] = value.Interface()
		}
	}
	return fields
}

func shownEdits(prefix string, from, to map[string]string) []phrase.Edit {
	var edits []phrase.Edit
	for _, key := range changedKeys(from, to) {
		edits = append(edits, phrase.Edit{Field: prefix + key, From: cmp.Or(from[key], "none"), To: cmp.Or(to[key], "none")})
	}
	return edits
}

func hiddenEdits[V any](prefix string, from, to map[string]V) []phrase.Edit {
	var edits []phrase.Edit
	for _, key := range changedKeys(from, to) {
		edit := phrase.Edit{Field: prefix + key, From: phrase.Set, To: phrase.Changed}
		if _, had := from[key]; !had {
			edit.From, edit.To = phrase.None, phrase.Set
		} else if _, has := to[key]; !has {
			edit.To = phrase.None
		}
		edits = append(edits, edit)
	}
	return edits
}

// changedKeys lists, in order, the keys that were added, removed or given another value.
func changedKeys[V any](from, to map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		before, had := from[key]
		after, has := to[key]
		return had && has && equality.Semantic.DeepEqual(before, after)
	})
}

// DescribeDifferences names the fields in which two templates differ.
func DescribeDifferences(from, to *corev1.PodTemplateSpec) string {
	var fields []string
	for _, edit := range Edits(from, to) {
		fields = append(fields, edit.Field)
	}
	return phrase.Shorten(strings.Join(fields, ", "), 2*phrase.MaxQuote)
}
