package podspec

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Images returns the image of each container, init containers included, by the container's name.
func Images(template *corev1.PodTemplateSpec) map[string]string {
	images := map[string]string{}
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		images[container.Name] = container.Image
	}
	return images
}

// WithTagsOf returns a copy of the template in which each container has the tag or digest that it has in other. A container that other
// lacks, or takes from another repository, stays as it is.
func WithTagsOf(template, other *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template, images := template.DeepCopy(), Images(other)
	for _, containers := range [][]corev1.Container{template.Spec.Containers, template.Spec.InitContainers} {
		for i, container := range containers {
			if image, ok := images[container.Name]; ok && phrase.Repository(image) == phrase.Repository(container.Image) {
				containers[i].Image = image
			}
		}
	}
	return template
}

// TagEdits has an edit for each container whose image changes within its repository, with no more than the tags or digests. It names
// the container only where there are several.
func TagEdits(from, to *corev1.PodTemplateSpec) []phrase.Edit {
	const mostText = 24
	before, after := Images(from), Images(to)
	var edits []phrase.Edit
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == after[name] || phrase.Repository(before[name]) != phrase.Repository(after[name]) {
			continue
		}
		edit := phrase.Edit{Field: name + " image", From: before[name], To: after[name]}.Brief()
		edit.From, edit.To = phrase.Shorten(edit.From, mostText), phrase.Shorten(edit.To, mostText)
		if len(after) == 1 {
			edit.Field = "image"
		}
		edits = append(edits, edit)
	}
	return edits
}
