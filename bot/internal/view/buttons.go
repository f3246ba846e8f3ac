package view

import (
	"fmt"
	"strconv"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// RightLogs is the right to read logs, which a policy grants apart from the rest of a workload.
const RightLogs actions.Right = "logs"

func reads(label string, verb command.Verb, target actions.Target) button {
	return button{label: label, request: command.StoredAbout(verb, target)}
}

// does goes straight to the pipeline.
func does(label string, target actions.Target, action actions.Action) button {
	return button{label: label, request: command.Stored{Change: actions.Change{Target: target, Action: action}}}
}

// opens shows the action's modal.
func opens(label string, target actions.Target, action actions.Action) button {
	opener := does(label, target, action)
	opener.request.Form = true
	return opener
}

func (s Scene) logsButton(label string, target actions.Target, previous bool) button {
	if !s.Can(RightLogs, target.Namespace) {
		return button{}
	}
	logs := reads(label, command.Logs, target)
	logs.request.Previous = previous
	return logs
}

func offerButtons(offers []actions.Offer) []button {
	var row []button
	for _, offer := range offers {
		each := does(offer.Label, offer.Change.Target, offer.Change.Action)
		each.request.Form = offeredAsForm(offer.Change.Action)
		row = append(row, each)
	}
	return row
}

// offeredAsForm reports whether an offer is a start to be looked over, not a whole change.
func offeredAsForm(action actions.Action) bool {
	switch action := action.(type) {
	case actions.Resize:
		return action.CPU == actions.Size{} && action.Memory == actions.Size{} && len(action.Each) == 0
	case actions.Bounds, actions.Evict, actions.DeletePod, actions.Restart:
		return true
	}
	return false
}

func scales(kind actions.Kind) bool {
	return kind == actions.KindDeployment || kind == actions.KindStatefulSet
}

// steppers returns −, the count, + and Set…. Each step carries the count that was shown and its
// absolute target. From is the private view that holds them, if they are not on a card.
func steppers(target actions.Target, replicas int32, from *command.Stored) []button {
	step := func(label, spoken string, to int32) button {
		if to < 0 || to > actions.MaxReplicas {
			return button{}
		}
		each := does(label, target, actions.Scale{From: &replicas, To: to})
		each.spoken, each.request.Step, each.request.From = spoken, true, from
		return each
	}
	current := reads(strconv.Itoa(int(replicas)), command.Show, target)
	current.spoken = "Show " + shorten(target.Name, maxLabel-len("Show "))
	return []button{step("−", "Scale down", replicas-1), current, step("+", "Scale up", replicas+1), opens("Set…", target, actions.Scale{})}
}

// Step is a stepper's write, which a private view shows before its cache does.
type Step struct {
	Target actions.Target
	To     int32
	// Done is false while the write is in flight.
	Done bool
}

// stepperRow draws a workload's steppers, or their inert stand-in.
func (s *sheet) stepperRow(target actions.Target, replicas int32, from command.Stored, step Step) {
	switch {
	case step.Target.UID == target.UID && !step.Done:
		s.aside(scalingTo(step.To))
	case scales(target.Kind) && s.allowed(actions.Change{Target: target, Action: actions.Scale{}}):
		from.Redraw = false
		s.buttons(steppers(target, replicas, &from)...)
	}
}

func (step Step) count(target actions.Target, known int32) int32 {
	if step.Done && step.Target.UID == target.UID {
		return step.To
	}
	return known
}

func scalingTo(replicas int32) string { return fmt.Sprintf("Scaling to %d…", replicas) }
