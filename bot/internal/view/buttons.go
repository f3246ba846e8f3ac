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

// Styled returns the button in one of Slack's styles.
func (b Button) Styled(style slack.Style) Button {
	b.Style = style
	return b
}

// ReadButton asks to be shown something.
func ReadButton(label string, verb command.Verb, target actions.Target) Button {
	return Button{Label: label, Request: command.About(verb, target)}
}

// WriteButton goes straight to the pipeline.
func WriteButton(label string, target actions.Target, action actions.Action) Button {
	return Button{Label: label, Request: command.Write{Change: actions.Change{Target: target, Action: action}}}
}

// FormButton shows the action's modal.
func FormButton(label string, target actions.Target, action actions.Action) Button {
	return Button{Label: label, Request: command.Write{Change: actions.Change{Target: target, Action: action}, Form: true}}
}

// ClickOn returns the request of a button about a record. Its target has only the cluster, where a listing could not tell.
func ClickOn(verb command.Verb, record change.Record) command.Click {
	return command.Click{Verb: verb, Record: record.ID, Target: actions.Target{Cluster: record.Target().Cluster}}
}

// RecordButton is a button about a record.
func RecordButton(label string, verb command.Verb, record change.Record) Button {
	return Button{Label: label, Request: ClickOn(verb, record)}
}

// LogsButton is empty unless the reader may see the target's logs.
func (s Scene) LogsButton(target actions.Target, previous bool) Button {
	if !s.Can(rights.Logs, target) {
		return Button{}
	}
	return Button{Label: "Logs", Request: command.Read{Verb: command.Logs, Target: target, Previous: previous}}
}

// OfferButtons has a button for each offer.
func OfferButtons(offers []actions.Offer) []Button {
	var row []Button
	for _, offer := range offers {
		write := command.Write{Change: offer.Change, Form: PresentationOf(offer.Change.Action).OfferedAsForm}
		if offer.For > 0 {
			write.For, write.Form = offer.For, false // Its label has said all that a form would ask.
		}
		row = append(row, Button{Label: offer.Label, Request: write})
	}
	return row
}

// Scales reports whether a kind has a count that can be set.
func Scales(kind actions.Kind) bool { return kind.Can(actions.Scalable) }

// Steppers returns −, the count, + and Set…. Each tap carries the count that was shown and its absolute target. From is the private
// view that has them, if they are not on a card.
func Steppers(target actions.Target, replicas int32, from *command.Read) []Button {
	tap := func(label, spoken string, to int32) Button {
		if to < 0 || to > actions.MaxReplicas {
			return Button{}
		}
		scale := actions.Change{Target: target, Action: actions.Scale{From: &replicas, To: to}}
		return Button{Label: label, Spoken: spoken, Request: command.Write{Change: scale, Stepper: true, From: from}}
	}
	current := ReadButton(strconv.Itoa(int(replicas)), command.Show, target)
	current.Spoken = "Show " + words.Shorten(target.Name, MaxLabel-len("Show "))
	return []Button{tap("−", "Scale down", replicas-1), current, tap("+", "Scale up", replicas+1), FormButton("Set…", target, actions.Scale{})}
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
	return PresentationOf(s.Change.Action).Count
}

// Count returns the target's count once the write is done, and otherwise the known one.
func (s Stepping) Count(target actions.Target, known int32) int32 {
	if to := s.to(target); to != nil && s.Done {
		return *to
	}
	return known
}

// DrawStepperRow draws a workload's steppers, or their inert stand-in.
func DrawStepperRow(s *Sheet, target actions.Target, replicas int32, from command.Read, stepping Stepping) {
	switch to := stepping.to(target); {
	case to != nil && !stepping.Done:
		s.Aside(ScalingTo(*to))
	case Scales(target.Kind) && s.Allowed(actions.Change{Target: target, Action: actions.Scale{}}):
		from.Redraw = false
		s.Buttons(Steppers(target, replicas, &from)...)
	}
}

// ScalingTo stands in for steppers while their write is under way.
func ScalingTo(replicas int32) string { return fmt.Sprintf("Scaling to %d…", replicas) }

// ShowRowButton is the button beside a row, which leads to its card.
func ShowRowButton(target actions.Target) Button {
	show := Button{Label: "Show", Request: command.About(command.Show, target).At(target)}
	show.Spoken = words.Shorten("Show "+target.Name, MaxLabel)
	return show
}
