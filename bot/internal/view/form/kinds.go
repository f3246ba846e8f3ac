package form

import "github.com/deckhand-bot/deckhand/actions"

// formOf returns an action's form. One that has none of its own is reviewed.
func formOf(action actions.Action) actionForm {
	switch action.(type) {
	case actions.Scale:
		return scaleForm{}
	case actions.Bounds:
		return boundsForm{}
	case actions.EditAutoscaler:
		return manifestForm{}
	case actions.Resize:
		return resizeForm{}
	case actions.DeletePod:
		return deletePodForm{}
	case actions.Delete:
		return deleteForm{}
	}
	return reviewForm{}
}

// Details names what a form shows beside its plan, and so what has to be read for it.
type Details int

// The details of forms.
const (
	NoDetails Details = iota
	// ContainerSizes are [Data.Containers].
	ContainerSizes
	// AutoscalerLoad is [Data.Autoscaler].
	AutoscalerLoad
)

// DetailsOf returns what the action's form shows beside its plan.
func DetailsOf(action actions.Action) Details {
	switch action.(type) {
	case actions.Bounds:
		return AutoscalerLoad
	case actions.Resize:
		return ContainerSizes
	}
	return NoDetails
}

// OnlyReviews reports whether the action's form has nothing to fill in, so that a confirmation can stand in for it.
func OnlyReviews(action actions.Action) bool { return formOf(action) == reviewForm{} }
