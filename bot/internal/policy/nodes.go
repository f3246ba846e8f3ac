package policy

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

// nodeRights change a node. A grant gives them only by name, and only on the nodes that it names, so that a policy written before
// they existed never comes to include them.
var nodeRights = []string{"cordon", "drain"}

var nodeGlob = regexp.MustCompile(`^[a-z0-9*?]([a-z0-9*?.-]{0,251}[a-z0-9*?])?$`)

func isNodeRight(right string) bool { return slices.Contains(nodeRights, right) }

// WithNodeOperators returns a copy of the policy in which the operators (user and group ids) may also see, cordon and drain every
// node, from any channel. That gives them nothing in any namespace.
func (p *Policy) WithNodeOperators(operators []string) *Policy {
	wider := *p
	if len(operators) > 0 {
		g := Grant{People: operators, Channels: []string{AnyChannel}, Nodes: []string{All}, Actions: nodeRights}
		wider.grants = append(slices.Clone(p.grants), g.clone())
	}
	return &wider
}

// SeesNode reports whether the person may learn how a node stands.
func (s Scope) SeesNode(node string) bool { return s.MayOnNode(rightView, node) }

// SeesNodes reports whether any grant of the person's names nodes.
func (s Scope) SeesNodes() bool {
	return slices.ContainsFunc(s.grants, func(g *Grant) bool { return len(g.Nodes) > 0 })
}

// MayOnNode is [Scope.May] for a node.
func (s Scope) MayOnNode(right, node string) bool {
	return slices.ContainsFunc(s.grants, func(g *Grant) bool { return g.coversNode(right, node) })
}

// ActionsByPlace tells the actions that the grant gives in its namespaces from those on its nodes. Neither is empty, as view is implied.
func (g *Grant) ActionsByPlace() (inNamespaces, onNodes []string) {
	pick := func(ofNodes bool) []string {
		picked := slices.DeleteFunc(slices.Clone(g.Actions), func(action string) bool { return isNodeRight(action) != ofNodes })
		if len(picked) == 0 {
			return []string{rightView}
		}
		return picked
	}
	return pick(false), pick(true)
}

// NamedActions returns the grant's actions, and then those of the known ones that "*" or another action includes.
func (g *Grant) NamedActions(known []string) []string {
	if !slices.Contains(g.Actions, All) {
		named := slices.Clone(g.Actions)
		if g.names(rightAbort) {
			return appendNew(named, rightAbort)
		}
		return named
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		return isNodeRight(name) && !slices.Contains(g.Actions, name) || !g.reaches(name, Workload{Any: true})
	})
}

func (g *Grant) coversNode(right, node string) bool {
	return node != "" && (right == rightView || isNodeRight(right) && slices.Contains(g.Actions, right)) && matchesAny(g.Nodes, node)
}

// RefuseNode is the same for every node that the person may not see, so that guessing reveals nothing.
func (s Scope) RefuseNode() *Denial {
	r := &Denial{
		Cause:   "None of your grants in this channel covers that node.",
		Next:    "Ask someone who has access, or ask whoever keeps the policy for a grant with the key nodes.",
		Helpers: s.helpers(func(g *Grant) bool { return len(g.Nodes) > 0 && g.appliesIn(s.asker) }),
	}
	if s.policy != nil && s.policy.fromSettings {
		r.Cause = "You are not one of Deckhand's node operators."
		r.Next = "Ask one of them, or ask whoever runs Deckhand to add you to DECKHAND_NODE_OPERATORS."
	}
	return r
}

func checkNodeGlob(value string) (problem, fix string) {
	const advice = `use lower-case letters, digits, hyphens, dots, * and ?, as in "worker-*"`
	return strictyaml.Matching(nodeGlob, "is not a node's name or a glob", advice)(value)
}

// nodeActions reports the actions that a grant lists in vain, for want of the place where they would apply.
func (f *reader) nodeActions(g Grant, keys map[string]*yaml.Node) {
	for _, action := range g.Actions {
		switch line := keys["actions"].Line; {
		case isNodeRight(action) && keys["nodes"] == nil:
			f.Add(line, "actions: "+strictyaml.Quote(action)+" is about nodes, and this grant names none", `add a key such as nodes: ["worker-*"]`)
		case isNodeRight(action), action == rightView, keys["nodes"] == nil, keys["namespaces"] != nil:
		case action == All:
			f.Add(line, `actions: "*" never reaches nodes`, "name the actions: view, cordon or drain")
		default:
			f.Add(line, "actions: "+strictyaml.Quote(action)+" is about namespaces, and this grant names none",
				"add the key namespaces, or remove the action")
		}
	}
}
