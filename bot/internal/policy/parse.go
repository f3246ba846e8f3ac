package policy

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

// reader reads the parts of a policy file.
type reader struct{ strictyaml.Reader }

// Parse reads a policy file. rights lists the actions that a grant may name.
// The error is a [*strictyaml.ParseError], with every fault that could be found.
func Parse(data []byte, rights []string) (*Policy, error) {
	f := reader{strictyaml.Reader{Item: "grant"}}
	top := f.Fields(f.Document(data), strictyaml.Shape{
		What: "the policy", Example: "{version: 1, grants: [...]}",
		Required: []string{"version", "grants"},
		Optional: []string{"defaultNamespaces", "defaultClusters", "kubernetesCheck"},
	})
	f.Word(top["version"], "version", strictyaml.Version1)
	p := &Policy{
		grants:            f.grants(top["grants"], rights),
		defaultNamespaces: f.byChannel(top["defaultNamespaces"], "defaultNamespaces", "shop", CheckNamespace),
		defaultClusters:   f.byChannel(top["defaultClusters"], "defaultClusters", "prod-eu", CheckCluster),
	}
	p.checkKubernetes, p.identities = f.kubernetesCheck(top["kubernetesCheck"])
	if err := f.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

func (f *reader) grants(n *yaml.Node, rights []string) []Grant {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		f.Add(n.Line, "grants must be a list", `start each grant with "- ", or write "grants: []" to refuse everyone`)
		return nil
	}
	grants := make([]Grant, len(n.Content))
	for i, item := range n.Content {
		grants[i] = f.grant(strictyaml.Resolve(item), rights)
	}
	return grants
}

func (f *reader) grant(n *yaml.Node, rights []string) Grant {
	form := strictyaml.Shape{
		What: "a grant", Example: "{people: members, channels: C012AB3CD, namespaces: shop, actions: view}",
		Required: []string{"people", "channels", "actions"},
		Optional: []string{
			"clusters", "nodes", "exceptNamespaces", "workloads", "selector",
			"replicas", "maxCPU", "maxMemory", "maxDuration", "requireReason", "approval",
		},
	}
	if strictyaml.HasKey(n, "nodes") {
		form.Optional = append(form.Optional, "namespaces")
	} else {
		form.Required = append(form.Required, "namespaces")
	}
	keys := f.Fields(n, form)
	g := Grant{
		Line:       n.Line,
		People:     f.Words(keys["people"], "people", strictyaml.OrWord(Members, CheckPerson)),
		Channels:   f.Words(keys["channels"], "channels", strictyaml.OrWord(AnyChannel, checkChannelOrPattern)),
		Clusters:   f.Words(keys["clusters"], "clusters", checkClusterGlob),
		Namespaces: f.Words(keys["namespaces"], "namespaces", checkGlob),
		Nodes:      f.Words(keys["nodes"], "nodes", checkNodeGlob),
		Actions:    f.Words(keys["actions"], "actions", checkAction(rights)),
		MaxCPU: f.ceiling(keys["maxCPU"], "maxCPU",
			strictyaml.Matching(cpuPattern, "is not an amount of CPU", "write cores or millicores, such as 2, 0.5 or 500m")),
		MaxMemory: f.ceiling(keys["maxMemory"], "maxMemory",
			strictyaml.Matching(memoryPattern, "is not an amount of memory", "write a number and a unit, such as 512Mi or 4Gi")),
		RequireReason: f.Flag(keys["requireReason"], "requireReason"),

		ExceptNamespaces: f.Words(keys["exceptNamespaces"], "exceptNamespaces", checkGlob),
		Workloads:        f.Words(keys["workloads"], "workloads", checkWorkloadGlob),
		Selector:         f.selector(keys["selector"]),
		MaxDuration:      f.duration(keys["maxDuration"], "maxDuration"),
	}
	g.MinReplicas, g.MaxReplicas = f.replicas(keys["replicas"])
	approval := f.Fields(keys["approval"], strictyaml.Shape{
		What: "approval", Example: "{approvers: [S012AB3CD]}",
		Required: []string{"approvers"}, Optional: []string{"emergency", "channel"},
	})
	g.Approvers = f.Words(approval["approvers"], "approvers", CheckPerson)
	g.Emergency = f.Words(approval["emergency"], "emergency", CheckPerson)
	g.ApprovalChannel = f.Word(approval["channel"], "channel", CheckChannel)

	if slices.Contains(g.People, Members) && slices.Contains(g.Channels, AnyChannel) {
		f.Add(keys["channels"].Line, `channels: "any" is for named people only, since any member can invite the bot to a channel`,
			"list channel IDs, or name users and groups in place of members")
	}
	if slices.Contains(g.People, Members) && slices.ContainsFunc(g.Channels, isPattern) {
		f.Add(keys["channels"].Line, "channels: a name or a pattern is for named people only, since any member can name a channel",
			"list channel IDs, or name users and groups in place of members")
	}
	f.nodeActions(g, keys)
	f.narrowing(g, keys)
	onlyReads := len(g.Actions) > 0 && len(g.Actions) >= len(keys["actions"].Content) &&
		!slices.ContainsFunc(g.Actions, func(right string) bool { return !changesNothing(right) })
	if onlyReads && (g.RequireReason || len(g.Approvers) > 0) {
		f.Add(n.Line, "this grant asks for a reason or approval, which view and logs never need",
			"remove that key, or add an action that changes something")
	}
	if onlyReads && g.MaxDuration > 0 {
		f.Add(keys["maxDuration"].Line, "maxDuration limits changes, and this grant only reads",
			"remove it, or add an action that changes something")
	}
	return g
}

func (f *reader) replicas(n *yaml.Node) (floor, ceiling *int32) {
	const example = "{min: 2, max: 20}"
	keys := f.Fields(n, strictyaml.Shape{What: "replicas", Example: example, Optional: []string{"min", "max"}})
	if keys != nil && len(n.Content) == 0 {
		f.Add(n.Line, "replicas sets no limit", "write it like "+example+", or remove it")
	}
	floor, ceiling = f.count(keys["min"], "min"), f.count(keys["max"], "max")
	if floor != nil && ceiling != nil && *floor > *ceiling {
		f.Add(n.Line, fmt.Sprintf("replicas: min %d is above max %d", *floor, *ceiling), "swap them")
	}
	return floor, ceiling
}

func (f *reader) byChannel(n *yaml.Node, key, example string, check strictyaml.Rule) map[string]string {
	entries, _ := f.Entries(n, key, "{C012AB3CD: "+example+"}")
	byChannel := map[string]string{}
	for _, e := range entries {
		byChannel[f.Word(e.Key, key, CheckChannel)] = f.Word(e.Value, key, check)
	}
	return byChannel
}

func (f *reader) kubernetesCheck(n *yaml.Node) (enabled bool, byUser map[string]Identity) {
	keys := f.Fields(n, strictyaml.Shape{
		What: "kubernetesCheck", Example: "{enabled: true}",
		Required: []string{"enabled"}, Optional: []string{"users"},
	})
	entries, _ := f.Entries(keys["users"], "users", "{U012AB3CD: {username: alice}}")
	byUser = map[string]Identity{}
	for _, e := range entries {
		user := f.Fields(e.Value, strictyaml.Shape{
			What: "a user", Example: "{username: alice, groups: [sre]}",
			Optional: []string{"username", "groups"},
		})
		byUser[f.Word(e.Key, "users", checkUser)] = Identity{
			Name:   f.Word(user["username"], "username", checkKubernetesName),
			Groups: f.Words(user["groups"], "groups", checkKubernetesName),
		}
	}
	return f.Flag(keys["enabled"], "enabled"), byUser
}
