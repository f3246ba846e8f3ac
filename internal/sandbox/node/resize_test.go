package node_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// sized is a container that stays Burstable whatever its CPU.
func sized(name, cpu, memoryLimit string) string {
	return fmt.Sprintf(`name: %s, image: app, resources: {requests: {cpu: %q, memory: 32Mi}, limits: {cpu: %[2]q, memory: %s}}`,
		name, cpu, memoryLimit)
}

func app(cpu, memoryLimit string) string {
	return "containers: [{" + sized("app", cpu, memoryLimit) + "}]"
}

func (f fixture) needsMinor(minor int) {
	f.t.Helper()
	if f.Minor < minor {
		f.t.Skipf("needs Kubernetes 1.%d", minor)
	}
}

func (f fixture) tryResize(pod, spec string) (*corev1.Pod, error) {
	patch, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	f.check(err)
	return f.Client.CoreV1().Pods(f.Name).Patch(f.t.Context(), pod, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "resize")
}

func (f fixture) resize(pod, spec string) *corev1.Pod {
	f.t.Helper()
	resized, err := f.tryResize(pod, spec)
	f.check(err)
	return resized
}

// layers shows the first container's CPU request, and the resize conditions.
func layers(pod *corev1.Pod) string {
	status := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)[0]
	text := fmt.Sprintf("allocated %s, actual %s", status.AllocatedResources.Cpu(), status.Resources.Requests.Cpu())
	for _, kind := range []corev1.PodConditionType{corev1.PodResizePending, corev1.PodResizeInProgress} {
		if c := condition(pod, kind); c != nil {
			text += strings.TrimSpace(fmt.Sprintf(", %s %s", kind, c.Reason))
		}
	}
	return text
}

func (f fixture) awaitLayers(want string) *corev1.Pod {
	f.t.Helper()
	const pod = "p"
	return f.await(pod, want, func(pod *corev1.Pod) bool { return layers(pod) == want })
}

func TestResizeIsPublishedBeforeItIsApplied(t *testing.T) {
	f := setUp(t)
	f.needsMinor(33)
	f.createPod("p", "", app("100m", "128Mi"))
	before := f.await("p", "ready", ready)
	resized := f.resize("p", app("2", "128Mi"))

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	watch, err := f.Client.CoreV1().Pods(f.Name).Watch(ctx, metav1.ListOptions{ResourceVersion: resized.ResourceVersion})
	f.check(err)
	defer watch.Stop()
	want := []string{"allocated 2, actual 100m, PodResizeInProgress", "allocated 2, actual 2"}
	var got []string
	for event := range watch.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			t.Fatalf("the watch failed: %v", event.Object)
		}
		if f.Minor >= 34 && pod.Status.ObservedGeneration != resized.Generation {
			t.Errorf("observedGeneration = %d, want %d", pod.Status.ObservedGeneration, resized.Generation)
		}
		if unready(pod) || pod.Status.ContainerStatuses[0].ContainerID != before.Status.ContainerStatuses[0].ContainerID {
			t.Error("the resize disturbed the container")
		}
		if got = append(got, layers(pod)); len(got) == len(want) {
			break
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("statuses (-want +got):\n%s", diff)
	}
	if f.Minor >= 34 {
		f.awaitEvent("ResizeCompleted")
	}
}

func TestResizeRestartsOnlyForTheResourceThatAsks(t *testing.T) {
	f := setUp(t)
	f.needsMinor(33)
	f.createPod("p", "",
		"containers: [{"+sized("app", "100m", "128Mi")+", resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}]")
	before := f.await("p", "ready", ready)

	f.resize("p", app("200m", "128Mi"))
	if pod := f.awaitLayers("allocated 200m, actual 200m"); pod.Status.ContainerStatuses[0].RestartCount != 0 {
		t.Fatal("a change of CPU restarted the container")
	}
	f.resize("p", app("300m", "256Mi"))
	after := f.awaitLayers("allocated 300m, actual 300m")
	status := after.Status.ContainerStatuses[0]
	if status.RestartCount != 1 || status.LastTerminationState.Terminated == nil ||
		status.ContainerID == before.Status.ContainerStatuses[0].ContainerID || after.Status.PodIP != before.Status.PodIP {
		t.Errorf("want one restart at the same address, got %v", &after.Status)
	}
	f.await("p", "ready again", ready)
}

func TestMemoryInUseHoldsBackTheWholeResize(t *testing.T) {
	f := setUp(t)
	f.needsMinor(34)
	f.createPod("p", node.MemoryInUse+": 100Mi", app("100m", "128Mi"))
	f.await("p", "ready", ready)
	f.resize("p", app("200m", "64Mi"))
	held := f.awaitLayers("allocated 200m, actual 100m, PodResizeInProgress Error")
	want := `cannot decrease memory limits: attempting to set container "app" memory limit (67108864) below current usage (104857600)`
	if got := condition(held, corev1.PodResizeInProgress).Message; got != want {
		t.Errorf("message = %q, want %q", got, want)
	}
	f.annotate(node.MemoryInUse, "50Mi")
	f.awaitLayers("allocated 200m, actual 200m")
}

func TestDeferredResizeAppliesWhenRoomAppears(t *testing.T) {
	t.Parallel()
	for name, makeRoom := range map[string]func(fixture){
		"the neighbor leaves":  func(f fixture) { f.deletePod("neighbor") },
		"the neighbor shrinks": func(f fixture) { f.resize("neighbor", app("500m", "128Mi")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.needsMinor(33)
			small := "nodeName: " + f.AddNode("2", "1Gi") + ", "
			f.createPod("p", "", small+app("500m", "128Mi"))
			f.createPod("neighbor", "", small+app("1", "128Mi"))
			f.await("p", "ready", ready)
			f.await("neighbor", "ready", ready)

			f.resize("p", app("1500m", "128Mi"))
			deferred := f.awaitLayers("allocated 500m, actual 500m, PodResizePending Deferred")
			want := "Node didn't have enough resource: cpu, requested: 1500, used: 1000, capacity: 2000"
			if got := condition(deferred, corev1.PodResizePending).Message; got != want {
				t.Errorf("message = %q, want %q", got, want)
			}
			f.awaitEvent("ResizeDeferred")
			makeRoom(f)
			f.awaitLayers("allocated 1500m, actual 1500m")
		})
	}
}

func TestInfeasibleResizeStaysUntilItIsReverted(t *testing.T) {
	f := setUp(t)
	f.needsMinor(33)
	f.createPod("p", "", "nodeName: "+f.AddNode("2", "1Gi")+", "+app("500m", "128Mi"))
	f.await("p", "ready", ready)
	_, err := f.tryResize("p", app("3", "128Mi"))
	if f.Minor >= 36 {
		if !apierrors.IsForbidden(err) {
			t.Fatalf("got %v, want admission to refuse", err)
		}
		return
	}
	f.check(err)
	f.awaitLayers("allocated 500m, actual 500m, PodResizePending Infeasible")
	f.awaitEvent("ResizeInfeasible")
	f.resize("p", app("500m", "128Mi"))
	f.awaitLayers("allocated 500m, actual 500m")
}

func TestSidecarsAreResized(t *testing.T) {
	f := setUp(t)
	f.needsMinor(33)
	sidecar := func(cpu string) string {
		return "initContainers: [{restartPolicy: Always, " + sized("proxy", cpu, "64Mi") + "}]"
	}
	f.createPod("p", "", sidecar("50m")+", "+app("100m", "128Mi"))
	f.await("p", "ready", ready)
	f.resize("p", sidecar("75m"))
	f.awaitLayers("allocated 75m, actual 75m")
}

func TestMoreMemoryCuresAnOOMLoop(t *testing.T) {
	f := setUp(t)
	f.needsMinor(33)
	f.createPod("p", node.MemoryInUse+": 200Mi", app("100m", "128Mi"))
	f.await("p", "killed", func(pod *corev1.Pod) bool { return strings.Contains(summary(pod), "OOMKilled") })
	f.resize("p", app("100m", "256Mi"))
	f.await("p", "ready", ready)
}
