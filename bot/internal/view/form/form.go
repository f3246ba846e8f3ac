// Package form draws modals, and reads what was typed into them. It is pure.
package form

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Data is what a form shows.
type Data struct {
	Request command.Write
	// Plan is of the change that [Probe] returned. It pins what the person is about to see.
	Plan actions.Plan
	// Containers are the target's, for a resize.
	Containers []actions.Container
	// Autoscaler is how the target stands, for its bounds.
	Autoscaler  actions.Autoscaler
	NeedsReason bool
	// Problem is what was wrong with the last submission.
	Problem *problem.Problem
	// Conflict is set if that was someone else's change.
	Conflict bool
	// Timers are the timed changes in force on the target.
	Timers []change.Owed
}

// draft is the request that a form starts from, or that its answers have made.
type draft struct {
	command.Write
	// reviewed is the digest of the manifest whose difference the form shows.
	reviewed string
}

// actionForm is an action's modal.
type actionForm interface {
	// probe returns the action whose plan tells the form what to show.
	probe(actions.Action) actions.Action
	// draw fills the sheet, and the draft with what a submission will start from.
	draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error)
	// read checks the syntax of the answers, and moves them into the draft.
	read(a *answers, draft *draft)
}

// Probe returns the change to plan before its form is drawn.
func Probe(asked actions.Change) actions.Change {
	asked.Action = formOf(asked.Action).probe(asked.Action)
	return asked
}

// Drawn is a drawn form.
type Drawn struct {
	Modal slack.ModalViewRequest
	// Message stands in for the modal where there is no trigger to open one with.
	Message view.Message
}

// Draw draws the form of the request's action.
func Draw(s view.Scene, data Data) (Drawn, error) {
	sheet := s.NewSheet()
	sheet.Terms = command.Terms{For: data.Request.For, Reason: data.Request.Reason, Replaces: data.Request.Replaces, When: data.Request.When}
	start := draft{Write: command.Write{Change: data.Plan.Change, Terms: sheet.Terms}}
	title, submit, err := formOf(data.Request.Change.Action).draw(sheet, data, &start)
	if err != nil {
		return Drawn{}, err
	}
	asksDuration := slices.ContainsFunc(sheet.Blocks, func(block slack.Block) bool { return block.ID() == fieldFor })
	if data.Request.For != 0 && !asksDuration {
		sheet.Say(view.MarkTimer + " It goes back after " + words.ExactSpan(data.Request.For) + ".")
	}
	if when := data.Request.When; !when.IsZero() {
		sheet.Say(view.MarkSchedule + " You asked for this " + when.String() + ". Its card gives the full date, and asks first.")
	}
	if data.NeedsReason {
		drawReasonInput(sheet, data.Request.Reason, false)
	}
	view.DrawTimers(sheet, data.Timers)
	sheet.Footer(data.Plan.Change.Target)
	carried := s.Ticket(start.Write)
	carried.Reviewed = start.reviewed
	modal, fits := asModal(sheet, title, submit, carried)
	if !fits {
		return Drawn{}, problem.New("This is too large for a Slack form.", "Type the change as a command, or use kubectl.")
	}

	standIn := s.NewSheet()
	if slices.ContainsFunc(sheet.Blocks, func(block slack.Block) bool { return block.BlockType() == slack.MBTInput }) {
		standIn.Line(view.Bold(title) + " " + view.Code(data.Plan.Change.Target.Name))
		standIn.Buttons(view.Button{Label: "Open the form", Request: data.Request, Style: slack.StylePrimary})
		standIn.Footer(data.Plan.Change.Target)
	} else {
		standIn.Blocks = slices.Clone(sheet.Blocks)
		standIn.Buttons(view.Button{Label: submit, Request: start.Write, Style: slack.StylePrimary})
	}
	return Drawn{Modal: modal, Message: standIn.Finish(title)}, nil
}

// Submitted reads a submitted modal. It does no I/O, so its faults can go in the ack. A write that comes back with Form set wants its
// form drawn again.
func Submitted(carried ticket.Ticket, fields []Field) (command.Request, []FieldError) {
	a, request := &answers{fields: fields}, carried.Request
	if write, ok := request.(command.Write); ok && !write.AskReason {
		filled := draft{Write: write, reviewed: carried.Reviewed}
		formOf(write.Change.Action).read(a, &filled)
		request = filled.Write
	}
	terms := a.terms(command.TermsOf(request))
	terms.AskReason = false
	return command.WithTerms(request, terms), a.faults
}

// WithTyped adds to the request of a form's button the duration and the reason that were typed before it was tapped.
func WithTyped(request command.Request, fields []Field) command.Request {
	return command.WithTerms(request, (&answers{fields: fields}).terms(command.TermsOf(request)))
}

// reviewForm shows a plan and asks for a yes. It serves every action that has no form of its own.
type reviewForm struct{}

func (reviewForm) probe(action actions.Action) actions.Action { return action }

func (reviewForm) draw(s *view.Sheet, data Data, _ *draft) (title, submit string, err error) {
	plan := data.Plan
	if plan.NoOp {
		return "", "", problem.NothingToWrite(plan)
	}
	s.Line(view.Headline(plan))
	view.DrawEdits(s, plan)
	view.DrawConsequences(s, plan)
	return plan.Verb + " " + words.KindName(plan.Change.Target.Kind) + "?", plan.Verb, nil
}

func (reviewForm) read(*answers, *draft) {}
