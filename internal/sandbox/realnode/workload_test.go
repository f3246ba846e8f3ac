package realnode

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// workload is a Deployment of one busybox pod. Container and pod are further YAML fields.
type workload struct {
	name, container, pod string
	kept                 bool
}

// apply makes or changes a workload. Unless it is kept, it is deleted when the test ends, since the machine bears only a few pods.
func (s *site) apply(t *testing.T, w workload) {
	t.Helper()
	check(t, cluster.Apply(t.Context(), s.Config, shop, fmt.Appendf(nil, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {terminationGracePeriodSeconds: 2, containers: [{name: app, image: %[2]q, %[3]s}], %[4]s}`,
		w.name, WorkloadImage, w.container, w.pod)))
	if !w.kept {
		t.Cleanup(func() { s.remove(context.Background(), w.name) })
	}
}

func (s *site) remove(ctx context.Context, name string) {
	_ = s.Client.AppsV1().Deployments(shop).Delete(ctx, name, metav1.DeleteOptions{}) // It may be gone already.
}

// deploy applies a workload, and returns its pod once that is ready.
func (s *site) deploy(t *testing.T, w workload) corev1.Pod {
	t.Helper()
	s.apply(t, w)
	return s.awaitPods(t, w.name, 1, isReady)[0]
}

// awaitPods waits until a workload has so many pods, and holds is true of each.
func (s *site) awaitPods(t *testing.T, name string, count int, holds func(corev1.ContainerStatus) bool) (pods []corev1.Pod) {
	t.Helper()
	eventually(t, time.Second, func() error {
		list, err := s.Client.CoreV1().Pods(shop).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + name})
		check(t, err)
		if pods = list.Items; len(pods) != count {
			return fmt.Errorf("%s has %d pods, want %d", name, len(pods), count)
		}
		for _, pod := range pods {
			if statuses := pod.Status.ContainerStatuses; len(statuses) == 0 || !holds(statuses[0]) {
				return fmt.Errorf("pod %s is not yet as wanted: %v", pod.Name, &pod.Status)
			}
		}
		return nil
	})
	return pods
}

func isReady(c corev1.ContainerStatus) bool { return c.Ready }

func readyAfter(restarts int32) func(corev1.ContainerStatus) bool {
	return func(c corev1.ContainerStatus) bool { return c.Ready && c.RestartCount == restarts }
}

// inside runs a command in a pod's container.
func (s *site) inside(t *testing.T, pod corev1.Pod, command string) string {
	t.Helper()
	return s.shell(t, "kubectl -n "+shop+" exec "+pod.Name+" -- "+command)
}

// wantCgroup asks the kernel, and does not wait: what a card has said must be so already.
func (s *site) wantCgroup(t *testing.T, pod corev1.Pod, file, want string) {
	t.Helper()
	if got := s.inside(t, pod, "cat /sys/fs/cgroup/"+file); got != want {
		t.Errorf("%s of %s is %q, want %q", file, pod.Name, got, want)
	}
}
