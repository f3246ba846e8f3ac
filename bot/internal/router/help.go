package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// showHelp leaves out the commands that are off in every cluster that the caller may use. It asks no cluster, as one may be away.
func showHelp(_ context.Context, c *call, r reading) (view.Message, error) {
	var off []command.Verb
	for _, spec := range command.Grammar() {
		if len(c.sites.silent) == 0 && !slices.ContainsFunc(c.sites.admitted, func(at *site) bool { return isOn(at, spec) }) {
			off = append(off, spec.Verb)
		}
	}
	return c.scene().Help(r.Filter, off...), nil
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
	case spec.Action == nil:
		return true
	}
	return slices.ContainsFunc(spec.Rights(), offers)
}

func showWhoami(_ context.Context, c *call, _ reading) (view.Message, error) {
	var all []view.Standing
	for _, at := range c.sites.admitted {
		standing := view.Standing{Cluster: at.Name, Limits: at.who.Limits()}
		for _, grant := range at.who.Grants() {
			standing.Grants = append(standing.Grants, withoutWhatIsOff(at, grant))
		}
		if at.Offers(rights.Run, actions.Target{}) {
			standing.RunnableCronJobs = at.Options.RunnableCronJobs
		}
		all = append(all, standing)
	}
	return c.scene().Whoami(c.person.User, all, c.sites.silent), nil
}

// withoutWhatIsOff returns the grant with its actions spelt out, as far as they can be used in the cluster.
func withoutWhatIsOff(at *site, grant policy.Grant) policy.Grant {
	grant.Actions = slices.DeleteFunc(grant.NamedActions(rights.Names()), func(name string) bool {
		return !at.Offers(actions.Right(name), actions.Target{})
	})
	if !at.Actions.Uses(actions.IntegrationNodes) {
		grant.Nodes = nil
	}
	return grant
}
