package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

func listNodes(ctx context.Context, c *call, r reading) (view.Message, error) {
	nodes, silent, err := span(ctx, c.sites, func(ctx context.Context, at *site) ([]actions.Node, error) {
		if !at.Actions.Uses(actions.IntegrationNodes) {
			return nil, nil
		}
		nodes, err := at.Actions.Nodes(ctx)
		return slices.DeleteFunc(nodes, func(node actions.Node) bool { return !at.who.SeesNode(node.Target.Name) }), err
	})
	nodes = troubledFirst(nodes, func(node actions.Node) bool { return len(node.Faults) == 0 })
	return c.scene().Nodes(r.Read, nodes, slices.Concat(c.sites.silent, silent)), err
}

// showNode answers every read of one node with the same card.
func showNode(ctx context.Context, c *call, r reading) (view.Message, error) {
	node, err := c.site.Actions.Node(ctx, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	load, err := c.site.Actions.NodeLoad(ctx, node.Target, c.site.Namespaces)
	seen := slices.DeleteFunc(slices.Clone(load.Pods), func(pod actions.Pod) bool { return !c.site.who.SeesPods(ctx, pod.Target.Namespace) })
	data := view.NodeData{Node: node, Load: load, Seen: seen, Timers: timersOn(c.site, node.Target)}
	return c.scene().Node(r.Read, data, r.sharedBy), cmp.Or(err, r.checkSeen(view.NodeSeen(node)))
}
