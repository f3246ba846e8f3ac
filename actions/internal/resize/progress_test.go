package resize

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// A kubelet that has not looked yet sets no condition, and before 1.34 no observed generation either.
func TestResizeIsDoneOnlyWhenTheStatusMatches(t *testing.T) {
	t.Parallel()
	requesting := func(cpu string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
	}
	part := actions.PodResize{From: sizes.Flatten(requesting("1")), To: sizes.Flatten(requesting("2"))}
	for applied, want := range map[string]actions.State{"1": actions.Working, "2000m": actions.Done} {
		pod := &corev1.Pod{
			Spec: corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Resources: requesting("2")}}},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
				Name: "app", Ready: true, Resources: new(requesting(applied)),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			}}},
		}
		if got := judgeOutcome(part, pod, "app", time.Now(), time.Now()); got.State != want {
			t.Errorf("with %s applied: %s, %s; want %s", applied, got.State, got.Detail, want)
		}
	}
}
