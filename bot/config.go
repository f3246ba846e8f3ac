package bot

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// Config is everything the bot needs to run. docs/configuration.md explains each setting.
type Config struct {
	Slack         Slack
	CommandPrefix string
	AuditChannel  string

	// Home is the first cluster. ClustersFile, if set, lists more.
	Home         Cluster
	ClustersFile string

	Access   Access
	Links    Links
	Timeouts Timeouts

	// Listen is the address of /healthz, /readyz and /metrics. Empty means 127.0.0.1:8080.
	Listen string
	Log    *slog.Logger
}

// These parts of a [Config] are declared by the packages that use them, so that a setting is not copied on its way there.
type (
	// Slack is the connection to Slack.
	Slack = chat.Config
	// Cluster is one cluster, and what the bot may do there.
	Cluster = fleet.Spec
	// Prometheus is where a cluster's figures are.
	Prometheus = throttling.Config
	// Alertmanager is where its alerts are.
	Alertmanager = fleet.Alertmanager
	// Links lead from a card to a team's own pages.
	Links = view.Links
)

// Access says who may use the bot.
type Access struct {
	// PolicyFile, if set, takes the place of the lists.
	PolicyFile                         string
	Channels, Operators, NodeOperators []string
}

// Timeouts bound the waits of a change. Left at zero, they are 5, 30 and 15 minutes.
type Timeouts struct{ Confirm, Approval, Follow time.Duration }

func (c Config) withDefaults() Config {
	c.Timeouts.Confirm = cmp.Or(c.Timeouts.Confirm, 5*time.Minute)
	c.Timeouts.Approval = cmp.Or(c.Timeouts.Approval, 30*time.Minute)
	c.Timeouts.Follow = cmp.Or(c.Timeouts.Follow, 15*time.Minute)
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:8080")
	c.Home.Name = cmp.Or(c.Home.Name, "kubernetes")
	c.Home.StateNamespace = cmp.Or(c.Home.StateNamespace, "default")
	c.Log = cmp.Or(c.Log, slog.Default())
	return c
}

func (c Config) slack() chat.Config {
	c.Slack.Log = c.Log
	return c.Slack
}
