package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Problem draws why a request went no further, with the buttons that get further.
func (s Scene) Problem(p *problem.Problem) Message {
	const mostChoices = 10
	sheet, mark := s.NewSheet(), MarkBad
	sheet.Terms = p.Terms
	switch {
	case len(p.Choices) > 0:
		mark = MarkAsk
	case p.Harmless:
		mark = ""
	}
	sheet.Say(words.Join(" ", mark, p.Cause), p.Next)
	if len(p.Helpers) > 0 {
		sheet.Note("Who can help: " + Mentions(p.Helpers))
	}
	drawTimersToProlong(sheet, p.Timers, cmp.Or(p.Terms.For, p.Lasts))
	row := append(retypeButtons(sheet, p.Typed), OfferButtons(p.Offers)...)
	if show := ShowButton(p.Changed); !slices.ContainsFunc(row, func(offer Button) bool { return offer.Label == show.Label }) {
		row = append(row, show)
	}
	for _, each := range p.Buttons {
		row = append(row, Button{Label: each.Label, Request: each.Request})
	}
	for _, choice := range p.Choices[:min(len(p.Choices), mostChoices)] {
		_, target := choice.Subject()
		row = append(row, Button{Label: s.ChoiceLabel(target), Request: choice})
	}
	sheet.Buttons(row...)
	if more := len(p.Choices) - mostChoices; more > 0 {
		sheet.Aside(fmt.Sprintf("There are %d more. Name the namespace, as in shop/web.", more))
	}
	return sheet.Finish(p.Cause)
}

// retypeButtons leads back to a form, filled as it was submitted. A text that is too long for a button is shown instead.
func retypeButtons(s *Sheet, typed actions.Change) []Button {
	shown := PresentationOf(typed.Action)
	if shown.typed == nil {
		return nil
	}
	again := []Button{FormButton("Open the form again", typed.Target, shown.typed).Styled(slack.StylePrimary)}
	if len(s.Elements(again)) == 0 {
		s.Say("This is what you typed:")
		s.Verbatim(shown.typedText)
	}
	return again
}

// ChoiceLabel puts what tells choices apart first, as phones cut long labels.
func (s Scene) ChoiceLabel(target actions.Target) string {
	label := fmt.Sprintf("%s (%s)", words.Join("/", target.Namespace, target.Name), words.KindName(target.Kind))
	if target.Kind == "" {
		label = target.Namespace
	}
	if s.Several {
		return words.Join(": ", target.Cluster, label)
	}
	return label
}

// ShowButton leads to the object as it is now, whatever its UID has become.
func ShowButton(target actions.Target) Button {
	const label = "Show it now"
	target.UID = ""
	switch {
	case target.Kind.Can(actions.HasBounds):
		return FormButton("Edit bounds", target, actions.Bounds{})
	case target.Kind.Can(actions.KeepsPods), target.Kind.Can(actions.RunsToEnd), target.Kind.Can(actions.HostsPods):
		return ReadButton(label, command.Show, target)
	case target.Kind == actions.KindPod:
		return ReadButton(label, command.Pod, target)
	case target.Kind.Can(actions.HoldsData):
		return ReadButton(label, command.Why, target)
	}
	return Button{}
}

// ShortMessage draws one short message.
func (s Scene) ShortMessage(text string) Message { return s.Problem(problem.News(text, "")) }

// GroupChoice labels a button that chooses one workload of a group, or the namespace of them all.
func (s Scene) GroupChoice(target actions.Target) string {
	switch {
	case target.Name != "":
		return s.ChoiceLabel(target)
	case s.Several:
		return target.Cluster + ": " + target.Namespace
	}
	return target.Namespace
}

// Unavailable says which namespaces or clusters the bot knows nothing of.
func Unavailable(namespaces []string) string {
	places := strings.ReplaceAll(strings.Join(namespaces, ", "), "*", "the cluster")
	return "I cannot list " + places + ": the API server is away, or my Role is missing there."
}

// Alarm is a fault in the bot's own set-up, for the audit channel.
func (s Scene) Alarm(what, detail string) Message {
	sheet := s.NewSheet()
	sheet.Line(MarkAlarm + " " + Bold(what))
	sheet.Say(detail)
	sheet.Note(s.Where())
	return sheet.Finish(what)
}
