package bot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// freezes lists the freezes in force in a namespace. One whose time is up does not count, even if
// its owner has not got round to it.
func (b *bot) freezes(namespace string) []journal.Record {
	return slices.DeleteFunc(b.jobs.open(), func(r journal.Record) bool {
		over := !r.Timer.State.Pending() || !r.Timer.Deadline.IsZero() && time.Now().After(r.Timer.Deadline)
		return !r.IsFreeze() || r.Target().Namespace != namespace || over
	})
}

// checkThawed refuses a write to a frozen namespace, or to one that may be for all the bot knows.
func (b *bot) checkThawed(right actions.Right, namespace string) error {
	if !writes(right) {
		return nil
	}
	if !b.journal.Ready() {
		return errNoJournal
	}
	freezes := b.freezes(namespace)
	if len(freezes) == 0 {
		return nil
	}
	cause := namespace + " is frozen, so nothing was changed."
	if reason := freezes[0].Reason; reason != "" {
		cause += " Reason: " + reason
	}
	return &view.Problem{Cause: cause, Next: fmt.Sprintf("“unfreeze %s” lifts it.", namespace), Helpers: []string{freezes[0].Asker.ID}}
}

// freezePlan is about the namespace that was named, or the only one that could be meant.
func (c *call) freezePlan() (actions.Plan, error) {
	namespace, ok := c.onlyNamespace()
	if !ok {
		return actions.Plan{}, &view.Problem{Cause: "The namespace is missing.", Next: fmt.Sprintf("Name it, as in “%s shop”.", c.request.Verb)}
	}
	plan := actions.Plan{Verb: "Freeze", Right: journal.RightFreeze}
	plan.Change.Target = actions.Target{Cluster: c.config.ClusterName, Kind: "Namespace", Namespace: namespace}
	return plan, c.checkFresh()
}

// freeze needs no approval: stopping is the safe side.
func (c *call) freeze(ctx context.Context) error {
	plan, err := c.freezePlan()
	if err == nil {
		_, err = c.authorize(ctx, c.who, plan, c.request.Reason)
	}
	if err != nil {
		return err
	}
	record := c.newRecord(plan)
	record.State, record.Followed, record.Timer.State = journal.Applied, true, journal.Armed
	if c.request.For > 0 {
		record.Timer.Deadline = record.Created.Add(c.request.For)
	}
	_, err = c.start(ctx, record)
	return err
}

func (c *call) unfreeze(ctx context.Context) error {
	plan, err := c.freezePlan()
	var decision policy.Decision
	if err == nil {
		decision, err = c.authorize(ctx, c.who, plan, c.request.Reason)
	}
	if err != nil {
		return err
	}
	if !c.journal.Ready() {
		return errNoJournal
	}
	namespace, lifted := plan.Change.Target.Namespace, false
	// The button on a card lifts that freeze, and never a later one.
	meant := slices.DeleteFunc(c.freezes(namespace), func(r journal.Record) bool { return c.request.Record != "" && c.request.Record != r.ID })
	if err := c.mayLift(decision, meant); err != nil {
		return err
	}
	for _, record := range meant {
		err := c.amend(ctx, record, audit.Revert, "lifted", func(r *journal.Record) error {
			r.Timer.State, r.Timer.By, r.Timer.Ended = journal.Reverted, c.who.person(), time.Now()
			return nil
		})
		if err != nil {
			return err
		}
		lifted = true
	}
	switch frozen := len(c.freezes(namespace)) > 0; {
	case lifted && c.request.Record == "":
		c.reply(ctx, c.scene().Say(namespace+" is no longer frozen."))
	case !lifted && frozen:
		c.reply(ctx, c.scene().Say("That freeze is over, but a later one is in force."))
	case !lifted:
		c.reply(ctx, c.scene().Say(namespace+" is not frozen."))
	}
	return nil
}

// mayLift keeps someone whose changes need approval from lifting another person's freeze.
func (c *call) mayLift(decision policy.Decision, freezes []journal.Record) error {
	if len(decision.Approvers) == 0 || decision.MayApprove("", c.who.Asker) == nil {
		return nil
	}
	for _, freeze := range freezes {
		if freeze.Asker.ID != c.who.User {
			return &view.Problem{
				Cause: "Only the person who froze it, or an approver, may lift this freeze.", Next: "Ask one of them.",
				Helpers: slices.Compact(append([]string{freeze.Asker.ID}, decision.Approvers...)),
			}
		}
	}
	return nil
}
