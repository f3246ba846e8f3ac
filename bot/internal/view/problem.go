package view

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// Problem is why a request went no further, as a person should hear it.
type Problem struct {
	Cause, Next string
	// Helpers are the users and groups who could do it instead.
	Helpers []string
	Offers  []actions.Offer
	// Changed is an object that is no longer as the person saw it.
	Changed actions.Target
	// NeedsReason is the request to make again, with a reason.
	NeedsReason *command.Stored
	// Choices are requests that the person may have meant.
	Choices []command.Stored
	// Harmless marks news that is no fault, such as a count that already holds.
	Harmless bool
}

func (p *Problem) Error() string { return p.Cause }

// Problem draws a problem.
func (s Scene) Problem(problem *Problem) chat.Message {
	const mostChoices = 10
	sheet, mark := s.sheet(), markBad
	switch {
	case len(problem.Choices) > 0:
		mark = markAsk
	case problem.Harmless:
		mark = ""
	}
	sheet.say(join(" ", mark, problem.Cause), problem.Next)
	if len(problem.Helpers) > 0 {
		sheet.note("Who can help: " + mentions(problem.Helpers))
	}
	row := offerButtons(problem.Offers)
	if show := showButton(problem.Changed); !slices.ContainsFunc(row, func(offer button) bool { return offer.label == show.label }) {
		row = append(row, show)
	}
	if problem.NeedsReason != nil {
		again := *problem.NeedsReason
		again.AskReason = true
		row = append(row, button{label: "Give a reason", request: again})
	}
	for _, choice := range problem.Choices[:min(len(problem.Choices), mostChoices)] {
		row = append(row, button{label: choiceLabel(choice.Change.Target), request: choice})
	}
	sheet.buttons(row...)
	if more := len(problem.Choices) - mostChoices; more > 0 {
		sheet.aside(fmt.Sprintf("There are %d more. Name the namespace, as in shop/web.", more))
	}
	return sheet.message(problem.Cause)
}

// choiceLabel puts what tells choices apart first, as phones cut long labels.
func choiceLabel(target actions.Target) string {
	return fmt.Sprintf("%s/%s (%s)", target.Namespace, target.Name, kindName(target.Kind))
}

// showButton leads to the object as it is now, whatever its UID has become.
func showButton(target actions.Target) button {
	const label = "Show it now"
	target.UID = ""
	switch target.Kind {
	case actions.KindAutoscaler:
		return opens("Edit bounds", target, actions.Bounds{})
	case actions.KindPod:
		return reads(label, command.Pod, target)
	case actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet:
		return reads(label, command.Show, target)
	}
	return button{}
}

// Say draws one short message.
func (s Scene) Say(text string) chat.Message {
	return s.Problem(&Problem{Cause: text, Harmless: true})
}
