package report

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// drawStanding adds to a workload's card where its update stands, what to change in its place, or why nothing of it can be changed.
func drawStanding(s *view.Sheet, workload actions.Workload) {
	if workload.Stage != "" {
		s.Say(workload.Stage)
		if !workload.Paused {
			s.Buttons(view.OfferButtons(workload.Offers)...)
		}
	}
	if principal := workload.Principal; principal != nil {
		s.Line(view.Escape("The one to scale is its "+words.KindName(principal.Kind)+", ")+view.Code(principal.Name)+".",
			view.ReadButton("Show its "+words.KindName(principal.Kind), command.Show, *principal))
	}
	if workload.Unmanaged {
		s.Aside("I know it by its pods alone, and am not set up to change a " + words.KindName(workload.Target.Kind) + ".")
	}
}

// workloadButtons are what can be done to a workload of that kind.
func workloadButtons(workload actions.Workload) []view.Button {
	var row []view.Button
	target := workload.Target
	can := func(capability actions.Capability) bool { return target.Kind.Can(capability) && !workload.Unmanaged }
	if can(actions.Scalable) {
		row = append(row, view.FormButton("Scale", target, actions.Scale{}))
	}
	if workload.Paused {
		row = append(row, view.WriteButton("Resume", target, actions.Pause{}))
	} else if can(actions.Restartable) {
		row = append(row, view.FormButton("Restart", target, actions.Restart{}))
	}
	if workload.Autoscaler != nil {
		row = append(row, view.FormButton("Edit bounds", *workload.Autoscaler, actions.Bounds{}))
	}
	if can(actions.HasRevisions) {
		return append(row,
			view.FormButton("Resize", target, actions.Resize{}), view.ReadButton("Pods", command.Pods, target),
			view.ReadButton("History", command.Revisions, target))
	}
	return append(row, view.ReadButton("Pods", command.Pods, target))
}
