package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
)

func park(ctx context.Context, c *call, write command.Write) error {
	place, err := frozenPlace(c, write.Verb, write.Change.Target.Namespace)
	if err == nil {
		namespace := actions.Target{Cluster: place.Cluster, Namespace: place.Namespace}
		_, err = submit(ctx, c, intake.Park{Namespace: namespace, Selector: write.Selector}, write.Terms)
	}
	return err
}

// unparkAll ends every park of a namespace, if the caller may end them all.
func unparkAll(ctx context.Context, c *call, write command.Write) error {
	place, err := frozenPlace(c, write.Verb, write.Change.Target.Namespace)
	if err := cmp.Or(err, checkFresh(c)); err != nil {
		return err
	}
	if !c.site.Journal.Ready() {
		return problem.NoJournal(nil)
	}
	parks := slices.DeleteFunc(c.site.Journal.Open(), func(record change.Record) bool {
		return !record.Parks() || record.Target().Namespace != place.Namespace
	})
	if len(parks) == 0 {
		return problem.News(place.Namespace+" is not parked.", "“active” lists what is in force, and “schedules” what is to come.")
	}
	for _, record := range parks {
		if _, err := c.authorize(ctx, access.Halt{Record: record}); err != nil {
			return err
		}
	}
	var refusals []error
	for _, record := range parks {
		if err := endPark(ctx, c, record); err != nil {
			refusals = append(refusals, err)
		}
	}
	// One that is on its way back already is no news while another has just set out.
	if i := slices.IndexFunc(refusals, func(err error) bool { return len(refusals) == len(parks) || !problem.From(err).Harmless }); i >= 0 {
		return refusals[i]
	}
	c.say(ctx, "I am putting "+place.Namespace+" back, StatefulSets first. The card of its park follows that.")
	return nil
}

// unpark is the button of one park.
func unpark(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if _, err := c.authorize(ctx, access.Halt{Record: record}); err != nil {
		return err
	}
	return endPark(ctx, c, record)
}

func endPark(ctx context.Context, c *call, record change.Record) error {
	return amend(ctx, c, record, audit.Revert, "requested", func(r *change.Record) error {
		return r.Unpark(c.router.Clock.Now(), c.person.Signature())
	})
}

// showParkDetails is for whoever may see the park, or has to approve it.
func showParkDetails(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if !c.site.who.SeesRecord(record) {
		if _, err := c.authorize(ctx, access.Answer{Record: record}); err != nil || len(record.Approval.Approvers) == 0 {
			return access.ErrHidden
		}
	}
	if !record.IsPark() {
		return errUnknownVerb
	}
	c.out.reply(ctx, card.ParkDetails(c.scene(), record))
	return nil
}
