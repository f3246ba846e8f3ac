package bot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
		Name: c.ClusterName, HasPolicy: c.PolicyFile != "", HasNodes: slices.Contains(c.Integrations, actions.IntegrationNodes),
	})
	if err != nil {
		return nil, fmt.Errorf("the file of clusters %s is not valid:\n%w", c.ClustersFile, err)
	}
	return others, nil
}

// policy returns the rules for every cluster.
func (c Config) policy(others []clusterfile.Cluster) (*policy.Policy, error) {
	if c.PolicyFile != "" {
		return access.ReadPolicy(c.PolicyFile)
	}
	rules := policy.Simple(c.Channels, c.Operators).WithNodeOperators(c.NodeOperators)
	for _, other := range others {
		rules = rules.WithCluster(other.Name, other.Channels, other.Operators, other.NodeOperators)
	}
	return rules, nil
}

// clusters lists the bot's clusters, home first. They have the same integrations.
func (c Config) clusters(others []clusterfile.Cluster) []fleet.Spec {
	home := fleet.Spec{
		Name: c.ClusterName, Kubernetes: c.Kubernetes, Namespaces: c.Namespaces, StateNamespace: c.StateNamespace,
		ReadOnly: c.ReadOnly, Disabled: c.DisabledActions, Prometheus: c.prometheus(c.ClusterName, c.PrometheusURL),
		Options: actions.Options{
			Integrations: c.Integrations, ScalableKinds: c.ScalableKinds,
			ArgoCDNamespace: c.ArgoCDNamespace, ImageRollbackOnly: c.ImageRollbackOnly,
		},
	}
	specs := []fleet.Spec{home}
	specs[0].Options.OwnPod = c.OwnPod
	for _, other := range others {
		kubeconfig := other.Kubeconfig
		if !filepath.IsAbs(kubeconfig) {
			kubeconfig = filepath.Join(filepath.Dir(c.ClustersFile), kubeconfig)
		}
		specs = append(specs, fleet.Spec{
			Name: other.Name, Kubernetes: fleet.FromKubeconfig(other.Name, kubeconfig, other.Context),
			Namespaces: other.Namespaces, StateNamespace: other.StateNamespace,
			ReadOnly: other.ReadOnly, Disabled: other.DisabledActions, Prometheus: c.prometheus(other.Name, other.PrometheusURL),
			Options: home.Options,
		})
	}
	return specs
}
