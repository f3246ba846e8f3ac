package view

import "github.com/deckhand-bot/deckhand/actions"

// Details names what a form shows beside its plan, and so what has to be read for it.
type Details int

// The details of forms.
const (
	NoDetails Details = iota
	// ContainerSizes are [FormData.Containers].
	ContainerSizes
	// AutoscalerLoad is [FormData.Autoscaler].
	AutoscalerLoad
)

// DetailsOf returns what the action's form shows beside its plan.
func DetailsOf(action actions.Action) Details { return presentationOf(action).details }

// OnlyReviews reports whether the action's form has nothing to fill in, so that a confirmation can stand in for it.
func OnlyReviews(action actions.Action) bool { return presentationOf(action).form == reviewForm{} }

// presentation is all that the front end knows of an action beyond its plan.
type presentation struct {
	form    form
	details Details
	// offeredAsForm is set if an offer of it is a start to be looked over, not a whole change.
	offeredAsForm bool
	// rollsPods puts the revisions on its card.
	rollsPods bool
	// offersUndo is set if its way back is among its offers, under a name of its own.
	offersUndo bool
	// namesItsVerb labels the way past a warning with the plan's verb, in place of "Apply".
	namesItsVerb bool
	// count is the number of replicas that it sets, if it has steppers.
	count *int32
	// succession says whose pod it removes. That is what to diagnose, since the pod is no longer there to ask.
	succession *actions.Succession
	// typed is the action that opens its form with these values, and typedText the long text among them.
	typed     actions.Action
	typedText string
	// job names the Job that it starts.
	job string
	// undoLabel names its way back, where that does not undo all of it.
	undoLabel string
	// whenOff stands in for an offer of it that is switched off.
	whenOff string
}

// presentationOf is the one table that tells actions apart by type. One that has no row is reviewed and drawn from its plan alone.
func presentationOf(action actions.Action) presentation {
	switch action := action.(type) {
	case actions.Scale:
		return presentation{form: scaleForm{}, count: &action.To, namesItsVerb: true, typed: action}
	case actions.Bounds:
		return presentation{form: boundsForm{}, details: AutoscalerLoad, offeredAsForm: true, typed: action}
	case actions.EditAutoscaler:
		return presentation{form: manifestForm{}, typed: actions.EditAutoscaler{YAML: action.YAML}, typedText: action.YAML}
	case actions.Resize:
		blank := action.CPU == actions.Size{} && action.Memory == actions.Size{} && len(action.Each) == 0
		return presentation{form: resizeForm{}, details: ContainerSizes, offeredAsForm: blank, typed: action}
	case actions.MakePermanent:
		const whenOff = "Make permanent is switched off. It needs the chart value allowImageRollback or allowTemplateChanges."
		return presentation{form: reviewForm{}, rollsPods: true, whenOff: whenOff}
	case actions.Evict:
		return presentation{form: reviewForm{}, offeredAsForm: true, succession: action.Next}
	case actions.DeletePod:
		return presentation{form: deletePodForm{}, offeredAsForm: true, succession: action.Next}
	case actions.Delete:
		return presentation{form: deleteForm{}, namesItsVerb: true}
	case actions.Restart:
		return presentation{form: reviewForm{}, offeredAsForm: true, rollsPods: true}
	case actions.Pause:
		return presentation{form: reviewForm{}, rollsPods: true, offersUndo: true}
	case actions.Run:
		return presentation{form: reviewForm{}, job: action.Job}
	case actions.Suspend:
		return presentation{form: reviewForm{}, offersUndo: action.Suspended}
	case actions.Drain:
		return presentation{form: reviewForm{}, undoLabel: "Uncordon"}
	case actions.Observe, actions.Rollback, actions.Promote, actions.Abort, actions.Retry:
		return presentation{form: reviewForm{}, rollsPods: true}
	}
	return presentation{form: reviewForm{}}
}
