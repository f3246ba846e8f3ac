package fleet

import (
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/bot/internal/engine"
	"github.com/deckhand-bot/deckhand/internal/credentials"
)

// Alertmanager says how to ask an Alertmanager about one cluster. All but URL is optional.
type Alertmanager struct {
	URL, TokenFile, Tenant string
	// The cluster's alerts have the value Cluster in the label ClusterLabel.
	ClusterLabel, Cluster string
}

// Client returns nil if there is no URL. A job's writes pass the same fence as those to its cluster.
func (a Alertmanager) Client() *alertmanager.Client {
	if a.URL == "" {
		return nil
	}
	return &alertmanager.Client{
		URL: a.URL, ClusterLabel: a.ClusterLabel, Cluster: a.Cluster,
		Transport: engine.Fence(credentials.Transport{URL: a.URL, TokenFile: a.TokenFile, Tenant: a.Tenant}),
	}
}
