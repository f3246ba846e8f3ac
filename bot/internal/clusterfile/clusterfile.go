// Package clusterfile reads the file that lists the bot's clusters beside its home. docs/clusters.md describes it.
package clusterfile

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

// maxClusters is far beyond what was measured, and keeps a runaway file from opening thousands of watches.
const maxClusters = 100

// Cluster is one entry of the file.
type Cluster struct {
	Name string
	// Kubeconfig is a path. Context is empty for the file's current one.
	Kubeconfig, Context string
	// Namespaces is nil for all.
	Namespaces          []string
	StateNamespace      string
	Channels, Operators []string
	NodeOperators       []string
	ReadOnly            bool
	DisabledActions     []string
	PrometheusURL       string
	AlertmanagerURL     string
	// ArgoCDDestinations are what Argo CD calls the cluster, besides its name and its address.
	ArgoCDDestinations []string
	// ArgoCDOnly is set for a cluster in which the bot only reads and holds Applications. It has no more than a name and a kubeconfig.
	ArgoCDOnly bool
}

// Home is what the file has to fit with.
type Home struct {
	Name string
	// HasPolicy is set if a policy file says who may use each cluster.
	HasPolicy bool
	// HasNodes is set if the integration for nodes is on.
	HasNodes bool
	// HasArgoCD is set if the integration for Argo CD is on.
	HasArgoCD bool
}

// Parse reads the file. Its error is a [*strictyaml.ParseError], with every fault that could be found.
func Parse(data []byte, home Home) ([]Cluster, error) {
	f := &strictyaml.Reader{Item: "cluster"}
	top := f.Fields(f.Document(data), strictyaml.Shape{
		What: "the file", Example: "{version: 1, clusters: [...]}", Required: []string{"version", "clusters"},
	})
	f.Word(top["version"], "version", strictyaml.Version1)
	var clusters []Cluster
	switch list := top["clusters"]; {
	case list == nil:
	case list.Kind != yaml.SequenceNode:
		f.Add(list.Line, "clusters must be a list", `start each cluster with "- ", or write "clusters: []" for none`)
	case len(list.Content) > maxClusters:
		f.Add(list.Line, fmt.Sprintf("there are more than %d clusters", maxClusters), "share them out among several bots")
	default:
		names := []string{strings.ToLower(home.Name)}
		for _, item := range list.Content {
			cluster := read(f, strictyaml.Resolve(item), home)
			if cluster.Name != "" && slices.Contains(names, cluster.Name) {
				f.Add(item.Line, "the name "+strictyaml.Quote(cluster.Name)+" is taken, by the home cluster or an earlier entry", "choose another")
			}
			clusters, names = append(clusters, cluster), append(names, cluster.Name)
		}
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return clusters, nil
}

// isForArgoCD looks ahead for the key argocdOnly, on which an entry's other keys depend.
func isForArgoCD(f *strictyaml.Reader, n *yaml.Node) bool {
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == "argocdOnly" {
			return f.Flag(strictyaml.Resolve(n.Content[i+1]), "argocdOnly")
		}
	}
	return false
}

func readForArgoCD(f *strictyaml.Reader, n *yaml.Node, home Home) Cluster {
	keys := f.Fields(n, strictyaml.Shape{
		What: "a cluster that is joined for Argo CD alone", Example: "{name: management, kubeconfig: /etc/management, argocdOnly: true}",
		Required: []string{"name", "kubeconfig", "argocdOnly"}, Optional: []string{"context"},
	})
	if !home.HasArgoCD {
		f.Add(n.Line, "this cluster is joined for Argo CD, which is off", "add argocd to DECKHAND_INTEGRATIONS, or remove the cluster")
	}
	return Cluster{
		Name:       f.Word(keys["name"], "name", policy.CheckCluster),
		Kubeconfig: f.Word(keys["kubeconfig"], "kubeconfig", anyText),
		Context:    f.Word(keys["context"], "context", anyText),
		ArgoCDOnly: true,
	}
}

func read(f *strictyaml.Reader, n *yaml.Node, home Home) Cluster {
	if isForArgoCD(f, n) {
		return readForArgoCD(f, n, home)
	}
	keys := f.Fields(n, strictyaml.Shape{
		What: "a cluster", Example: "{name: prod-eu, kubeconfig: /etc/prod-eu, namespaces: [shop], stateNamespace: deckhand}",
		Required: []string{"name", "kubeconfig", "namespaces", "stateNamespace"},
		Optional: []string{
			"context", "channels", "operators", "nodeOperators", "readOnly", "disabledActions", "prometheusURL", "alertmanagerURL",
			"argocdDestinations", "argocdOnly",
		},
	})
	cluster := Cluster{
		Name:            f.Word(keys["name"], "name", policy.CheckCluster),
		Kubeconfig:      f.Word(keys["kubeconfig"], "kubeconfig", anyText),
		Context:         f.Word(keys["context"], "context", anyText),
		Namespaces:      f.Words(keys["namespaces"], "namespaces", strictyaml.OrWord(policy.All, policy.CheckNamespace)),
		StateNamespace:  f.Word(keys["stateNamespace"], "stateNamespace", policy.CheckNamespace),
		Channels:        f.Words(keys["channels"], "channels", policy.CheckChannel),
		Operators:       f.Words(keys["operators"], "operators", policy.CheckPerson),
		NodeOperators:   f.Words(keys["nodeOperators"], "nodeOperators", policy.CheckPerson),
		ReadOnly:        f.Flag(keys["readOnly"], "readOnly"),
		DisabledActions: f.Words(keys["disabledActions"], "disabledActions", checkSwitch),
		PrometheusURL:   f.Word(keys["prometheusURL"], "prometheusURL", anyText),
		AlertmanagerURL: f.Word(keys["alertmanagerURL"], "alertmanagerURL", anyText),
	}
	cluster.ArgoCDDestinations = f.Words(keys["argocdDestinations"], "argocdDestinations", anyText)
	if slices.Contains(cluster.Namespaces, policy.All) {
		if len(cluster.Namespaces) > 1 {
			f.Add(keys["namespaces"].Line, "namespaces: * stands beside names", "keep either * or the names")
		}
		cluster.Namespaces = nil
	}
	// A rule would quote the address, which may hold a password.
	if cluster.PrometheusURL != "" && !isWebAddress(cluster.PrometheusURL) {
		f.Add(keys["prometheusURL"].Line, "prometheusURL is not an http or https address", "write it like http://prometheus.monitoring:9090")
	}
	if cluster.AlertmanagerURL != "" && !isWebAddress(cluster.AlertmanagerURL) {
		f.Add(keys["alertmanagerURL"].Line, "alertmanagerURL is not an http or https address", "write it like http://alertmanager:9093")
	}
	switch named := keys["channels"] != nil || keys["operators"] != nil; {
	case keys == nil:
	case named && home.HasPolicy:
		f.Add(n.Line, "this cluster has channels or operators, and there is a policy file", "write them as a grant with the key clusters")
	case !named && !home.HasPolicy:
		f.Add(n.Line, "nobody may use this cluster", "give it channels or operators, or use a policy file")
	}
	switch list := keys["nodeOperators"]; {
	case list == nil:
	case home.HasPolicy:
		f.Add(list.Line, "this cluster has nodeOperators, and there is a policy file", "write them as a grant with the keys clusters and nodes")
	case !home.HasNodes:
		f.Add(list.Line, "this cluster has nodeOperators, and nodes are off", "add nodes to DECKHAND_INTEGRATIONS, or remove the key")
	}
	return cluster
}

func anyText(string) (problem, fix string) { return "", "" }

func checkSwitch(value string) (problem, fix string) {
	switches := slices.DeleteFunc(rights.Names(), func(name string) bool { return name == string(rights.View) })
	if slices.Contains(switches, value) {
		return "", ""
	}
	return "is not an action that can be switched off", strictyaml.DidYouMean(value, switches)
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Hostname() != "" && (address.Scheme == "http" || address.Scheme == "https")
}
