package view

import (
	"fmt"
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Problem draws why a request went no further, with the buttons that get further.
func (s Scene) Problem(p *problem.Problem) Message {
	const mostChoices = 10
	sheet, mark := s.sheet(), markBad
	sheet.terms = p.Terms
	switch {
	case len(p.Choices) > 0:
		mark = markAsk
	case p.Harmless:
		mark = ""
	}
	sheet.say(words.Join(" ", mark, p.Cause), p.Next)
	if len(p.Helpers) > 0 {
		sheet.note("Who can help: " + mentions(p.Helpers))
	}
	drawTimersToProlong(sheet, p.Timers, p.Terms.For)
	row := append(retypeButtons(sheet, p.Typed), offerButtons(p.Offers)...)
	if show := showButton(p.Changed); !slices.ContainsFunc(row, func(offer button) bool { return offer.label == show.label }) {
		row = append(row, show)
	}
	for _, each := range p.Buttons {
		row = append(row, button{label: each.Label, request: each.Request})
	}
	for _, choice := range p.Choices[:min(len(p.Choices), mostChoices)] {
		_, target := choice.Subject()
		row = append(row, button{label: s.choiceLabel(target), request: choice})
	}
	sheet.buttons(row...)
	if more := len(p.Choices) - mostChoices; more > 0 {
		sheet.aside(fmt.Sprintf("There are %d more. Name the namespace, as in shop/web.", more))
	}
	return sheet.message(p.Cause)
}

// retypeButtons leads back to a form, filled as it was submitted. A text that is too long for a button is shown instead.
func retypeButtons(s *sheet, typed actions.Change) []button {
	shown := presentationOf(typed.Action)
	if shown.typed == nil {
		return nil
	}
	again := []button{opens("Open the form again", typed.Target, shown.typed).styled(slack.StylePrimary)}
	if len(s.elements(again)) == 0 {
		s.say("This is what you typed:")
		s.verbatim(shown.typedText)
	}
	return again
}

// choiceLabel puts what tells choices apart first, as phones cut long labels.
func (s Scene) choiceLabel(target actions.Target) string {
	label := fmt.Sprintf("%s (%s)", words.Join("/", target.Namespace, target.Name), words.KindName(target.Kind))
	if target.Kind == "" {
		label = target.Namespace
	}
	if s.Several {
		return words.Join(": ", target.Cluster, label)
	}
	return label
}

// showButton leads to the object as it is now, whatever its UID has become.
func showButton(target actions.Target) button {
	const label = "Show it now"
	target.UID = ""
	switch {
	case target.Kind.Can(actions.HasBounds):
		return opens("Edit bounds", target, actions.Bounds{})
	case target.Kind.Can(actions.KeepsPods), target.Kind.Can(actions.RunsToEnd), target.Kind.Can(actions.HostsPods):
		return reads(label, command.Show, target)
	case target.Kind == actions.KindPod:
		return reads(label, command.Pod, target)
	}
	return button{}
}

// Say draws one short message.
func (s Scene) Say(text string) Message { return s.Problem(problem.News(text, "")) }
