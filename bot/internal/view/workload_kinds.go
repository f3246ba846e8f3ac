package view

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// drawStanding adds to a workload's card where its update stands, what to change in its place, or why nothing of it can be changed.
func drawStanding(s *sheet, workload actions.Workload) {
	if workload.Stage != "" {
		s.say(workload.Stage)
		if !workload.Paused {
			s.buttons(offerButtons(workload.Offers)...)
		}
	}
	if principal := workload.Principal; principal != nil {
		s.line(escape("The one to scale is its "+words.KindName(principal.Kind)+", ")+code(principal.Name)+".",
			reads("Show its "+words.KindName(principal.Kind), command.Show, *principal))
	}
	if workload.Unmanaged {
		s.aside("I know it by its pods alone, and am not set up to change a " + words.KindName(workload.Target.Kind) + ".")
	}
}

// workloadButtons are what can be done to a workload of that kind.
func workloadButtons(workload actions.Workload) []button {
	var row []button
	target := workload.Target
	can := func(capability actions.Capability) bool { return target.Kind.Can(capability) && !workload.Unmanaged }
	if can(actions.Scalable) {
		row = append(row, opens("Scale", target, actions.Scale{}))
	}
	if workload.Paused {
		row = append(row, does("Resume", target, actions.Pause{}))
	} else if can(actions.Restartable) {
		row = append(row, opens("Restart", target, actions.Restart{}))
	}
	if workload.Autoscaler != nil {
		row = append(row, opens("Edit bounds", *workload.Autoscaler, actions.Bounds{}))
	}
	if can(actions.HasRevisions) {
		return append(row,
			opens("Resize", target, actions.Resize{}), reads("Pods", command.Pods, target), reads("History", command.Revisions, target))
	}
	return append(row, reads("Pods", command.Pods, target))
}
