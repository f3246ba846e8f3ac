package policy

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Parse reads a policy file. rights lists the actions that a grant may name.
// The error is a *ParseError, with every fault that could be found.
func Parse(data []byte, rights []string) (*Policy, error) {
	var f faults
	top := f.fields(f.document(data), shape{
		what: "the policy", example: "{version: 1, grants: [...]}",
		required: []string{"version", "grants"},
		optional: []string{"defaultNamespaces", "kubernetesCheck"},
	})
	f.word(top["version"], "version", checkVersion)
	p := &Policy{
		grants:            f.grants(top["grants"], rights),
		defaultNamespaces: f.defaultNamespaces(top["defaultNamespaces"]),
	}
	p.checkKubernetes, p.identities = f.kubernetesCheck(top["kubernetesCheck"])
	if err := f.err(); err != nil {
		return nil, err
	}
	return p, nil
}

func (f *faults) grants(n *yaml.Node, rights []string) []Grant {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		f.add(n.Line, "grants must be a list", `start each grant with "- ", or write "grants: []" to refuse everyone`)
		return nil
	}
	grants := make([]Grant, len(n.Content))
	for i, item := range n.Content {
		grants[i] = f.grant(resolve(item), rights)
	}
	return grants
}

func (f *faults) grant(n *yaml.Node, rights []string) Grant {
	form := shape{
		what: "a grant", example: "{people: members, channels: C012AB3CD, namespaces: shop, actions: view}",
		required: []string{"people", "channels", "actions"},
		optional: []string{"nodes", "replicas", "maxCPU", "maxMemory", "requireReason", "approval"},
	}
	if hasKey(n, "nodes") {
		form.optional = append(form.optional, "namespaces")
	} else {
		form.required = append(form.required, "namespaces")
	}
	keys := f.fields(n, form)
	g := Grant{
		Line:       n.Line,
		People:     f.words(keys["people"], "people", orWord(Members, checkPerson)),
		Channels:   f.words(keys["channels"], "channels", orWord(AnyChannel, checkChannel)),
		Namespaces: f.words(keys["namespaces"], "namespaces", checkGlob),
		Nodes:      f.words(keys["nodes"], "nodes", checkNodeGlob),
		Actions:    f.words(keys["actions"], "actions", checkAction(rights)),
		MaxCPU: f.ceiling(keys["maxCPU"], "maxCPU",
			matching(cpuPattern, "is not an amount of CPU", "write cores or millicores, such as 2, 0.5 or 500m")),
		MaxMemory: f.ceiling(keys["maxMemory"], "maxMemory",
			matching(memoryPattern, "is not an amount of memory", "write a number and a unit, such as 512Mi or 4Gi")),
		RequireReason: f.flag(keys["requireReason"], "requireReason"),
	}
	g.MinReplicas, g.MaxReplicas = f.replicas(keys["replicas"])
	approval := f.fields(keys["approval"], shape{
		what: "approval", example: "{approvers: [S012AB3CD]}",
		required: []string{"approvers"}, optional: []string{"emergency"},
	})
	g.Approvers = f.words(approval["approvers"], "approvers", checkPerson)
	g.Emergency = f.words(approval["emergency"], "emergency", checkPerson)

	if slices.Contains(g.People, Members) && slices.Contains(g.Channels, AnyChannel) {
		f.add(keys["channels"].Line, `channels: "any" is for named people only, since any member can invite the bot to a channel`,
			"list channel IDs, or name users and groups in place of members")
	}
	f.nodeActions(g, keys)
	onlyReads := len(g.Actions) > 0 && len(g.Actions) >= len(keys["actions"].Content) &&
		!slices.ContainsFunc(g.Actions, func(right string) bool { return !changesNothing(right) })
	if onlyReads && (g.RequireReason || len(g.Approvers) > 0) {
		f.add(n.Line, "this grant asks for a reason or approval, which view and logs never need",
			"remove that key, or add an action that changes something")
	}
	return g
}

func (f *faults) replicas(n *yaml.Node) (floor, ceiling *int32) {
	const example = "{min: 2, max: 20}"
	keys := f.fields(n, shape{what: "replicas", example: example, optional: []string{"min", "max"}})
	if keys != nil && len(n.Content) == 0 {
		f.add(n.Line, "replicas sets no limit", "write it like "+example+", or remove it")
	}
	floor, ceiling = f.count(keys["min"], "min"), f.count(keys["max"], "max")
	if floor != nil && ceiling != nil && *floor > *ceiling {
		f.add(n.Line, fmt.Sprintf("replicas: min %d is above max %d", *floor, *ceiling), "swap them")
	}
	return floor, ceiling
}

func (f *faults) defaultNamespaces(n *yaml.Node) map[string]string {
	const key = "defaultNamespaces"
	entries, _ := f.entries(n, key, "{C012AB3CD: shop}")
	byChannel := map[string]string{}
	for _, e := range entries {
		byChannel[f.word(e.key, key, checkChannel)] = f.word(e.value, key, checkNamespace)
	}
	return byChannel
}

func (f *faults) kubernetesCheck(n *yaml.Node) (enabled bool, byUser map[string]Identity) {
	keys := f.fields(n, shape{
		what: "kubernetesCheck", example: "{enabled: true}",
		required: []string{"enabled"}, optional: []string{"users"},
	})
	entries, _ := f.entries(keys["users"], "users", "{U012AB3CD: {username: alice}}")
	byUser = map[string]Identity{}
	for _, e := range entries {
		user := f.fields(e.value, shape{
			what: "a user", example: "{username: alice, groups: [sre]}",
			optional: []string{"username", "groups"},
		})
		byUser[f.word(e.key, "users", checkUser)] = Identity{
			Name:   f.word(user["username"], "username", checkKubernetesName),
			Groups: f.words(user["groups"], "groups", checkKubernetesName),
		}
	}
	return f.flag(keys["enabled"], "enabled"), byUser
}
