package podspec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
			if image, ok := images[container.Name]; ok && repository(image) == repository(container.Image) {
				containers[i].Image = image
			}
		}
	}
	return template
}

// repository returns an image's name less its tag and digest. A colon before the last slash belongs to the registry's port.
func repository(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}

// TagEdits has an edit for each container whose image changes within its repository, with no more than the tags or digests. It names
// the container only where there are several.
func TagEdits(from, to *corev1.PodTemplateSpec) []phrase.Edit {
	const mostText = 24
	before, after := Images(from), Images(to)
	var edits []phrase.Edit
	for _, name := range slices.Sorted(maps.Keys(after)) {
		kept := repository(after[name])
		if before[name] == after[name] || repository(before[name]) != kept {
			continue
		}
		tag := func(image string) string {
			return phrase.Shorten(cmp.Or(strings.TrimLeft(image[len(kept):], ":@"), "latest"), mostText)
		}
		edit := phrase.Edit{Field: "image", From: tag(before[name]), To: tag(after[name])}
		if len(after) > 1 {
			edit.Field = name + " image"
		}
		edits = append(edits, edit)
	}
	return edits
}
