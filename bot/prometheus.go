package bot

import (
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
)

// prometheus says how to ask the server at url about a cluster. Only the home cluster's server gets its token.
func (c Config) prometheus(cluster, url string) throttling.Config {
	if strings.TrimRight(url, "/") != strings.TrimRight(c.PrometheusURL, "/") {
		return throttling.Config{URL: url}
	}
	label, homeValue, stated := strings.Cut(c.PrometheusClusterLabel, "=")
	if stated && cluster == c.ClusterName {
		cluster = homeValue
	}
	return throttling.Config{URL: url, TokenFile: c.PrometheusTokenFile, Tenant: c.PrometheusTenant, ClusterLabel: label, Cluster: cluster}
}
