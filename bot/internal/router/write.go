package router

import (
	"context"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// mentionLife is how late Slack may deliver a mention that still changes something.
const mentionLife = 2 * time.Minute

// writers has the verbs that ask for something other than one action on one target.
var writers = map[command.Verb]func(context.Context, *call, command.Write) error{
	command.Freeze:   freeze,
	command.Unfreeze: unfreezeAll,
	command.Hold:     holdByHand,
	command.Release:  releaseByName,
}

// serveWrite shows a change's form, or makes the change.
func serveWrite(ctx context.Context, c *call, write command.Write) error {
	c.change = write.Change
	switch handle, special := writers[write.Verb]; {
	case special:
		return handle(ctx, c, write)
	case write.Change.Action == nil:
		return errUnknownVerb
	case write.Change.Right() == rights.Drain:
		_, err := submit(ctx, c, write, planDrain)
		return err
	case write.Form:
		return showForm(ctx, c, write)
	case write.Stepper && write.From != nil:
		return stepInView(ctx, c, write)
	}
	_, err := submit(ctx, c, write, planOne)
	return err
}

// proposal is a change that has been planned, and neither authorized nor recorded.
type proposal struct {
	// outline heads a change of several targets. See [change.Header].
	outline *actions.Plan
	steps   []change.Step
	// isUndo and left are for the [change.Header] too.
	isUndo bool
	left   []change.LeftAsFound
}

// planner plans a write. It writes nothing.
type planner func(context.Context, *call, command.Write) (proposal, error)

// submit takes a write from plan to record, and waits for the first attempt at it. It returns the record as it then stands. Every
// change of a cluster passes here.
func submit(ctx context.Context, c *call, write command.Write, plan planner) (change.Record, error) {
	record, err := prepare(ctx, c, write, plan)
	if problem.IsDeliberate(err) {
		// A repeat of something that worked finds nothing left to do, and is no refusal.
		if earlier, missing := c.site.Journal.Get(ctx, recordID(c, latestAttempt(c))); missing == nil && repeats(c, earlier) {
			return change.Record{}, repeated(c, earlier)
		}
	}
	if err != nil {
		return change.Record{}, err
	}
	if record, err = start(ctx, c, record); err == nil && record.ID != "" && write.Replaces != "" && !record.State().Abandoned() {
		closeQuestion(ctx, c, write.Replaces, record)
	}
	return record, err
}

// closeQuestion withdraws the question whose offer has become the record. If that fails, the question still expires.
func closeQuestion(ctx context.Context, c *call, id string, record change.Record) {
	if question, err := c.site.Journal.Get(ctx, id); err == nil {
		_ = amend(ctx, c, question, audit.Approval, "replaced", func(r *change.Record) error { return r.Replace(c.router.Clock.Now(), record) })
	}
}

// prepare plans and authorizes, and returns the record that is to be stored.
func prepare(ctx context.Context, c *call, write command.Write, plan planner) (change.Record, error) {
	if err := checkFresh(c); err != nil {
		return change.Record{}, err
	}
	planned, err := plan(ctx, c, write)
	if err != nil {
		return change.Record{}, err
	}
	header := newHeader(c, write.Terms)
	header.Outline, header.IsUndo, header.Left = planned.outline, planned.isUndo, planned.left
	planned.steps, header.HoldOffer = offerHolds(ctx, c, planned.steps)
	warnIfAccessEnds(c, &planned)
	record := change.New(header, planned.steps...)
	decision, err := c.authorize(ctx, access.Write{Plans: record.Plans(), Reason: write.Reason})
	asksFirst := func(plan actions.Plan) bool {
		return plan.Confirm && c.agreed == "" && c.preview == nil || plan.Contested
	}
	switch {
	case err != nil:
		return change.Record{}, err
	case c.agreed != "" && c.agreed != record.Pins():
		return change.Record{}, errPlanMoved
	case slices.ContainsFunc(append(record.Plans(), record.Plan()), asksFirst):
		return change.NewConfirming(header, header.Created.Add(c.router.ConfirmTimeout), planned.steps...), nil
	case decision.NeedsApproval():
		return change.NewApproving(header, decision.Approval(), header.Created.Add(c.router.ApprovalTimeout), planned.steps...), nil
	case write.Stepper:
		record.ContinueCard(c.site.Journal.Open(), c.event.Message)
	}
	return record, nil
}

func newHeader(c *call, terms command.Terms) change.Header {
	return change.Header{
		Delivery: c.event.Delivery, Created: c.router.Clock.Now(), Asker: c.person.Signature(), Reason: terms.Reason,
		Card: change.Card{Channel: c.out.place.Channel, Thread: c.out.place.Thread},
	}
}

// planOne plans one action on one target.
func planOne(ctx context.Context, c *call, write command.Write) (proposal, error) {
	step, err := planStep(ctx, c, write.Change, write.For)
	if err == nil && step.Plan.Settled != "" {
		if hold, needed := holdInstead(ctx, c, step); needed {
			return proposal{steps: []change.Step{hold}}, nil
		}
		news := view.NothingToWrite(step.Plan)
		news.Timers = change.Overlapping(change.OwedIn(c.site.Journal.Open(), ""), step.Plan)
		err = news
	}
	// A stepper is a quick tap beside a number, and says nothing of ending a timer.
	step.Plan.Confirm = step.Plan.Confirm || write.Stepper && len(step.Supersedes) > 0
	return proposal{steps: []change.Step{step}}, err
}

// planStep plans one action, if the caller may ask for it at all, and settles which earlier timers it merges with or ends.
func planStep(ctx context.Context, c *call, wanted actions.Change, duration time.Duration) (change.Step, error) {
	if _, err := c.authorize(ctx, access.Intend{Change: wanted}); err != nil {
		return change.Step{}, err
	}
	owed := change.OwedIn(c.site.Journal.Open(), "")
	var plan actions.Plan
	var err error
	if duration == 0 {
		plan, err = c.site.Actions.Plan(ctx, wanted)
	} else {
		var inverses []actions.Change
		for _, each := range owed {
			inverses = append(inverses, each.Inverse())
		}
		plan, err = c.site.Actions.PlanTemporary(ctx, wanted, inverses...)
	}
	if err != nil {
		return change.Step{}, err
	}
	step := change.NewStep(plan, duration)
	step.Overlay(owed)
	return step, nil
}

// checkFresh refuses a request that the person made, or was offered, too long ago.
func checkFresh(c *call) error {
	now := c.router.Clock.Now()
	switch {
	case c.event.Kind == chat.Mention && !c.event.Sent.IsZero() && now.Sub(c.event.Sent) > mentionLife:
		return problem.New("Slack delivered this message late, so I did not act on it.", "Send it again if it is still needed.")
	case c.ticket != nil && now.Sub(c.ticket.Issued) > journal.ButtonLife:
		expired := problem.New("This button has expired, so nothing was changed.", "Start from how things are now.")
		expired.Changed = c.change.Target
		return expired
	}
	return nil
}
