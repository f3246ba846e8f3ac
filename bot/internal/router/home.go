package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// mostChecked bounds the waiting changes that one home view puts to the gate.
const mostChecked = 25

func showHome(ctx context.Context, c *call, r reading) (view.Message, error) {
	overview := report.Overview{Unavailable: unlistable(c.sites)}
	overview.Workloads, overview.Gaps = survey(ctx, c.sites, r)
	for _, at := range c.sites.admitted {
		for _, each := range at.Catalog.ListAutoscalers(listingQuery(at, r)) {
			if _, known := at.Catalog.Entry(each.Workload); !known && each.Limited != "" {
				overview.Stray = append(overview.Stray, each)
			}
		}
	}
	overview.Stray = visible(ctx, c.sites, overview.Stray, autoscalerTarget)

	active := activeIn(c.sites, recreated(ctx, c.sites))
	list, err := records(c, r, func(record change.Record) bool { return record.State().Waiting() || active(record) })
	if err != nil {
		list.Unavailable = []string{"the changes on record"} // what is broken is still worth seeing
	}
	checked := 0
	list.Records = slices.DeleteFunc(list.Records, func(packed *change.Packed) bool {
		record := packed.Record()
		if !record.State().Waiting() {
			return false
		}
		if checked++; checked > mostChecked {
			overview.Unchecked = true
		} else if mayAnswer(ctx, c.sites.named(record.Target().Cluster), record) {
			overview.Waiting = append(overview.Waiting, record)
		}
		return true
	})
	overview.InForce = list
	overview.Unavailable = slices.Compact(slices.Sorted(slices.Values(append(overview.Unavailable, list.Unavailable...))))
	scene := c.scene()
	return report.Noting(scene, report.Home(scene, r.Read, overview),
		blindSpots(ctx, c.sites, slices.Concat(workloadKinds, autoscalerKinds)...)), nil
}

// mayAnswer reports whether a waiting change waits for the caller.
func mayAnswer(ctx context.Context, at *site, record change.Record) bool {
	if at == nil {
		return false
	}
	var ask access.Ask = access.AnswerOwn{Record: record}
	if record.State() == change.Approving {
		ask = access.Answer{Record: record}
	}
	_, err := at.Gate.Authorize(ctx, at.who, ask)
	return err == nil
}

// review shows a private copy of a card that waits or is in force, which may have scrolled far away.
func review(ctx context.Context, c *call, _ command.Click, record change.Record) error {
	if !c.site.who.SeesRecord(record) {
		return errNoRecord
	}
	if err := record.Awaits(c.router.Clock.Now(), change.Confirming, change.Approving); err != nil && !record.InForce() && !record.Draining() {
		return movedOn(err)
	}
	c.out.reply(ctx, card.Draw(c.router.Fleet.Scene(c.site.Cluster), record))
	return nil
}

// showHelp leaves out the commands that are off in every cluster that the caller may use. It asks no cluster, as one may be away.
func showHelp(_ context.Context, c *call, r reading) (view.Message, error) {
	var off []command.Verb
	for _, spec := range command.Grammar() {
		if len(c.sites.silent) == 0 && !slices.ContainsFunc(c.sites.admitted, func(at *site) bool { return isOn(at, spec) }) {
			off = append(off, spec.Verb)
		}
	}
	return report.Help(c.scene(), r.Filter, off...), nil
}

func isOn(at *site, spec command.Spec) bool {
	offers := func(right actions.Right) bool { return at.Offers(right, actions.Target{}) }
	switch {
	case spec.Verb == command.Nodes:
		return at.Offers(rights.View, actions.Target{Kind: actions.KindNode})
	case spec.Verb == command.Logs:
		return offers(rights.Logs)
	case spec.Verb == command.Freeze, spec.Verb == command.Unfreeze:
		return offers(rights.Freeze)
	case spec.Verb == command.Park, spec.Verb == command.Unpark:
		return offers(actions.RightScale)
	case spec.Verb == command.Watch, spec.Verb == command.Unwatch:
		return offers(rights.Watch)
	case spec.Action == nil:
		return true
	}
	return slices.ContainsFunc(spec.Rights(), offers)
}

func showWhoami(_ context.Context, c *call, _ reading) (view.Message, error) {
	var all []report.Standing
	for _, at := range c.sites.admitted {
		standing := report.Standing{Cluster: at.Name, Limits: at.who.Limits()}
		for _, grant := range at.who.Grants() {
			standing.Grants = append(standing.Grants, withoutWhatIsOff(at, grant))
		}
		if at.Offers(rights.Run, actions.Target{}) {
			standing.RunnableCronJobs = at.Options.RunnableCronJobs
		}
		all = append(all, standing)
	}
	return report.Whoami(c.scene(), c.person.User, all, c.sites.silent), nil
}

// withoutWhatIsOff returns the grant with its actions spelt out, as far as they can be used in the cluster.
func withoutWhatIsOff(at *site, grant policy.Grant) policy.Grant {
	grant.Actions = slices.DeleteFunc(grant.NamedActions(rights.Names()), func(name string) bool {
		return !at.Offers(actions.Right(name), actions.Target{})
	})
	if !at.Kube.Uses(actions.IntegrationNodes) {
		grant.Nodes = nil
	}
	return grant
}
