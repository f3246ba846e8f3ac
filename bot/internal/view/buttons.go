package view

import (
	"fmt"
	"strconv"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

func (b button) styled(style slack.Style) button {
	b.style = style
	return b
}

func reads(label string, verb command.Verb, target actions.Target) button {
	return button{label: label, request: command.About(verb, target)}
}

// does goes straight to the pipeline.
func does(label string, target actions.Target, action actions.Action) button {
	return button{label: label, request: command.Write{Change: actions.Change{Target: target, Action: action}}}
}

// opens shows the action's modal.
func opens(label string, target actions.Target, action actions.Action) button {
	return button{label: label, request: command.Write{Change: actions.Change{Target: target, Action: action}, Form: true}}
}

// click returns the request of a button about a record. Its target has only the cluster, where a listing could not tell.
func click(verb command.Verb, record change.Record) command.Click {
	return command.Click{Verb: verb, Record: record.ID, Target: actions.Target{Cluster: record.Target().Cluster}}
}

func onRecord(label string, verb command.Verb, record change.Record) button {
	return button{label: label, request: click(verb, record)}
}

func (s Scene) logsButton(target actions.Target, previous bool) button {
	if !s.Can(rights.Logs, target) {
		return button{}
	}
	return button{label: "Logs", request: command.Read{Verb: command.Logs, Target: target, Previous: previous}}
}

func offerButtons(offers []actions.Offer) []button {
	var row []button
	for _, offer := range offers {
		write := command.Write{Change: offer.Change, Form: presentationOf(offer.Change.Action).offeredAsForm}
		if offer.For > 0 {
			write.For, write.Form = offer.For, false // Its label has said all that a form would ask.
		}
		row = append(row, button{label: offer.Label, request: write})
	}
	return row
}

func scales(kind actions.Kind) bool { return kind.Can(actions.Scalable) }

// steppers returns −, the count, + and Set…. Each tap carries the count that was shown and its absolute target. From is the private
// view that has them, if they are not on a card.
func steppers(target actions.Target, replicas int32, from *command.Read) []button {
	tap := func(label, spoken string, to int32) button {
		if to < 0 || to > actions.MaxReplicas {
			return button{}
		}
		scale := actions.Change{Target: target, Action: actions.Scale{From: &replicas, To: to}}
		return button{label: label, spoken: spoken, request: command.Write{Change: scale, Stepper: true, From: from}}
	}
	current := reads(strconv.Itoa(int(replicas)), command.Show, target)
	current.spoken = "Show " + words.Shorten(target.Name, maxLabel-len("Show "))
	return []button{tap("−", "Scale down", replicas-1), current, tap("+", "Scale up", replicas+1), opens("Set…", target, actions.Scale{})}
}

// Stepping is a stepper's write, which a private view shows before its cache does.
type Stepping struct {
	Change actions.Change
	// Done is false while the write is in flight.
	Done bool
}

// to returns the count that the write gives the target, or nil if it is about something else.
func (s Stepping) to(target actions.Target) *int32 {
	if s.Change.Target.UID != target.UID || s.Change.Target.Cluster != target.Cluster {
		return nil
	}
	return presentationOf(s.Change.Action).count
}

func (s Stepping) count(target actions.Target, known int32) int32 {
	if to := s.to(target); to != nil && s.Done {
		return *to
	}
	return known
}

// drawStepperRow draws a workload's steppers, or their inert stand-in.
func drawStepperRow(s *sheet, target actions.Target, replicas int32, from command.Read, step Stepping) {
	switch to := step.to(target); {
	case to != nil && !step.Done:
		s.aside(scalingTo(*to))
	case scales(target.Kind) && s.allowed(actions.Change{Target: target, Action: actions.Scale{}}):
		from.Redraw = false
		s.buttons(steppers(target, replicas, &from)...)
	}
}

func scalingTo(replicas int32) string { return fmt.Sprintf("Scaling to %d…", replicas) }
