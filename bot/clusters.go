package bot

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/clusterfile"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
)

// otherClusters reads ClustersFile, if there is one. Its error gives one fault on each line.
func (c Config) otherClusters() ([]clusterfile.Cluster, error) {
	if c.ClustersFile == "" {
		return nil, nil
	}
	data, err := os.ReadFile(c.ClustersFile)
	if err != nil {
		return nil, fmt.Errorf("read the file of clusters: %w", err)
	}
	others, err := clusterfile.Parse(data, clusterfile.Home{
		Name: c.Home.Name, HasPolicy: c.Access.PolicyFile != "",
		HasNodes: c.Home.Options.IsOn(actions.IntegrationNodes), HasArgoCD: c.Home.Options.IsOn(actions.IntegrationArgoCD),
	})
	if err != nil {
		return nil, fmt.Errorf("the file of clusters %s is not valid:\n%w", c.ClustersFile, err)
	}
	return others, nil
}

// policy returns the rules for every cluster.
func (c Config) policy(others []clusterfile.Cluster) (*policy.Policy, error) {
	if c.Access.PolicyFile != "" {
		return access.ReadPolicy(c.Access.PolicyFile)
	}
	return c.simplePolicy(others), nil
}

// simplePolicy returns the rules of a bot that has no policy file.
func (c Config) simplePolicy(others []clusterfile.Cluster) *policy.Policy {
	rules := policy.Simple(c.Access.Channels, c.Access.Operators).WithNodeOperators(c.Access.NodeOperators)
	for _, other := range others {
		if !other.ArgoCDOnly {
			rules = rules.WithCluster(other.Name, other.Channels, other.Operators, other.NodeOperators)
		}
	}
	return rules
}

// clusters lists the bot's clusters, home first. They have the same integrations.
func (c Config) clusters(others []clusterfile.Cluster) []fleet.Spec {
	if len(others) > 0 {
		// Or a silence in one cluster would cover its namesakes in the others.
		c.Home.Alertmanager.ClusterLabel = cmp.Or(c.Home.Alertmanager.ClusterLabel, "cluster")
	}
	specs := []fleet.Spec{c.Home}
	options := c.Home.Options
	options.OwnPod = types.NamespacedName{}
	for _, other := range others {
		kubeconfig := other.Kubeconfig
		if !filepath.IsAbs(kubeconfig) {
			kubeconfig = filepath.Join(filepath.Dir(c.ClustersFile), kubeconfig)
		}
		options.ArgoCDDestinations = other.ArgoCDDestinations
		specs = append(specs, fleet.Spec{
			Name: other.Name, Kubernetes: fleet.FromKubeconfig(other.Name, kubeconfig, other.Context),
			Namespaces: other.Namespaces, StateNamespace: other.StateNamespace,
			ReadOnly: other.ReadOnly, Disabled: other.DisabledActions, Prometheus: c.prometheus(other.Name, other.PrometheusURL),
			Alertmanager: c.alertmanager(other.Name, other.AlertmanagerURL), Options: options, ArgoCDOnly: other.ArgoCDOnly,
		})
	}
	return specs
}

// alertmanager says how to ask the server at url about another cluster. Only the home cluster's server gets its token.
func (c Config) alertmanager(cluster, url string) Alertmanager {
	config := c.Home.Alertmanager
	if strings.TrimRight(url, "/") != strings.TrimRight(config.URL, "/") {
		config.TokenFile, config.Tenant = "", ""
	}
	config.URL, config.Cluster = url, cluster
	return config
}

// prometheus says how to ask the server at url about another cluster. Only the home cluster's server gets its token.
func (c Config) prometheus(cluster, url string) Prometheus {
	config := c.Home.Prometheus
	if strings.TrimRight(url, "/") != strings.TrimRight(config.URL, "/") {
		return Prometheus{URL: url}
	}
	config.URL, config.Cluster = url, cluster
	return config
}
