package placement

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestExplain(t *testing.T) {
	t.Parallel()
	const nodes = `
- {metadata: {labels: {pool: gpu}}, spec: {taints: [{key: gpu, value: "yes", effect: NoSchedule}]}, status: {allocatable: {cpu: 32}}}
- {metadata: {labels: {pool: web}}, status: {allocatable: {cpu: 4}}}`
	const eight, taint = `containers: [{resources: {requests: {cpu: 8}}}]`, "1 node(s) had untolerated taint(s)"
	for _, each := range []struct{ spec, reasons, nodes, want string }{
		{eight, "2 Insufficient cpu", "", "Room: it asks for cpu 8."},
		{eight, "2 Insufficient cpu", nodes, "Room: it asks for cpu 8."},
		{
			eight + ", nodeSelector: {pool: web}", "1 Insufficient cpu, " + taint, nodes,
			"Room: it asks for cpu 8. The largest node that it could take has cpu 4, so it would not fit an empty one either.",
		},
		{eight + ", initContainers: [{resources: {requests: {cpu: 9}}}]", "1 Too many pods", "", "Room: it asks for cpu 9."},
		{eight, taint, "", "It asks for cpu 8. | Taints: it tolerates none."},
		{eight + ", tolerations: [{key: spot}]", taint, "", "It asks for cpu 8. | Taints: it tolerates only these: spot."},
		{eight, taint, nodes, "It asks for cpu 8. | Taints: it does not tolerate these, on nodes that it could take: gpu=yes:NoSchedule."},
		{eight, "1 node(s) were unschedulable. preemption: 1 Insufficient cpu", "", "It asks for cpu 8."},
		{
			`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
				{nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a, b]}]}]}}}`,
			"2 node(s) didn't match Pod's node affinity/selector", "",
			"It asks for no CPU and no memory. | Affinity: it needs a node with these labels: zone In a|b.",
		},
		{
			eight + `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
				[{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}`,
			"2 node(s) didn't match pod anti-affinity rules", "",
			"It asks for cpu 8. | Affinity: it must not share its zone with a pod that has app=db.",
		},
	} {
		var pod corev1.Pod
		var known []corev1.Node
		if a, b := yaml.Unmarshal([]byte("{"+each.spec+"}"), &pod.Spec), yaml.Unmarshal([]byte(each.nodes), &known); a != nil || b != nil {
			t.Fatal(each.spec, a, b)
		}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Message: "0/2 nodes are available: " + each.reasons}}
		if got := strings.Join(Explain(&pod, known), " | "); got != each.want {
			t.Errorf("%s, for %q:\n got %s\nwant %s", each.spec, each.reasons, got, each.want)
		}
	}
}
