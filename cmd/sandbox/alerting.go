package main

import (
	"context"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// alerting takes the demo's alerts to Slack: through the real Alertmanager if that is on the path, and otherwise straight there.
type alerting struct {
	standIn *slack.Server
	server  *alertmanager.Server
	// cluster is the label that Prometheus would put on each alert.
	cluster string
}

// startAlerting tells the bot of the Alertmanager that it starts, if it starts one.
func startAlerting(ctx context.Context, kube *cluster.Cluster, standIn *slack.Server, settings sandbox.Settings) (alerting, error) {
	program, installed := alertmanager.Find()
	if !installed {
		return alerting{standIn: standIn}, nil
	}
	server, err := alertmanager.Start(ctx, kube, program, func(payload []byte) {
		_, _ = standIn.PostAsApp(slack.Ops, payload) // The channel exists, and the message is Alertmanager's own.
	})
	if err == nil {
		settings["DECKHAND_ALERTMANAGER_URL"] = server.URL
	}
	return alerting{standIn, server, settings["DECKHAND_CLUSTER_NAME"]}, err
}

func (a alerting) fire(ctx context.Context, alert shop.Alert) error {
	if a.server != nil {
		alert.Labels["cluster"] = a.cluster
		return a.server.Fire(ctx, alert.Labels, map[string]string{"description": alert.Description})
	}
	_, err := a.standIn.PostAsApp(slack.Ops, alert.Message())
	return err
}

func (a alerting) stop() {
	if a.server != nil {
		_ = a.server.Stop() // The demo is over either way.
	}
}
