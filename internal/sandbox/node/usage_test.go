package node_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

func TestAutoscalerFollowsSharedDemand(t *testing.T) {
	f := setUp(t)
	f.Apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 100}}}]`)
	f.WaitReady("deployment", "web")
	f.check(node.SetCPUDemand(t.Context(), f.Client, f.Name, "deployment", "web", "300m"))

	client, err := metrics.NewForConfig(f.Config)
	f.check(err)
	kubetest.Eventually(t, "three pods to share the load", func() bool {
		list, err := client.MetricsV1beta1().PodMetricses(f.Name).List(t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
		f.check(err)
		var usage []string
		for _, pod := range list.Items {
			usage = append(usage, pod.Containers[0].Usage.Cpu().String())
		}
		return strings.Join(usage, " ") == "100m 100m 100m"
	})
	sets, err := f.Client.AppsV1().ReplicaSets(f.Name).List(t.Context(), metav1.ListOptions{})
	f.check(err)
	if len(sets.Items) != 1 {
		t.Errorf("setting the demand caused a rollout: %d ReplicaSets", len(sets.Items))
	}
	if err := node.SetCPUDemand(t.Context(), f.Client, f.Name, "deployment", "web", "lots"); err == nil {
		t.Error("a demand that is no amount was accepted")
	}
}

func TestThrottlingFollowsTheLimitInForce(t *testing.T) {
	f := setUp(t)
	f.needsMinor(33)
	f.createPod("p", node.CPUDemand+": '2'", app("500m", "128Mi"))
	f.await("p", "ready", ready)
	if share := f.throttledShare(); share < 0.65 || share > 0.85 {
		t.Errorf("throttled share under a quarter of the demand = %.2f, want about 0.75", share)
	}
	f.resize("p", app("2", "128Mi"))
	f.awaitLayers("allocated 2, actual 2")
	if share := f.throttledShare(); share != 0 {
		t.Errorf("throttled share after the resize = %.2f, want 0", share)
	}
}

// throttledShare watches pod p for twenty periods or more.
func (f fixture) throttledShare() (share float64) {
	f.t.Helper()
	firstPeriods, firstThrottled := f.scrape()
	kubetest.Eventually(f.t, "twenty periods to pass", func() bool {
		periods, throttled := f.scrape()
		share = (throttled - firstThrottled) / (periods - firstPeriods)
		return periods-firstPeriods >= 20
	})
	return share
}

func (f fixture) scrape() (periods, throttled float64) {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.Nodes.CadvisorURL(), http.NoBody)
	f.check(err)
	response, err := http.DefaultClient.Do(request)
	f.check(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	f.check(err)
	read := func(metric string) (value float64) {
		_, rest, _ := strings.Cut(string(body), fmt.Sprintf(`%s{container="app",namespace=%q,pod="p"} `, metric, f.Name))
		if _, err := fmt.Sscan(rest, &value); err != nil {
			f.t.Fatalf("no %s for the pod in:\n%s", metric, body)
		}
		return value
	}
	return read("container_cpu_cfs_periods_total"), read("container_cpu_cfs_throttled_periods_total")
}
