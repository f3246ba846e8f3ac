package router

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// suited returns the reader with the view that fits the read's target, where that is not the verb's usual one.
func (h reader) suited(read command.Read) reader {
	switch kind := read.Target.Kind; {
	case kind.Can(actions.HostsPods) && !command.IsListing(read):
		h.draw = showNode
	case kind.Can(actions.RunsToEnd) && read.Verb == command.Show:
		h.draw = showJob
	case read.Verb == command.Logs && read.Search != nil:
		h.draw = searchLogs
	}
	return h
}

// checkIntegration refuses a request that can only be about a kind which is switched off wherever it could be.
func checkIntegration(c *call, spec command.Spec) error {
	_, named := c.line.Request.Subject()
	kind := named.Kind
	if kind == "" && len(spec.Kinds) == 1 {
		kind = spec.Kinds[0]
	}
	if spec.Verb == command.Nodes {
		kind = actions.KindNode
	}
	integration := kind.Integration()
	uses := func(at *site) bool { return at.Actions.Uses(integration) }
	if integration == "" || len(c.sites.silent) > 0 || slices.ContainsFunc(c.sites.admitted, uses) {
		return nil
	}
	return problem.New("I am not set up to work with "+kind.Noun()+"s here.",
		"Whoever runs me can switch that on with the chart value integrations."+string(integration)+"=true.")
}
