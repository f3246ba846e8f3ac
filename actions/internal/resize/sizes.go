package resize

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

func validateSizes(values corev1.ResourceList) error {
	for _, field := range sizes.FieldsIn(values) {
		if field.In(values).Sign() <= 0 {
			return &actions.Refusal{
				Reason: actions.Invalid,
				Cause:  "The " + field.Label() + " must be above zero.",
				Next:   "Give an amount, or leave it out to keep the present one.",
			}
		}
	}
	for _, name := range sizes.Resources() {
		request, limit := sizes.Request(name).In(values), sizes.Limit(name).In(values)
		if request != nil && limit != nil && request.Cmp(*limit) > 0 {
			swapped := corev1.ResourceList{sizes.Request(name).Key(): *limit, sizes.Limit(name).Key(): *request}
			return &actions.Refusal{
				Reason:   actions.Invalid,
				Code:     actions.CodeRequestAboveLimit,
				Cause:    fmt.Sprintf("The %s, %s, is above the limit, %s.", sizes.Request(name).Label(), request, limit),
				Next:     "Raise the limit too.",
				Examples: []actions.Resize{actions.Resize{}.Asking(swapped)},
			}
		}
	}
	return nil
}

// sizesHad returns the container's sizes: those of its spec, unless the node has refused or put off a resize to them.
func sizesHad(pod *corev1.Pod, container string) corev1.ResourceList {
	had, applied := sizes.Desired(pod, container), sizes.Applied(pod, container)
	if podhealth.CurrentCondition(pod, corev1.PodResizePending) == nil {
		return had
	}
	for _, field := range sizes.FieldsIn(applied) {
		// A node refuses only a higher request. Another resource just waits behind it, and its spec still says what is meant.
		if sizes.Request(field.Resource).Rises(applied, sizes.Desired(pod, container)) {
			field.Set(had, field.In(applied))
		}
	}
	return had
}

// changesTo returns the values that have to be written to the pod: those wanted, and those that must follow them. A value that is not
// named goes by the size that the pod has, so a correction also withdraws the limit that followed a refused request.
func changesTo(r actions.Resize, pod *corev1.Pod) corev1.ResourceList {
	now, had, to := sizes.Desired(pod, r.Container), sizesHad(pod, r.Container), r.Wanted()
	guaranteed := pod.Status.QOSClass == corev1.PodQOSGuaranteed
	for _, name := range sizes.Resources() {
		request, limit := sizes.Request(name), sizes.Limit(name)
		switch newRequest, newLimit := request.In(to), limit.In(to); {
		case newRequest != nil && newLimit == nil:
			old := limit.In(had)
			limit.Set(to, old)
			if old != nil && (guaranteed || old.Cmp(*newRequest) < 0) {
				limit.Set(to, newRequest)
			}
		case newRequest == nil && newLimit != nil:
			// Kubernetes would fill in a missing request by itself.
			old := request.In(had)
			request.Set(to, old)
			if old == nil || guaranteed || old.Cmp(*newLimit) > 0 {
				request.Set(to, newLimit)
			}
		}
	}
	for _, field := range sizes.FieldsIn(to) {
		if field.Matches(to, now) {
			delete(to, field.Key())
		}
	}
	return to
}

// editsOf has a line for each field that changes in any pod.
func editsOf(r actions.Resize) []actions.Edit {
	var edits []actions.Edit
	for _, field := range sizes.Fields() {
		var from, to, back []string
		for _, part := range r.Each {
			if field.In(part.To) != nil {
				from, to = append(from, field.Show(part.From)), append(to, field.Show(part.To))
				back = append(back, field.Show(had(part)))
			}
		}
		if len(to) > 0 {
			edit := actions.Edit{Field: field.Title(), From: phrase.EitherOf(from), To: phrase.EitherOf(to)}
			if !slices.Equal(back, from) {
				edit.Back = phrase.EitherOf(back)
			}
			edits = append(edits, edit)
		}
	}
	return edits
}

// highest returns the highest request or limit of the resource that is written, or nil.
func highest(r actions.Resize, name corev1.ResourceName) *resource.Quantity {
	var lists []corev1.ResourceList
	for _, part := range r.Each {
		lists = append(lists, part.To)
	}
	return sizes.Highest(name, lists...)
}
