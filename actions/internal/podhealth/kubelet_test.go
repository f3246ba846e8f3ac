package podhealth

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// ago is a time before noon, for YAML.
func ago(d time.Duration) string { return `"` + noon.Add(-d).Format(time.RFC3339) + `"` }

func parsePod(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return &pod
}

// restarted is a Ready pod, a day old, whose container has been up for uptime, after a run that ended with the exit code.
func restarted(restarts, code int, run, uptime time.Duration, metadata string) string {
	return fmt.Sprintf(`{metadata: {creationTimestamp: %s, %s}, status: {phase: Running, conditions: [{type: Ready, status: "True"}],
		containerStatuses: [{name: app, ready: true, restartCount: %d, state: {running: {startedAt: %s}},
		lastState: {terminated: {exitCode: %d, startedAt: %s, finishedAt: %[4]s}}}]}}`,
		ago(24*time.Hour), metadata, restarts, ago(uptime), code, ago(uptime+run))
}

func creating(since time.Duration) string {
	return `{metadata: {creationTimestamp: ` + ago(since) + `}, spec: {nodeName: node-1},
		status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}}`
}

func unscheduled(since time.Duration, reasons string) string {
	return `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable,
		lastTransitionTime: ` + ago(since) + `, message: "` + reasons + `"}]}`
}

func TestTroubleOnARealKubelet(t *testing.T) {
	t.Parallel()
	const (
		second, minute = time.Second, time.Minute
		loop           = "Container “app” is in a crash loop, with exit code 1."
		noSecret       = `A volume cannot be mounted: volume "tls" : secret "web-tls" not found.`
	)
	var (
		resized       = `managedFields: [{subresource: resize, time: ` + ago(6*second) + `}]`
		killed        = Event{Reason: "Killing", Container: "app", Message: "Container app failed liveness probe, will be restarted", Last: noon}
		killedLongAgo = Event{Reason: killed.Reason, Container: "app", Message: killed.Message, Last: noon.Add(-time.Hour)}
		otherKilled   = Event{Reason: killed.Reason, Container: "proxy", Message: killed.Message, Last: noon}
		missing       = Event{Reason: "FailedMount", Message: `MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found`}
		stray         = Event{Reason: "FailedMount", Message: "failed to sync configmap cache: timed out waiting for the condition"}
	)
	for _, test := range []struct {
		name, pod string
		events    []Event
		cause     string
		stuck     bool
	}{
		{"ready between crashes", restarted(3, 1, 30*second, 20*second, ""), nil, loop, true},
		{"ready after its first crash", restarted(1, 1, 30*second, 20*second, ""), nil, "Container “app” ended with exit code 1.", false},
		{"has outlasted its crashes", restarted(3, 1, 30*second, 2*minute, ""), nil, "", false},
		{"crashes twice an hour", restarted(48, 1, 30*minute, 20*minute, ""), nil, loop, true},
		{"two restarts in a day", restarted(2, 255, 9*time.Hour, minute, ""), nil, "", false},
		{"restarted by resizes", restarted(2, 137, 30*second, 5*second, resized), nil, "", false},
		{"one clean restart", restarted(1, 0, 30*second, 5*second, ""), nil, "", false},
		{
			"liveness, with a clean exit", restarted(3, 0, 30*second, 5*second, ""), []Event{killed},
			"Container “app” is killed again and again for failing its liveness probe.", true,
		},
		{"liveness, long ago or of another", restarted(3, 1, 30*second, 5*second, ""), []Event{killedLongAgo, otherKilled}, loop, true},
		{
			"no such command",
			`status: {containerStatuses: [{name: app, state: {terminated: {exitCode: 128, reason: StartError, message:
				'OCI runtime create failed: unable to start container process: exec: "srv": executable file not found in $PATH: unknown'}}}]}`,
			nil, `Container “app” cannot be started: exec: "srv": executable file not found in $PATH.`, true,
		},
		{"secret just missing", creating(5 * second), []Event{missing}, noSecret, false},
		{"secret missing", creating(minute), []Event{missing, stray}, noSecret, true},
		{"secret created since", creating(minute), []Event{missing, {Reason: "Pulling"}}, "", false},
		{"a stray failure to mount", creating(minute), []Event{stray}, "", false},
		{"no word for long", creating(time.Hour), nil, "Node “node-1” is taking very long to create the pod’s containers.", true},
		{
			"no room yet", unscheduled(5*second, "1 Insufficient cpu."), nil,
			"The pod is unschedulable for now, and may be waiting for a new node: 1 Insufficient cpu.", false,
		},
		{
			"a node is on its way", unscheduled(minute, "1 Insufficient cpu."), []Event{{Reason: "TriggeredScaleUp"}},
			"The pod is unschedulable for now, and may be waiting for a new node: 1 Insufficient cpu.", false,
		},
		{"no node is on its way", unscheduled(minute, "1 Insufficient cpu."), nil, "The pod is unschedulable: 1 Insufficient cpu.", true},
		{"no room for long", unscheduled(6*minute, "1 Insufficient cpu."), nil, "The pod is unschedulable: 1 Insufficient cpu.", true},
		{"no node fits", unscheduled(second, "1 had a taint."), nil, "The pod is unschedulable: 1 had a taint.", true},
		{
			"a gate that has just opened",
			`{spec: {readinessGates: [{conditionType: lb}]}, status: {phase: Running, conditions: [{type: lb, status: "True"},
				{type: ContainersReady, status: "True"}, {type: Ready, status: "False", reason: ReadinessGatesNotReady}]}}`,
			nil, "The pod’s readiness gates are open, and its node has yet to mark it ready.", false,
		},
	} {
		pod := parsePod(t, test.pod)
		if got := Explain(pod, Examine(pod, noon), test.events, noon); got.Cause != test.cause || got.Stuck != test.stuck {
			t.Errorf("%s: got %q, stuck %t; want %q, stuck %t", test.name, got.Cause, got.Stuck, test.cause, test.stuck)
		}
	}
}

func TestEvidenceIsAboutTheTrouble(t *testing.T) {
	t.Parallel()
	began := noon.Add(-20 * time.Minute)
	var events []Event
	for _, said := range [][3]string{
		{"app", "Unhealthy", "Liveness probe failed: no answer from web-0_shop(1234-5678)"},
		{"app", "Unhealthy", "Readiness probe failed: 503"},
		{"proxy", "Unhealthy", "Liveness probe failed: 500"},
		{"app", "Killing", "Container app failed liveness probe, will be restarted"},
		{"app", "BackOff", "Back-off restarting failed container"},
		{"", "MissingClusterDNS", "kubelet does not have ClusterDNS IP configured"},
	} {
		events = append(events, EventOf(&corev1.Event{
			InvolvedObject: corev1.ObjectReference{
				Namespace: "shop", Name: "web-0", UID: "1234-5678", FieldPath: "spec.containers{" + said[0] + "}",
			},
			Reason: said[1], Message: said[2], FirstTimestamp: metav1.NewTime(began), LastTimestamp: metav1.NewTime(noon),
		}))
	}
	pod := parsePod(t, restarted(9, 137, time.Minute, time.Second, ""))
	found := Explain(pod, Examine(pod, noon), events, noon)
	if diff := cmp.Diff([]string{"Event Unhealthy: Liveness probe failed: no answer from web-0."}, Evidence(found, events)); diff != "" {
		t.Error(diff)
	}
	if !found.Since.Equal(began) {
		t.Errorf("it began at %s, want %s", found.Since, began)
	}
}
