package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// holdByHand holds an object's owner off, with no change to go with it.
func holdByHand(ctx context.Context, c *call, write command.Write) error {
	_, err := submit(ctx, c, intake.Hold{Change: write.Change}, write.Terms)
	return err
}

// releaseByName ends the holds on an object. The journal's own way back comes first, since it knows what was there before.
func releaseByName(ctx context.Context, c *call, write command.Write) error {
	releases := releasesOf(holdsOn(c.site, write.Change.Target))
	if len(releases) == 0 {
		restored := change.DeletedUnderHold(c.site.Journal.All(), write.Change.Target)
		releases = []actions.Change{{Target: write.Change.Target, Action: actions.Hold{Release: true, Restored: restored}}}
	}
	_, err := submit(ctx, c, intake.Release{Changes: releases}, write.Terms)
	return err
}

// releasesOf returns one release for each switch that the holds have set.
func releasesOf(holds []change.Owed) []actions.Change {
	var releases []actions.Change
	for _, hold := range holds {
		if !slices.ContainsFunc(releases, func(release actions.Change) bool { return change.SameHold(release, hold.Inverse()) }) {
			releases = append(releases, hold.Inverse())
		}
	}
	return releases
}

// releaseHold is the button of a record's hold. It does nothing once that is over, even if a later hold is in force.
func releaseHold(ctx context.Context, c *call, click command.Click, record change.Record) error {
	hold, holds := record.HoldInForce()
	if !holds {
		return problem.News("That hold is over, so nothing was changed.", "“active” lists those in force.")
	}
	c.change = *hold.Plan.Inverse
	onTarget := slices.DeleteFunc(change.OwedIn([]change.Record{record}, ""), func(owed change.Owed) bool {
		return !owed.Step().Hold || owed.Step().Target().UID != hold.Target().UID
	})
	_, err := submit(ctx, c, intake.Release{Changes: releasesOf(onTarget)}, command.Terms{Reason: click.Reason})
	return err
}

// holdsOn lists the holds in force that were set for the named object, whatever its UID has become.
func holdsOn(at *site, named actions.Target) []change.Owed {
	return slices.DeleteFunc(change.OwedIn(at.Journal.Open(), ""), func(owed change.Owed) bool {
		target := owed.Step().Target()
		return !owed.Step().Hold || target.Namespace != named.Namespace || target.Kind != named.Kind || target.Name != named.Name
	})
}

// meantByHold narrows namesakes, since a workload and its autoscaler often share a name: a release means the one that is held, and
// otherwise the workload is meant.
func meantByHold(at *site, verb command.Verb, matches []actions.Target) []actions.Target {
	isFree := func(target actions.Target) bool { return len(holdsOn(at, target)) == 0 }
	if held := slices.DeleteFunc(slices.Clone(matches), isFree); verb == command.Release && len(held) > 0 {
		// A namesake in another namespace stays: a name never means more in one command than in the others.
		return slices.DeleteFunc(matches, func(target actions.Target) bool { return isFree(target) && anyBeside(held, target) })
	}
	workloads := slices.DeleteFunc(slices.Clone(matches), func(target actions.Target) bool { return !target.Kind.Can(actions.KeepsPods) })
	return slices.DeleteFunc(matches, func(target actions.Target) bool {
		return !target.Kind.Can(actions.KeepsPods) && anyBeside(workloads, target)
	})
}

func anyBeside(targets []actions.Target, target actions.Target) bool {
	return slices.ContainsFunc(targets, func(other actions.Target) bool { return other.Namespace == target.Namespace })
}

// holdAndApply is the asker's yes to a contested change, with its holds first.
func holdAndApply(ctx context.Context, c *call, click command.Click, record change.Record) error {
	if err := checkOwn(ctx, c, record, change.Confirming); err != nil {
		return err
	}
	c.change = record.Plan().Change
	holds, err := c.site.Intake.PlanHolds(ctx, c.site.who, record)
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
	if err == nil && plan.NoOp {
		return problem.NothingToWrite(plan)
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
	c.line.Request, c.change = click, earlier.Plan.Change.Again()
	_, err := submit(ctx, c, intake.HoldAndRepeat{Change: c.change}, click.Terms)
	return err
}
