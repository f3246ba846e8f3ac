package kubetest_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func TestWorkloadBecomesReady(t *testing.T) {
	ns := kubetest.New(t)
	ns.Apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "registry.k8s.io/pause:3.10"}]}
`)
	ns.WaitReady("Deployment", "web")
}
