package podtrim

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// pod is the ith of a workload, with its own name and times. It is ready, or running and not ready.
func pod(t *testing.T, i int, ready bool) *corev1.Pod {
	t.Helper()
	const manifest = `
metadata:
  name: web-%[1]d
  labels: {app: web}
  annotations: {kubectl.kubernetes.io/default-container: app, bulk: %[4]s}
  managedFields:
  - {manager: kubelet, subresource: status, fieldsV1: {"f:%[4]s": {}}}
  - {manager: vpa, subresource: resize, fieldsV1: {"f:spec": {}}}
spec:
  containers:
  - name: app
    env: [{name: TOKEN, value: %[4]s}]
    resources: {limits: {cpu: "1"}, requests: {cpu: "1"}}
    volumeMounts: [{name: token-%[1]d, mountPath: /token}]
    readinessProbe: {periodSeconds: 60, failureThreshold: 3}
status:
  phase: Running
  conditions: [{type: Ready, status: "%[5]s", lastTransitionTime: %[2]q}]
  containerStatuses:
  - {name: app, containerID: id-%[1]d, ready: %[3]t, state: {running: {startedAt: %[2]q}}, resources: {limits: {cpu: "1"}}}
`
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	started := epoch.Add(time.Duration(i) * time.Second).Format(time.RFC3339)
	made := new(corev1.Pod)
	if err := yaml.Unmarshal(fmt.Appendf(nil, manifest, i, started, ready, strings.Repeat("x", 500), status), made); err != nil {
		t.Fatal(err)
	}
	return made
}

var epoch = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestATrimmedPodIsExaminedAsAWholeOne(t *testing.T) {
	trim, now, stuck := New(), epoch.Add(200*time.Second), 0
	for i := range 40 {
		whole := pod(t, i, i%2 == 0)
		trimmed, want := trim(whole.DeepCopy()), podhealth.Examine(whole, now)
		if got := podhealth.Examine(trimmed, now); got != want || podhealth.State(trimmed) != podhealth.State(whole) {
			t.Errorf("pod %d: got %+v, want %+v", i, got, want)
		}
		if len(trimmed.Annotations) != 1 || len(trimmed.ManagedFields) != 1 || trimmed.ManagedFields[0].Manager != "vpa" {
			t.Errorf("pod %d keeps %v and %v", i, trimmed.Annotations, trimmed.ManagedFields)
		}
		if want.Stuck {
			stuck++
		}
	}
	if stuck != 10 {
		t.Errorf("%d pods are past their readiness probe, want 10", stuck)
	}
}

func TestPodsThatAreAlikeTakeLittleRoom(t *testing.T) {
	const count, mostBytes = 500, 2500
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	trim, kept := New(), []*corev1.Pod{pod(t, 0, true)}
	before := heap()
	for i := range count {
		kept = append(kept, trim(pod(t, i, true)))
	}
	if each := (heap() - before) / count; each > mostBytes {
		t.Errorf("each of %d pods takes %d bytes", len(kept), each)
	}
	runtime.KeepAlive(kept)
}
