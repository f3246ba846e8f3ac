package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

// FormData is what a form shows.
type FormData struct {
	Request command.Stored
	// Plan is of the change that [Probe] returned. It pins what the person is about to see.
	Plan actions.Plan
	// Containers are the target's, for a resize.
	Containers []actions.Container
	// Autoscaler is how the target stands, for its bounds.
	Autoscaler  actions.Autoscaler
	NeedsReason bool
	// Problem is what was wrong with the last submission.
	Problem *Problem
}

// form is an action's modal.
type form interface {
	// probe returns the action whose plan tells the form what to show.
	probe(actions.Action) actions.Action
	// draw fills the sheet, and the ticket with what a submission will start from.
	draw(s *sheet, data FormData, ticket *Ticket) (title, submit string, err error)
	// read checks the syntax of the answers, and moves them into the ticket's request.
	read(a *answers, ticket *Ticket)
}

func formFor(action actions.Action) form {
	switch action.(type) {
	case actions.Scale:
		return scaleForm{}
	case actions.Bounds:
		return boundsForm{}
	case actions.EditAutoscaler:
		return manifestForm{}
	case actions.Resize:
		return resizeForm{}
	case actions.DeletePod:
		return deletePodForm{}
	case actions.Delete:
		return deleteForm{}
	}
	return reviewForm{}
}

// Probe returns the change to plan before its form is drawn.
func Probe(change actions.Change) actions.Change {
	change.Action = formFor(change.Action).probe(change.Action)
	return change
}

// Form is a drawn form.
type Form struct {
	Modal slack.ModalViewRequest
	// Message stands in for the modal where there is no trigger to open one with.
	Message chat.Message
}

// Form draws the form of the request's action.
func (s Scene) Form(data FormData) (Form, error) {
	sheet := s.sheet()
	ticket := Ticket{Request: command.Stored{Change: data.Plan.Change, For: data.Request.For, Reason: data.Request.Reason}}
	title, submit, err := formFor(data.Request.Change.Action).draw(sheet, data, &ticket)
	if err != nil {
		return Form{}, err
	}
	if data.NeedsReason {
		sheet.reasonInput(data.Request.Reason, false)
	}
	sheet.footer(data.Plan.Change.Target)
	modal, fits := sheet.modal(title, submit, ticket)
	if !fits {
		return Form{}, &Problem{Cause: "This is too large for a Slack form.", Next: "Type the change as a command, or use kubectl."}
	}

	standIn := s.sheet()
	if slices.ContainsFunc(sheet.blocks, func(block slack.Block) bool { return block.BlockType() == slack.MBTInput }) {
		standIn.line(bold(title) + " " + code(data.Plan.Change.Target.Name))
		standIn.buttons(button{label: "Open the form", request: data.Request, style: slack.StylePrimary})
		standIn.footer(data.Plan.Change.Target)
	} else {
		standIn.blocks = slices.Clone(sheet.blocks)
		standIn.buttons(button{label: submit, request: ticket.Request, style: slack.StylePrimary})
	}
	return Form{Modal: modal, Message: standIn.message(title)}, nil
}

// Submitted reads a submitted modal. It does no I/O, so its faults can go in the ack. A request
// that comes back with Form set wants its form drawn again.
func Submitted(ticket Ticket, event chat.Event) (command.Stored, []chat.FieldError) {
	a, request := &answers{event: event}, &ticket.Request
	if !request.AskReason {
		formFor(request.Change.Action).read(a, &ticket)
	}
	if a.has(fieldFor) {
		request.For = 0
		if text := a.text(fieldFor); text != "" {
			var err error
			request.For, err = command.Duration(text)
			a.check(fieldFor, err)
		}
	}
	if text := a.text(fieldReason); text != "" {
		var err error
		request.Reason, err = command.Reason(text)
		a.check(fieldReason, err)
	} else if a.has(fieldReason) {
		a.fault(fieldReason, "Say why, in a few words.")
	}
	request.AskReason = false
	return *request, a.faults
}

// reviewForm shows a plan and asks for a yes. It serves every action that has no form of its own.
type reviewForm struct{}

func (reviewForm) probe(action actions.Action) actions.Action { return action }

func (reviewForm) draw(s *sheet, data FormData, _ *Ticket) (title, submit string, err error) {
	plan := data.Plan
	if plan.Settled != "" {
		return "", "", Settled(plan)
	}
	s.line(headline(plan))
	s.edits(plan)
	s.consequences(plan)
	return plan.Verb + " " + kindName(plan.Change.Target.Kind) + "?", plan.Verb, nil
}

func (reviewForm) read(*answers, *Ticket) {}

// Settled says that a plan has nothing to write.
func Settled(plan actions.Plan) *Problem {
	return &Problem{Cause: fullName(plan.Change.Target) + ": " + plan.Settled + ". Nothing was changed.", Harmless: true}
}
