package podhealth

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestPodTrouble(t *testing.T) {
	t.Parallel()
	const (
		justNow = `"2030-01-01T11:59:55Z"`
		longAgo = `"2030-01-01T11:00:00Z"`
		crashed = `restartCount: 4, lastState: {terminated: {exitCode: 2}}`
		loop    = "Container “app” is in a crash loop, with exit code 2."
	)
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	container := func(status string) string {
		return `status: {phase: Running, containerStatuses: [{name: app, ` + status + `}]}`
	}
	for _, test := range []struct {
		name, pod, cause string
		stuck            bool
	}{
		{"new", `status: {phase: Pending}`, "", false},
		{"being created", container(`state: {waiting: {reason: ContainerCreating}}`), "", false},
		{"starting", container(`state: {running: {startedAt: ` + justNow + `}}`), "", false},
		{"within its startup probe", container(`started: false, state: {running: {startedAt: ` + longAgo + `}}`), "", false},
		{
			"never ready", container(`state: {running: {startedAt: ` + longAgo + `}}`),
			"Container “app” is running, but failing its readiness probe.", true,
		},
		{
			"unready long after a crash", container(crashed + `, state: {running: {startedAt: ` + longAgo + `}}`),
			"Container “app” is running, but failing its readiness probe.", true,
		},
		{"one crash", container(`state: {terminated: {exitCode: 2}}`), "Container “app” ended with exit code 2.", false},
		{"loop, backing off", container(crashed + `, state: {waiting: {reason: CrashLoopBackOff, message: back-off 40s}}`), loop, true},
		{"loop, running", container(crashed + `, state: {running: {startedAt: ` + justNow + `}}`), loop, true},
		{"loop, just ended", container(crashed + `, state: {terminated: {exitCode: 2}}`), loop, true},
		{
			"loop in an init container",
			`status: {phase: Pending, initContainerStatuses: [{name: app, ` + crashed + `, state: {waiting: {reason: CrashLoopBackOff}}}]}`, loop,
			true,
		},
		{
			"missing secret", container(`state: {waiting: {reason: CreateContainerConfigError, message: 'secret "db" not found'}}`),
			`Container “app” cannot be started: secret "db" not found.`, true,
		},
		{
			"unschedulable",
			`status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable,
				message: "0/3 nodes are available: 3 Insufficient cpu. preemption: no victims."}]}`,
			"The pod is unschedulable: 0/3 nodes are available: 3 Insufficient cpu.", true,
		},
		{
			"a closed gate is no lost node",
			`{spec: {readinessGates: [{conditionType: lb}]}, status: {phase: Running,
				conditions: [{type: ContainersReady, status: "True"}, {type: Ready, status: "False", lastTransitionTime: ` + justNow + `}]}}`,
			"The pod is waiting for its readiness gate “lb”.", false,
		},
		{"evicted", `status: {phase: Failed, reason: Evicted, message: Low on disk.}`, "The pod has failed (Evicted): Low on disk.", true},
		{"terminating", `metadata: {deletionTimestamp: ` + justNow + `}`, "", false},
		{
			"held", `metadata: {deletionTimestamp: ` + longAgo + `, finalizers: [a/b]}`, "The pod is stuck terminating, held by finalizers: a/b.",
			true,
		},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(test.pod), &pod); err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		if got := Examine(&pod, now); got.Cause != test.cause || got.Stuck != test.stuck {
			t.Errorf("%s: got %q, stuck %t; want %q, stuck %t", test.name, got.Cause, got.Stuck, test.cause, test.stuck)
		}
	}
}
