package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// offerHolds returns the holds that would make the steps stick, and the steps as they should be recorded.
//
// Under a hold that stands, nothing more is needed. Under a timed one, a timed change shares it unasked, and any other has to ask:
// to share it would keep Git out for good.
func offerHolds(ctx context.Context, c *call, steps []change.Step) ([]change.Step, change.HoldOffer) {
	var offer change.HoldOffer
	for _, step := range steps {
		if step.Hold && len(steps) > 1 {
			offer.Plans = append(offer.Plans, step.Plan)
		}
	}
	if len(offer.Plans) > 0 {
		return steps, offer
	}
	holds, err := planHolds(ctx, c, steps)
	if err == nil && len(holds) == 0 {
		return steps, offer
	}
	if err != nil {
		worded := problem.From(err)
		offer.Lacks = worded.Cause + " " + worded.Next
	}
	for _, hold := range holds {
		offer.Plans = append(offer.Plans, hold.Plan)
	}
	exposed := exposedIn(c.site)
	asks := func(step change.Step) bool { return exposed(step) && (step.Plan.Contested || step.Timer.For == 0) }
	if err == nil && !slices.ContainsFunc(steps, asks) {
		return change.Held(holds, steps), offer
	}
	for i, step := range steps {
		if exposed(step) {
			steps[i].Plan = step.Plan.PastHold()
		}
	}
	return steps, offer
}

// exposedIn returns a test for the steps that an owner would undo, now or when the holds in force have run out.
func exposedIn(at *site) func(change.Step) bool {
	owed := change.OwedIn(at.Journal.Open(), "")
	return func(step change.Step) bool {
		if step.Plan.Hold == nil {
			return false
		}
		holds := change.HoldsLike(owed, *step.Plan.Hold)
		_, stands := change.FirstStanding(holds)
		return step.Plan.Contested || len(holds) > 0 && !stands
	}
}

// planHolds plans each hold that the steps need, once, for as long as its step lasts.
func planHolds(ctx context.Context, c *call, steps []change.Step) ([]change.Step, error) {
	var holds []change.Step
	exposed := exposedIn(c.site)
	for _, step := range steps {
		planned := func(hold change.Step) bool { return change.SameHold(hold.Plan.Change, *step.Plan.Hold) }
		if !exposed(step) || slices.ContainsFunc(holds, planned) {
			continue
		}
		hold, err := planStep(ctx, c, *step.Plan.Hold, step.Timer.For)
		if err != nil {
			return nil, err
		}
		// One that is settled is somebody else's, which does the job and is never released.
		if hold.Plan.Settled == "" {
			holds = append(holds, hold)
		}
	}
	return holds, nil
}

// holdInstead plans the hold alone, for a change that finds its value in place where an owner would not leave it so. It reports false
// if no hold is needed, or the caller cannot have one.
func holdInstead(ctx context.Context, c *call, settled change.Step) (change.Step, bool) {
	if settled.Plan.Hold == nil {
		return change.Step{}, false
	}
	hold, err := planStep(ctx, c, *settled.Plan.Hold, settled.Timer.For)
	hold.Plan.Confirm = true
	hold.Plan.Effects = slices.Insert(hold.Plan.Effects, 0, "It is "+settled.Plan.Settled+". Only a hold keeps it so.")
	return hold, err == nil && hold.Plan.Settled == ""
}

// holdAndApply is the asker's yes to a contested change, with its holds first.
func holdAndApply(ctx context.Context, c *call, click command.Click, record change.Record) error {
	if err := checkOwn(ctx, c, record, change.Confirming); err != nil {
		return err
	}
	c.change = record.Plan().Change
	holds, err := planHolds(ctx, c, record.Steps)
	if err != nil {
		return err
	}
	held := record.Clone()
	if err := held.HoldFirst(c.router.Clock.Now(), holds, click.Reason); err != nil {
		return movedOn(err)
	}
	decision, err := c.authorize(ctx, access.Proceed{Record: held})
	needsApproval := errors.Is(err, access.ErrNeedsApproval)
	if err != nil && !needsApproval {
		return err
	}
	if err := checkStillPossible(ctx, c, record.Main()); err != nil {
		return err
	}
	return amend(ctx, c, record, audit.Approval, "confirmed", func(r *change.Record) error {
		now := c.router.Clock.Now()
		if err := r.HoldFirst(now, holds, click.Reason); err != nil {
			return err
		}
		if needsApproval {
			return r.ConfirmForApproval(now, decision.Approval(), now.Add(c.router.ApprovalTimeout))
		}
		return r.Confirm(now)
	})
}

// checkStillPossible keeps a hold from being set for a change that would then be refused.
func checkStillPossible(ctx context.Context, c *call, step change.Step) error {
	plan, err := c.site.Actions.Plan(ctx, step.Plan.Change)
	if err == nil && plan.Settled != "" {
		return view.NothingToWrite(plan)
	}
	return err
}

// holdAndRepeat asks, as the caller's own request, for a change that its owner undid, with the hold first. It always confirms, since
// the card that was tapped shows the values of an earlier time.
func holdAndRepeat(ctx context.Context, c *call, click command.Click, record change.Record) error {
	if !record.MayHoldAndRepeat() {
		return problem.New("That no longer applies, so nothing was changed.", "The card says how things stand.")
	}
	earlier := record.Main()
	click.For, click.Reason = 0, cmp.Or(click.Reason, record.Reason)
	if earlier.Timer.State.Running() {
		click.For = max(earlier.Timer.Deadline.Sub(c.router.Clock.Now()).Round(time.Second), time.Second)
	}
	write := command.Write{Change: earlier.Plan.Change.Again(), Terms: click.Terms}
	c.line.Request, c.change = click, write.Change
	_, err := submit(ctx, c, write, func(ctx context.Context, c *call, write command.Write) (proposal, error) {
		planned, err := planOne(ctx, c, write)
		if err != nil {
			return planned, err
		}
		planned.steps[0].Plan.Confirm = true
		holds, err := planHolds(ctx, c, planned.steps)
		if len(holds) > 0 {
			planned.steps = change.Held(holds, planned.steps)
		}
		return planned, err
	})
	return err
}
