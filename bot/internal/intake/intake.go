// Package intake takes a request for a change from its plan to its record, in one cluster:
//
//	plan → authorize → record
//
// From the record on, the engine takes over. Every change passes here. It knows no Slack event, so whatever can name an asker and a
// place for the card can submit one.
package intake

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// Intake is what one cluster's requests are taken in with. It is safe for concurrent use.
type Intake struct {
	Cluster Cluster
	// Namespaces are those that the bot may touch. Nil means all.
	Namespaces []string
	Gate       *access.Gate
	Journal    Journal
	Engine     Engine
	Audit      Auditor
	Schedules  Schedules
	// AccessWarning says that the bot's credentials end before the given time. It is empty if they do not.
	AccessWarning func(until time.Time) string

	ConfirmTimeout, ApprovalTimeout time.Duration
	Clock                           clock.PassiveClock
	Log                             *slog.Logger
}

// Cluster plans changes, and writes nothing.
type Cluster interface {
	Plan(ctx context.Context, change actions.Change) (actions.Plan, error)
	PlanTemporary(ctx context.Context, change actions.Change, owed ...actions.Change) (actions.Plan, error)
	PlanDrain(ctx context.Context, change actions.Change, reach actions.Reach) (outline actions.Plan, steps []actions.Plan, err error)
	Workload(ctx context.Context, target actions.Target) (actions.Workload, error)
	Autoscaler(ctx context.Context, target actions.Target) (actions.Autoscaler, error)
	Residents(ctx context.Context, namespace, selector string) (found []actions.Target, unlisted []actions.Kind, err error)
}

// Journal has the cluster's records. See package journal.
type Journal interface {
	Ready() bool
	Open() []change.Record
	All() iter.Seq[change.Record]
	Known(id string) (change.Record, bool)
	Get(ctx context.Context, id string) (change.Record, error)
	Reserve(ctx context.Context, record change.Record) (release func(), err error)
}

// Engine stores records and carries them out. See package engine.
type Engine interface {
	Start(ctx context.Context, record change.Record, tell func(context.Context, error)) (Job, error)
	Amend(ctx context.Context, record change.Record, transition change.Transition) (change.Record, error)
}

// Job is a record that is being carried out.
type Job interface {
	Await(ctx context.Context, condition func(change.Record) bool) change.Record
}

// Auditor writes the audit log. See package audit.
type Auditor interface {
	Write(ctx context.Context, line audit.Line)
	WriteEnding(ctx context.Context, line audit.Line)
}

// Request asks for one change.
type Request struct {
	// Asker has been admitted by this cluster's gate.
	Asker  access.Caller
	Origin Origin
	Change Change
	Terms  command.Terms
	// Key is the same for every repeat of the request. One key makes at most one change.
	Key string

	// GoesBack is set if the request takes back one of the bot's own changes. A full journal still has room for that.
	GoesBack bool
	// Agreed is the [change.Record.Pins] of a preview that the asker has confirmed. Elsewhere names the other clusters that this covered.
	Agreed    string
	Elsewhere []string

	// run is set by [RunOf].
	run *run
}

// Origin is where a request came from.
type Origin struct {
	// Channel and Thread take the card.
	Channel, Thread string
	// Delivery tells a request that arrives twice from one that was made twice.
	Delivery string
	// Tell reaches the asker in private. It may be nil.
	Tell func(context.Context, error)
}

// Change is what a request asks for: [One], [Stepper], [Group], [Undo], [Hold], [Release], [HoldAndRepeat], [Freeze], [Park] or [Renew].
type Change interface {
	plan(ctx context.Context, p planner) (proposal, error)
}

// Submit plans, authorizes and records a request. It returns the record once its first write has been tried, or it waits for a person.
// For a repeat, the error is that of [Intake.CheckRepeat].
func (in *Intake) Submit(ctx context.Context, request Request) (change.Record, error) {
	record, err := in.prepare(ctx, request, request.Agreed != "")
	if problem.IsExpected(err) {
		// A repeat of something that worked finds nothing left to do, and is no refusal.
		if repeat := in.CheckRepeat(ctx, request); repeat != nil {
			return change.Record{}, repeat
		}
	}
	if err != nil {
		return change.Record{}, err
	}
	if record, err = in.start(ctx, request, record); err == nil && request.Terms.Replaces != "" && !record.State().Abandoned() {
		in.closeQuestion(ctx, request.Terms.Replaces, record)
	}
	return record, err
}

// Preview returns the record that Submit would store once the asker has agreed to it, and stores nothing.
func (in *Intake) Preview(ctx context.Context, request Request) (change.Record, error) {
	return in.prepare(ctx, request, true)
}

var errPlanChanged = problem.New("Things have changed there since you saw the plan, so nothing was changed.", "Type the command again.")

// prepare plans and authorizes, and returns the record that is to be stored. Confirmed spares the asker a question that only shows the
// plan.
func (in *Intake) prepare(ctx context.Context, request Request, confirmed bool) (change.Record, error) {
	timing, lasts, err := in.timingOf(request)
	if err != nil {
		return change.Record{}, err
	}
	p := planner{Intake: in, who: request.Asker, terms: request.Terms, later: timing.Booking != nil}
	p.terms.For = lasts
	planned, err := request.Change.plan(ctx, p)
	if err != nil {
		return change.Record{}, err
	}
	header := change.Header{
		Delivery: request.Origin.Delivery, Created: in.Clock.Now(), Asker: request.Asker.Signature(), Reason: request.Terms.Reason,
		Card:      change.Card{Channel: request.Origin.Channel, Thread: request.Origin.Thread},
		Elsewhere: change.Elsewhere{Unanswered: request.Elsewhere},
		Outline:   planned.outline, IsUndo: planned.isUndo, Left: planned.left, Park: planned.park, Timing: timing,
	}
	if _, isFreeze := request.Change.(Freeze); isFreeze {
		return change.NewFreeze(header, planned.steps[0]), nil
	}
	if request.run != nil {
		return p.prepareRun(ctx, *request.run, header, planned)
	}
	if planned.park == nil {
		planned.steps, header.HoldOffer = p.offerHolds(ctx, planned.steps)
	}
	in.warnIfAccessEnds(planned)
	record := change.New(header, planned.steps...)
	decision, err := p.authorize(ctx, access.WriteOf(record))
	if header.PassedFreezes = decision.Passes; len(decision.Passes) > 0 {
		warnOfFreeze(planned)
		record = change.New(header, planned.steps...)
	}
	if err == nil {
		err = in.checkBooking(record)
	}
	// A time of day is always read back, with its date and its zone.
	asksFirst := func(plan actions.Plan) bool {
		return (plan.Confirm || timing.Zone != "") && !confirmed || plan.Contested
	}
	switch stepper, isStepper := request.Change.(Stepper); {
	case err != nil:
		return change.Record{}, err
	case request.Agreed != "" && request.Agreed != record.Pins():
		return change.Record{}, errPlanChanged
	case slices.ContainsFunc(append(record.Plans(), record.Plan()), asksFirst):
		return change.NewConfirming(header, header.Created.Add(in.ConfirmTimeout), planned.steps...), nil
	case decision.NeedsApproval():
		return change.NewApproving(header, decision.Approval(), header.Created.Add(in.ApprovalTimeout), planned.steps...), nil
	case p.later:
		return change.NewCleared(header, header.Created, planned.steps...), nil
	case isStepper:
		record.ContinueCard(in.Journal.Open(), stepper.Message)
	}
	return record, nil
}

// warnOfFreeze makes a change that goes through a freeze ask first.
func warnOfFreeze(planned proposal) {
	plan := &planned.steps[change.Record{Steps: planned.steps}.MainIndex()].Plan
	warning := plan.Change.Target.Namespace + " is frozen. This goes through that as an emergency, and whoever froze it is told."
	plan.Confirm, plan.Warnings = true, slices.Concat([]string{warning}, plan.Warnings)
}

// warnIfAccessEnds makes a timed change ask first if the bot's credentials may end before it is due back.
func (in *Intake) warnIfAccessEnds(planned proposal) {
	main := &planned.steps[change.Record{Steps: planned.steps}.MainIndex()]
	if main.Timer.For == 0 {
		return
	}
	// Its time starts at the write, which may wait for two people.
	if warning := in.AccessWarning(in.Clock.Now().Add(in.ConfirmTimeout + in.ApprovalTimeout + main.Timer.For)); warning != "" {
		plan := cmp.Or(planned.outline, &main.Plan)
		plan.Confirm, plan.Warnings = true, slices.Concat([]string{warning}, plan.Warnings)
		plan.Concerns = append(plan.Concerns, actions.ConcernAccess)
	}
}
