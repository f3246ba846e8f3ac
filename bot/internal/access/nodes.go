package access

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// A node is in no namespace. It takes a grant that names it, and Kubernetes is asked about the whole cluster.

func isNode(target actions.Target) bool { return target.Kind.Can(actions.HostsPods) }

// SeesNode reports whether the caller may learn how a node stands.
func (c Caller) SeesNode(name string) bool {
	return c.scope.SeesNode(name) && (c.identity == nil || c.nodeVerdict == allowed)
}

// seesTarget is [Caller.SeesNode] for a node, and [Caller.Sees] for anything else.
func (c Caller) seesTarget(target actions.Target) bool {
	if isNode(target) {
		return c.SeesNode(target.Name)
	}
	return c.Sees(target.Namespace)
}

// granted reports whether some grant gives the right on the target, whatever is switched off.
func (c Caller) granted(right actions.Right, target actions.Target) bool {
	if isNode(target) {
		return c.scope.MayOnNode(string(right), target.Name)
	}
	return c.scope.MayOn(string(right), target.Namespace, c.guessWorkload(target))
}

// askFor words a right on a target for the policy.
func askFor(right actions.Right, target actions.Target) policy.Ask {
	if isNode(target) {
		return policy.Ask{Right: string(right), Node: target.Name}
	}
	return policy.Ask{Right: string(right), Namespace: target.Namespace}
}

// mayListNodes asks Kubernetes whether the caller may list nodes, if they have a grant that makes it matter.
func mayListNodes(ctx context.Context, who Caller) (verdict, error) {
	if !who.scope.SeesNodes() {
		return unasked, nil
	}
	return who.gate.reviewer.mayList(ctx, *who.identity, "", actions.KindNode)
}

// checkVisible refuses unless the caller sees the target. The refusal is the same whether or not that exists.
func checkVisible(who Caller, target actions.Target) error {
	switch {
	case who.denied != nil:
		return who.denied
	case who.seesTarget(target):
		return nil
	case !isNode(target):
		return ErrHidden
	case !who.granted(rights.View, target):
		return who.scope.RefuseNode()
	}
	return refusal(*who.identity, "", toList(actions.KindNode), nil)
}

// checkNodeListing refuses unless the caller sees some nodes.
func checkNodeListing(who Caller) error {
	switch {
	case who.denied != nil:
		return who.denied
	case !who.scope.SeesNodes():
		return who.scope.RefuseNode()
	case who.identity != nil && who.nodeVerdict != allowed:
		return refusal(*who.identity, "", toList(actions.KindNode), nil)
	}
	return nil
}

// drainPlansToCheck returns which of a drain's unwritten plans to check now: all before it begins, and from then on the next one and the
// drain's own. To ask Kubernetes about all of them before each would take thousands of reviews for a full node.
func (g *Gate) drainPlansToCheck(record change.Record, unwritten []actions.Plan) ([]actions.Plan, error) {
	switch {
	case record.State() != change.Applied:
		return unwritten, g.checkNoOtherDrain(record.Target(), record.ID)
	case len(unwritten) > 2:
		return []actions.Plan{record.Steps[max(record.NextTurn(), 0)].Plan, unwritten[len(unwritten)-1]}, nil
	}
	return unwritten, nil
}

// checkNoOtherDrain refuses while a record other than own drains the node. With two, Stop on one card would not stop the evictions.
func (g *Gate) checkNoOtherDrain(node actions.Target, own string) error {
	for _, other := range g.config.Journal.Open() {
		if other.ID != own && other.Draining() && other.Target().Name == node.Name {
			return &problem.Problem{
				Cause: node.Name + " is being drained already, so nothing was changed.", Next: "Follow that drain’s card, or stop it there first.",
				Helpers: []string{other.Asker.ID},
			}
		}
	}
	return nil
}
