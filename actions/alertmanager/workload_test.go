package alertmanager

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/deckhand-bot/deckhand/actions"
)

var shared = &Client{ClusterLabel: "cluster", Cluster: "eu"}

func picks(workload actions.Target, labels map[string]string) bool {
	standard, others := shared.Selectors(workload, []string{"scaler"})
	return len(Picked([]Alert{{Labels: labels}}, slices.Concat(standard, others)...)) > 0
}

// podOf names a pod as the workload's controller and the API server do.
func podOf(workload actions.Target, seed int) string {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, workload.Name, seed)
	prefix := workload.Name + "-"
	switch workload.Kind {
	case actions.KindStatefulSet:
		return fmt.Sprint(prefix, seed)
	case actions.KindDeployment:
		prefix += rand.SafeEncodeString(fmt.Sprint(hash.Sum32())) + "-"
	case actions.KindCronJob:
		prefix += fmt.Sprint(29000000+seed, "-")
	}
	return prefix[:min(len(prefix), keptLength)] + rand.SafeEncodeString(fmt.Sprintf("%08x", hash.Sum32()))[:5]
}

func TestAWorkloadsSelectorsPickItsPodsAndNoOthers(t *testing.T) {
	t.Parallel()
	kinds := []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet, actions.KindCronJob}
	for _, length := range []int{3, 46, 47, 48, 49, 51} {
		for _, kind := range kinds {
			own := actions.Target{Namespace: "shop", Kind: kind, Name: strings.Repeat("web.", 14)[:length-1] + "a"}
			for seed := range 2 {
				on := func(workload actions.Target) map[string]string {
					return map[string]string{"cluster": "eu", "namespace": "shop", "pod": podOf(workload, seed), "app": own.Name}
				}
				if !picks(own, on(own)) {
					t.Errorf("%s misses %s", own, on(own)["pod"])
				}
				for i, suffix := range []string{"-api", "-https", "a", "-db"} {
					other := actions.Target{Kind: kinds[(i+seed)%len(kinds)], Name: own.Name + suffix}
					if picks(own, on(other)) {
						t.Errorf("%s picks %s, which is of %s", own, on(other)["pod"], other)
					}
				}
			}
		}
	}
}

func TestWhichAlertsAreAWorkloads(t *testing.T) {
	t.Parallel()
	const exporter = "kps-kube-state-metrics"
	for _, tt := range []struct {
		name, labels string
		want         bool
	}{
		{"web", "deployment=web pod=" + exporter + "-5d6f7b8c9d-q7w2z", true},
		{"web", "horizontalpodautoscaler=scaler", true},
		{"web", "service=web", true},
		{"web", "deployment=web-api", false},
		{"web", "statefulset=web", false},
		{"web", "app=web deployment=web-api", false},
		{"web", "resourcequota=compute", false},
		{"web", "deployment=web namespace=blog", false},
		{"web", "deployment=web cluster=us", false},
		{"web", "deployment=web cluster=", false},
		{exporter, "deployment=" + exporter, true},
		{exporter, "node=node-1 service=" + exporter + " pod=" + exporter + "-5d6f7b8c9d-q7w2z", false},
		{strings.Repeat("a", 60), "pod=" + strings.Repeat("a", 58) + "x2x4z", false},
	} {
		labels := map[string]string{"namespace": "shop", "cluster": "eu"}
		for pair := range strings.FieldsSeq(tt.labels) {
			key, value, _ := strings.Cut(pair, "=")
			labels[key] = value
		}
		if got := picks(actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: tt.name}, labels); got != tt.want {
			t.Errorf("%s picks %s: %t, want %t", tt.name, tt.labels, got, tt.want)
		}
	}
}
