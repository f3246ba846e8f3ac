package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// holdByHand holds an object's owner off, with no change to go with it.
func holdByHand(ctx context.Context, c *call, write command.Write) error {
	_, err := submit(ctx, c, write, func(ctx context.Context, c *call, write command.Write) (proposal, error) {
		planned, err := planOne(ctx, c, write)
		if err != nil {
			return planned, err
		}
		plan := planned.steps[0].Plan
		earlier, stands := change.FirstStanding(change.HoldsLike(change.OwedIn(c.site.Journal.Open(), ""), plan.Change))
		if !stands || len(plan.Edits) > 0 {
			return planned, nil
		}
		plan.Settled = "already held until someone releases it"
		news := view.NothingToWrite(plan)
		if c.site.who.SeesRecord(earlier.Record) {
			news.Timers = []change.Owed{earlier}
		}
		return planned, news
	})
	return err
}

// releaseByName ends the hold on an object. The journal's own way back comes first, since it knows what was there before.
func releaseByName(ctx context.Context, c *call, write command.Write) error {
	if holds := holdsOn(c.site, write.Change.Target); len(holds) > 0 {
		write.Change = holds[0].Inverse()
	}
	_, err := submit(ctx, c, write, planRelease)
	return err
}

// releaseHold is the button of a record's hold. It does nothing once that is over, even if a later hold is in force.
func releaseHold(ctx context.Context, c *call, click command.Click, record change.Record) error {
	hold, holds := record.HoldInForce()
	if !holds {
		return problem.News("That hold is over, so nothing was changed.", "“active” lists those in force.")
	}
	c.change = *hold.Plan.Inverse
	_, err := submit(ctx, c, command.Write{Change: c.change, Terms: command.Terms{Reason: click.Reason}}, planRelease)
	return err
}

// planRelease adds to a release's plan which of the bot's changes it exposes.
func planRelease(ctx context.Context, c *call, write command.Write) (proposal, error) {
	if !c.site.Journal.Ready() {
		return proposal{}, problem.NoJournal(nil)
	}
	planned, err := planOne(ctx, c, write)
	if err != nil {
		return planned, err
	}
	plan := &planned.steps[0].Plan
	since := c.router.Clock.Now()
	for _, hold := range change.HoldsLike(change.OwedIn(c.site.Journal.Open(), ""), plan.Change) {
		if began := hold.Step().Receipt.At; began.Before(since) {
			since = began
		}
	}
	covered := change.CoveredBy(c.site.Journal.Matching(nil), plan.Change, since)
	plan.Warnings = append(plan.Warnings, view.Exposed(covered, plan.Change.Target.Namespace)...)
	return planned, nil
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
	workloads := slices.DeleteFunc(slices.Clone(matches), func(target actions.Target) bool { return !target.Kind.Can(actions.OwnsPods) })
	return slices.DeleteFunc(matches, func(target actions.Target) bool {
		return !target.Kind.Can(actions.OwnsPods) && anyBeside(workloads, target)
	})
}

func anyBeside(targets []actions.Target, target actions.Target) bool {
	return slices.ContainsFunc(targets, func(other actions.Target) bool { return other.Namespace == target.Namespace })
}

// leftIdle returns the IDs of the records that left a workload paused or at zero, where it still is.
func leftIdle(s sites) map[string]bool {
	ids := map[string]bool{}
	for _, at := range s.admitted {
		for _, left := range change.LeftIdle(at.Journal.Matching(nil)) {
			if at.who.Sees(left.Step().Target().Namespace) && at.FindsIdle(left.Step()) {
				ids[left.Record.ID] = true
			}
		}
	}
	return ids
}
