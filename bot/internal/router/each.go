package router

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/view/form"
)

// A write that names several clusters is the same single-cluster request in each, served twice: once as far as its record, for one
// confirmation, and once in earnest. In between, nothing is stored.

// spansClusters reports whether the request is a write that names several clusters, or the yes to one.
func spansClusters(c *call) bool {
	_, isWrite := c.line.Request.(command.Write)
	named := slices.ContainsFunc(c.line.In, func(names []string) bool { return len(names) > 1 })
	return isWrite && (named || c.ticket != nil && len(c.ticket.Agreed) > 0)
}

// serveInEach asks for one confirmation of a write in several clusters or, given that, starts it in each.
func serveInEach(ctx context.Context, c *call, write command.Write) error {
	_, special := writers[write.Verb]
	switch {
	case special && write.Verb != command.Freeze:
		return problem.New("“"+string(write.Verb)+"” takes one cluster at a time.", "Name one after “in”.")
	case !special && !isNamed(c), write.Form && !form.OnlyReviews(write.Change.Action):
		spec, _ := command.Lookup(write.Verb)
		return problem.New("A form is for one cluster.", "Name one after “in”, or type it all: "+spec.Synopsis())
	}
	write.Form = false
	if c.ticket == nil {
		c.out.reply(ctx, card.ConfirmInEach(c.scene(), write, previewInEach(ctx, c, write)))
		return nil
	}
	if c.router.Clock.Since(c.ticket.Issued) > c.router.ConfirmTimeout {
		return movedOn(change.ErrExpired)
	}
	c.out.redraw(ctx, c.scene().ShortMessage("Confirmed for "+strings.Join(c.sites.names(), ", ")+". Each gets its own card. "+
		"Where none comes, nothing was changed."))
	for _, name := range c.sites.silent {
		c.refuse(ctx, errSilent(name))
	}
	started := make([]change.Record, len(c.sites.admitted))
	inEach(c, write, func(i int, each *call) {
		isHere := func(agreed ticket.Agreement) bool { return agreed.Cluster == each.sites.admitted[0].Name }
		each.submitInEach = func(in *intake.Intake, request intake.Request) (record change.Record, err error) {
			request.Agreed = c.ticket.Agreed[slices.IndexFunc(c.ticket.Agreed, isHere)].Plan
			request.Elsewhere = slices.Delete(c.sites.names(), i, i+1)
			started[i], err = in.Submit(ctx, request)
			return started[i], err
		}
		if err := dispatch(ctx, each); err != nil {
			each.refuse(ctx, err)
		}
	})
	// A record that misses this tells its asker that the other clusters are in doubt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyTimeout)
	defer cancel()
	inEach(c, write, func(i int, each *call) {
		if len(started[i].Elsewhere.Unanswered) > 0 {
			_, _ = each.sites.admitted[0].Engine.Amend(ctx, started[i], (*change.Record).AnsweredElsewhere)
		}
	})
	return nil
}

// previewInEach plans and authorizes the write in each cluster.
func previewInEach(ctx context.Context, c *call, write command.Write) []card.ClusterPlan {
	plans := make([]card.ClusterPlan, len(c.sites.admitted))
	inEach(c, write, func(i int, each *call) {
		plan := &plans[i]
		plan.Cluster = each.sites.admitted[0].Name
		each.submitInEach = func(in *intake.Intake, request intake.Request) (record change.Record, err error) {
			plan.Record, err = in.Preview(ctx, request)
			return plan.Record, err
		}
		if err := dispatch(ctx, each); err != nil {
			plan.Problem = each.noteRefusal(ctx, err)
		}
	})
	for _, name := range c.sites.silent {
		plans = append(plans, card.ClusterPlan{Cluster: name, Problem: errSilent(name)})
	}
	return plans
}

// inEach serves a copy of the call for each of its clusters, all at once.
func inEach(c *call, write command.Write, serve func(int, *call)) {
	var group sync.WaitGroup
	for i, at := range c.sites.admitted {
		each := *c
		each.sites, each.line.Request = sites{admitted: []*site{at}}, command.InCluster(write, at.Name)
		group.Go(func() {
			defer c.contain()
			serve(i, &each)
		})
	}
	group.Wait()
}

// showCancelled answers Cancel on a confirmation that has no record.
func showCancelled(_ context.Context, c *call, _ reading) (view.Message, error) {
	return c.scene().ShortMessage("Cancelled. Nothing was changed."), nil
}
