package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
)

const secondCluster = "prod-eu"

// secondGrant goes at the end of the demo's policy, and gives the team the second shop.
const secondGrant = `
  - {people: *team, channels: *channels, clusters: [` + secondCluster + `], namespaces: [shop], actions: ["*"]}
`

// joinSecond starts another control plane with a shop of its own, and adds it to the bot's settings. Stop is valid even with an error.
func (d demo) joinSecond(ctx context.Context, dir string, settings sandbox.Settings) (stop func(), err error) {
	d.say("Starting the cluster %s…", secondCluster)
	kube, err := cluster.Start(ctx, cluster.Options{Progress: d.out})
	if err != nil {
		return func() {}, err
	}
	nodes, err := node.Start(ctx, kube.Config, slowPods)
	if err != nil {
		return kube.Stop, err
	}
	stop = func() { nodes.Stop(); kube.Stop() }
	if err := shop.Install(ctx, kube.Config, shopNamespace); err != nil {
		return stop, err
	}
	account, err := install.Integrations.Apply(ctx, kube.Config, stateNamespace, shopNamespace)
	if err != nil {
		return stop, err
	}
	if err := cluster.WriteKubeconfig(account, filepath.Join(dir, secondCluster)); err != nil {
		return stop, err
	}
	if err := os.WriteFile(settings["DECKHAND_POLICY"], []byte(string(policy)+secondGrant), 0o600); err != nil {
		return stop, err
	}
	settings["DECKHAND_CLUSTERS"] = filepath.Join(dir, "clusters.yaml")
	file := fmt.Sprintf("{version: 1, clusters: [{name: %s, kubeconfig: %[1]s, namespaces: %s, stateNamespace: %s}]}",
		secondCluster, shopNamespace, stateNamespace)
	d.say("Its kubeconfig is %s. Try /kube clusters and /scale web 5 in %s", quote(kube.Kubeconfig), secondCluster)
	return stop, os.WriteFile(settings["DECKHAND_CLUSTERS"], []byte(file), 0o600)
}
