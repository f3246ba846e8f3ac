package policy

import (
	"regexp"
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

var (
	clusterName = regexp.MustCompile(`^[a-z]([a-z0-9.-]{0,61}[a-z0-9])?$`)
	clusterGlob = regexp.MustCompile(`^[a-z*?]([a-z0-9*?.-]{0,61}[a-z0-9*?])?$`)
)

// CheckCluster is the rule for a cluster's name. It starts with a letter, since in "scale in 5" the word after "in" is a count.
func CheckCluster(value string) (problem, fix string) {
	const advice = "start with a letter, and use at most 63 lower-case letters, digits, hyphens and dots"
	return strictyaml.Matching(clusterName, "is not a cluster's name", advice)(value)
}

func checkClusterGlob(value string) (problem, fix string) {
	const advice = `use lower-case letters, digits, hyphens, dots, * and ?, as in "prod-*"`
	return strictyaml.Matching(clusterGlob, "is not a cluster's name or a glob", advice)(value)
}

// In returns the policy of one cluster: the grants that name it and, for the home cluster, those that name none. So a policy that was
// written for one cluster never comes to cover a second.
func (p *Policy) In(cluster string, isHome bool) *Policy {
	narrow := *p
	narrow.grants = nil
	for _, g := range p.grants {
		if len(g.Clusters) == 0 && isHome || slices.Contains(g.Clusters, All) || matchesAny(g.Clusters, cluster) {
			narrow.grants = append(narrow.grants, g)
		}
	}
	return &narrow
}

// WithCluster returns a copy of the policy that also has the grants of [Simple] and [Policy.WithNodeOperators], for one more cluster.
func (p *Policy) WithCluster(cluster string, channels, operators, nodeOperators []string) *Policy {
	wider := *p
	wider.grants = slices.Clone(p.grants)
	for _, g := range Simple(channels, operators).WithNodeOperators(nodeOperators).grants {
		g.Clusters = []string{cluster}
		wider.grants = append(wider.grants, g)
	}
	return &wider
}

// DefaultCluster returns the cluster that a command means in a channel if it names none, or "".
func (p *Policy) DefaultCluster(channel string) string { return p.defaultClusters[channel] }

// UnknownClusters lists the names and globs in the policy that match none of the clusters.
func (p *Policy) UnknownClusters(clusters []string) []string {
	var named []string
	for _, g := range p.grants {
		named = append(named, g.Clusters...)
	}
	for _, cluster := range p.defaultClusters {
		named = append(named, cluster)
	}
	slices.Sort(named)
	return slices.DeleteFunc(slices.Compact(named), func(glob string) bool {
		return glob == All || slices.ContainsFunc(clusters, func(cluster string) bool { return matchesAny([]string{glob}, cluster) })
	})
}
