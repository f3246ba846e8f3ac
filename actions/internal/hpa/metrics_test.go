package hpa

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"
)

func TestEachMetricHasItsOwnReading(t *testing.T) {
	t.Parallel()
	const manifest = `
spec:
  metrics:
  - {type: Resource, resource: {name: cpu, target: {averageValue: 400m}}}
  - {type: Resource, resource: {name: cpu, target: {averageUtilization: 70}}}
  - {type: External, external: {metric: {name: backlog}, target: {value: "30"}}}
  - {type: External, external: {metric: {name: backlog}, target: {value: "5"}}}
  - {type: Resource, resource: {name: memory, target: {averageUtilization: 80}}}
status:
  currentReplicas: 4
  currentMetrics:
  - {type: Resource, resource: {name: cpu, current: {averageValue: 137m}}}
  - {type: Resource, resource: {name: cpu, current: {averageValue: 137m, averageUtilization: 137}}}
  - {type: External, external: {metric: {name: backlog}, current: {value: "12"}}}
  - {type: Resource, resource: {name: memory, current: {averageUtilization: 20}}}
`
	var autoscaler autoscalingv2.HorizontalPodAutoscaler
	if err := yaml.UnmarshalStrict([]byte(manifest), &autoscaler); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"CPU at 137m (target 400m)", "CPU at 137% (target 70%)", "backlog at 12 (target 30)", "backlog unknown (target 5)",
		"memory at 20% (target 80%)",
	}
	if diff := cmp.Diff(want, Load(&autoscaler)); diff != "" {
		t.Error(diff)
	}
	if demand := Demand(&autoscaler); demand != 8 {
		t.Errorf("the load calls for %d replicas, want 8", demand)
	}
}
