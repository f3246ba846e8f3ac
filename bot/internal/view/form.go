package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// FormData is what a form shows.
type FormData struct {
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

// form is an action's modal.
type form interface {
	// probe returns the action whose plan tells the form what to show.
	probe(actions.Action) actions.Action
	// draw fills the sheet, and the draft with what a submission will start from.
	draw(s *sheet, data FormData, draft *draft) (title, submit string, err error)
	// read checks the syntax of the answers, and moves them into the draft.
	read(a *answers, draft *draft)
}

// Probe returns the change to plan before its form is drawn.
func Probe(asked actions.Change) actions.Change {
	asked.Action = presentationOf(asked.Action).form.probe(asked.Action)
	return asked
}

// Form is a drawn form.
type Form struct {
	Modal slack.ModalViewRequest
	// Message stands in for the modal where there is no trigger to open one with.
	Message Message
}

// Form draws the form of the request's action.
func (s Scene) Form(data FormData) (Form, error) {
	sheet := s.sheet()
	sheet.terms = command.Terms{For: data.Request.For, Reason: data.Request.Reason, Replaces: data.Request.Replaces}
	start := draft{Write: command.Write{Change: data.Plan.Change, Terms: sheet.terms}}
	title, submit, err := presentationOf(data.Request.Change.Action).form.draw(sheet, data, &start)
	if err != nil {
		return Form{}, err
	}
	asksDuration := slices.ContainsFunc(sheet.blocks, func(block slack.Block) bool { return block.ID() == fieldFor })
	if data.Request.For != 0 && !asksDuration {
		sheet.say(markTimer + " It goes back after " + exactSpan(data.Request.For) + ".")
	}
	if data.NeedsReason {
		drawReasonInput(sheet, data.Request.Reason, false)
	}
	drawTimers(sheet, data.Timers)
	sheet.footer(data.Plan.Change.Target)
	carried := s.ticket(start.Write)
	carried.Reviewed = start.reviewed
	modal, fits := asModal(sheet, title, submit, carried)
	if !fits {
		return Form{}, problem.New("This is too large for a Slack form.", "Type the change as a command, or use kubectl.")
	}

	standIn := s.sheet()
	if slices.ContainsFunc(sheet.blocks, func(block slack.Block) bool { return block.BlockType() == slack.MBTInput }) {
		standIn.line(bold(title) + " " + code(data.Plan.Change.Target.Name))
		standIn.buttons(button{label: "Open the form", request: data.Request, style: slack.StylePrimary})
		standIn.footer(data.Plan.Change.Target)
	} else {
		standIn.blocks = slices.Clone(sheet.blocks)
		standIn.buttons(button{label: submit, request: start.Write, style: slack.StylePrimary})
	}
	return Form{Modal: modal, Message: standIn.message(title)}, nil
}

// Submitted reads a submitted modal. It does no I/O, so its faults can go in the ack. A write that comes back with Form set wants its
// form drawn again.
func Submitted(carried ticket.Ticket, fields []Field) (command.Request, []FieldError) {
	a, request := &answers{fields: fields}, carried.Request
	if write, ok := request.(command.Write); ok && !write.AskReason {
		filled := draft{Write: write, reviewed: carried.Reviewed}
		presentationOf(write.Change.Action).form.read(a, &filled)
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

func (reviewForm) draw(s *sheet, data FormData, _ *draft) (title, submit string, err error) {
	plan := data.Plan
	if plan.NoOp != "" {
		return "", "", problem.NothingToWrite(plan)
	}
	s.line(headline(plan))
	drawEdits(s, plan)
	drawConsequences(s, plan)
	return plan.Verb + " " + words.KindName(plan.Change.Target.Kind) + "?", plan.Verb, nil
}

func (reviewForm) read(*answers, *draft) {}
