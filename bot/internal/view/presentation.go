package view

import "github.com/deckhand-bot/deckhand/actions"

// Presentation is all that the front end knows of an action beyond its plan and its form.
type Presentation struct {
	// OfferedAsForm is set if an offer of it is a start to be looked over, not a whole change.
	OfferedAsForm bool
	// RollsPods puts the revisions on its card.
	RollsPods bool
	// OffersUndo is set if its way back is among its offers, under a name of its own.
	OffersUndo bool
	// NamesItsVerb labels the way past a warning with the plan's verb, in place of "Apply".
	NamesItsVerb bool
	// Count is the number of replicas that it sets, if it has steppers.
	Count *int32
	// AlsoTakes is a right that its steps take, beside its own.
	AlsoTakes actions.Right
	// typed is the action that opens its form with these values, and typedText the long text among them.
	typed     actions.Action
	typedText string
	// Job names the Job that it starts.
	Job string
	// UndoLabel names its way back, where that does not undo all of it.
	UndoLabel string
	// WhenOff stands in for an offer of it that is switched off.
	WhenOff string
}

// PresentationOf tells actions apart by type. One that has no row is drawn from its plan alone.
func PresentationOf(action actions.Action) Presentation {
	switch action := action.(type) {
	case actions.Scale:
		return Presentation{Count: &action.To, NamesItsVerb: true, typed: action}
	case actions.Bounds:
		return Presentation{OfferedAsForm: true, typed: action}
	case actions.EditAutoscaler:
		return Presentation{typed: actions.EditAutoscaler{YAML: action.YAML}, typedText: action.YAML}
	case actions.Resize:
		blank := action.CPU == actions.Size{} && action.Memory == actions.Size{} && len(action.Each) == 0
		return Presentation{OfferedAsForm: blank, typed: action}
	case actions.MakePermanent:
		const whenOff = "Make permanent is switched off. It needs the chart value allowImageRollback or allowTemplateChanges."
		return Presentation{RollsPods: true, WhenOff: whenOff}
	case actions.Evict, actions.DeletePod:
		return Presentation{OfferedAsForm: true}
	case actions.Delete, actions.ClearJob:
		return Presentation{NamesItsVerb: true}
	case actions.Restart:
		return Presentation{OfferedAsForm: true, RollsPods: true}
	case actions.Pause:
		return Presentation{RollsPods: true, OffersUndo: true}
	case actions.Run:
		return Presentation{Job: action.Job}
	case actions.Suspend:
		return Presentation{OffersUndo: action.Suspended}
	case actions.Drain:
		if action.Now {
			return Presentation{UndoLabel: "Uncordon", AlsoTakes: actions.RightDeleteNow}
		}
		return Presentation{UndoLabel: "Uncordon"}
	case actions.Observe, actions.Rollback, actions.Promote, actions.Abort, actions.Retry:
		return Presentation{RollsPods: true}
	}
	return Presentation{}
}
