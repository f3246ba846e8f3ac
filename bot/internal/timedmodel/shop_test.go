package timedmodel

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

// The autoscaler's workload does not exist, so that its controller is no outsider.
const shop = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  labels:
    kustomize.toolkit.fluxcd.io/name: shop
    kustomize.toolkit.fluxcd.io/namespace: flux
    kustomize.toolkit.fluxcd.io/reconcile: enabled
spec:
  replicas: 1
  selector: {matchLabels: {app: cart}}
  template: {metadata: {labels: {app: cart}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 30m, memory: 64Mi}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: queue}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: queue}, minReplicas: 2, maxReplicas: 4}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 0 3 29 2 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
`

const manifest = `{scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: queue}, minReplicas: %d, maxReplicas: %d,
  metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: %d}}}]}`

// wishes returns what a person may ask for next, by subject. Each wish is one change, or the members of a group.
func (m *model) wishes() map[string][][]actions.Change {
	on := func(kind actions.Kind, name string, action actions.Action) actions.Change {
		return actions.Change{Target: actions.Target{Namespace: m.shop.Name, Kind: kind, Name: name}, Action: action}
	}
	upTo := func(most int32) *int32 { return new(1 + m.random.Int32N(most)) }
	either := func() bool { return m.random.IntN(3) > 0 }
	cpu := func() *resource.Quantity { return resource.NewMilliQuantity(10*int64(*upTo(6)), resource.DecimalSI) }
	scale := func(name string) actions.Change {
		return on(actions.KindDeployment, name, actions.Scale{To: *upTo(4) - 1})
	}
	queue := func(action actions.Action) actions.Change { return on(actions.KindAutoscaler, "queue", action) }
	db := func(resize actions.Resize) actions.Change { return on(actions.KindStatefulSet, "db", resize) }
	return map[string][][]actions.Change{
		"counts": {
			{scale("web")}, {scale("cart")}, {scale("web"), scale("cart")},
			{on(actions.KindDeployment, "web", actions.Pause{Paused: either()})},
			{on(actions.KindDeployment, "cart", actions.Hold{})},
			{on(actions.KindDeployment, "cart", actions.Hold{}), scale("cart")},
		},
		"bounds": {
			{queue(actions.Bounds{Min: upTo(9)})}, {queue(actions.Bounds{Max: upTo(12)})}, {queue(actions.Bounds{Max: new(8 + *upTo(4))})},
			{queue(actions.Bounds{CPU: upTo(90)})}, {queue(actions.Bounds{Min: upTo(6), Max: new(5 + *upTo(6))})},
			{queue(actions.Bounds{Min: new(4 + *upTo(4))}), scale("web")},
			{queue(actions.EditAutoscaler{YAML: fmt.Sprintf(manifest, *upTo(3), 3+*upTo(9), *upTo(90))})},
		},
		// Memory only grows. A revert that raised it would wait behind the CPU that no node has, and the pod would rightly count as
		// having the timed size.
		"sizes": {
			{db(actions.Resize{CPU: actions.Size{Request: cpu()}})}, {db(actions.Resize{CPU: actions.Size{Limit: cpu()}})},
			{db(actions.Resize{Pods: 1, Memory: actions.Size{Request: resource.NewQuantity(int64(1+*upTo(4))<<23, resource.BinarySI)}})},
			{on(actions.KindPod, "db-1", actions.Resize{CPU: actions.Size{Request: cpu()}})},
			{db(actions.Resize{CPU: actions.Size{Request: new(resource.MustParse("900"))}})},
		},
		"switches": {
			{on(actions.KindCronJob, "nightly", actions.Suspend{Suspended: either()})},
			{{Target: actions.Target{Kind: actions.KindNode, Name: m.node}, Action: actions.Cordon{Cordoned: either()}}},
		},
	}
}

// objects returns all that a change could have altered.
func (m *model) objects() map[string]any {
	ctx, client, name, all := m.t.Context(), m.shop.Client, m.shop.Name, metav1.ListOptions{}
	found := map[string]any{}
	deployments, err := client.AppsV1().Deployments(name).List(ctx, all)
	m.must(err)
	for _, each := range deployments.Items {
		found[each.Name], found[each.Name+" labels"] = each.Spec, each.Labels
	}
	pods, err := client.CoreV1().Pods(name).List(ctx, metav1.ListOptions{LabelSelector: "app=db"})
	m.must(err)
	for _, each := range pods.Items {
		found[each.Name] = each.Spec.Containers[0].Resources
	}
	autoscaler, err := client.AutoscalingV2().HorizontalPodAutoscalers(name).Get(ctx, "queue", metav1.GetOptions{})
	m.must(err)
	cronJob, err := client.BatchV1().CronJobs(name).Get(ctx, "nightly", metav1.GetOptions{})
	m.must(err)
	node, err := client.CoreV1().Nodes().Get(ctx, m.node, metav1.GetOptions{})
	m.must(err)
	found["queue"], found["nightly"], found["node"] = autoscaler.Spec, cronJob.Spec, node.Spec.Unschedulable
	return found
}
