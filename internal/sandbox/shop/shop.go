// Package shop is the demo's application, a small online shop, and the incidents
// that can befall it. It needs the simulated nodes of package node.
package shop

import (
	"context"
	_ "embed"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// waitTimeout bounds a wait that takes seconds on an idle machine.
const waitTimeout = 3 * time.Minute

//go:embed shop.yaml
var manifests []byte

// Install creates the namespace and the shop in it, and returns once every
// workload is ready.
func Install(ctx context.Context, config *rest.Config, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := cluster.CreateNamespace(ctx, client, namespace); err != nil {
		return err
	}
	if err := cluster.Apply(ctx, config, namespace, manifests); err != nil {
		return err
	}
	for kind, names := range map[string][]string{
		"deployment":  {"web", "checkout", "payments", "search"},
		"statefulset": {"db", "report-worker"},
		"daemonset":   {"log-agent"},
	} {
		for _, name := range names {
			if err := cluster.WaitReady(ctx, client, namespace, kind, name); err != nil {
				return err
			}
		}
	}
	return nil
}
