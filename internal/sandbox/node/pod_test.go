package node_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

const plain = `containers: [{name: app, image: "app:1"}]`

func TestPodsBehaveAsTold(t *testing.T) {
	t.Parallel()
	const limited = `containers: [{name: app, image: app, resources: {limits: {memory: 100Mi}}}]`
	tagged := func(tag string) string { return `containers: [{name: app, image: "app:` + tag + `"}]` }
	for _, tt := range []struct{ name, annotations, spec, want, event string }{
		{"healthy", "", plain, "Running", ""},
		{"exit code", node.ExitCode + `: "3"`, plain, "Running, unready, CrashLoopBackOff, after Error 3", "BackOff"},
		{"crash tag", "", tagged("2.0-crash"), "Running, unready, CrashLoopBackOff, after Error 1", ""},
		{"oom", node.OOMKill + `: "true"`, plain, "Running, unready, CrashLoopBackOff, after OOMKilled 137", ""},
		{"oom tag", "", tagged("oom"), "Running, unready, CrashLoopBackOff, after OOMKilled 137", ""},
		{"over its limit", node.MemoryInUse + ": 101Mi", limited, "Running, unready, CrashLoopBackOff, after OOMKilled 137", ""},
		{"missing image", node.ImageMissing + `: "true"`, plain, "Pending, unready, ImagePullBackOff", "Failed"},
		{"missing tag", "", tagged("missing"), "Pending, unready, ImagePullBackOff", ""},
		{"never ready", node.NeverReady + `: "true"`, plain, "Running, unready", "Unhealthy"},
		{"unready tag", "", tagged("unready"), "Running, unready", "Unhealthy"},
		{"job done", node.ExitCode + `: "0"`, "restartPolicy: OnFailure, " + plain, "Succeeded, unready", ""},
		{"job failed", node.ExitCode + `: "2"`, "restartPolicy: Never, " + plain, "Failed, unready", ""},
		{"init done", "", `initContainers: [{name: init, image: init}], ` + plain, "Running", ""},
		{"init crashes", "", `initContainers: [{name: init, image: "init:crash"}], ` + plain, "Pending, unready, PodInitializing", "BackOff"},
		{"ready between crashes", node.ExitCode + `: "3", ` + node.RunFor + ": 1s", plain, "Running, after Error 3", "BackOff"},
		{"recovers", node.ExitCode + `: "3", ` + node.Exits + `: "2"`, plain, "Running, after Error 3", ""},
		{"liveness", node.LivenessFails + `: "true", ` + node.RunFor + ": 1s", plain, "Running, after Error 137", "Killing"},
		{"no command", node.CommandMissing + `: "true"`, plain, "Running, unready, CrashLoopBackOff, after StartError 128", "Failed"},
		{"no ConfigMap", "", "volumes: [{name: v, configMap: {name: gone}}], " + plain, "Pending, unready, ContainerCreating", "FailedMount"},
		{"optional Secret", "", "volumes: [{name: v, secret: {secretName: gone, optional: true}}], " + plain, "Running", ""},
		{"stray warnings", node.StrayWarnings + `: "true"`, plain, "Running", "MissingClusterDNS"},
		{"bad value", node.ExitCode + ": soon", plain, "Running", "InvalidAnnotation"},
		{"a name is no tag", "", `containers: [{name: app, image: crash}]`, "Running", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := setUp(t)
			f.createPod("p", tt.annotations, tt.spec)
			f.await("p", tt.want, func(pod *corev1.Pod) bool { return summary(pod) == tt.want })
			if tt.event != "" {
				f.awaitEvent(tt.event)
			}
		})
	}
}

func TestCrashLoopKeepsRestarting(t *testing.T) {
	f := setUp(t)
	f.createPod("p", node.ExitCode+`: "1"`, plain)
	f.await("p", "restarted three times", func(pod *corev1.Pod) bool { return pod.Status.ContainerStatuses[0].RestartCount >= 3 })
}

func TestReadinessWaitsForItsDelay(t *testing.T) {
	f := setUp(t)
	before := time.Now()
	f.createPod("p", node.ReadyAfter+": 2s", plain)
	f.await("p", "ready", ready)
	if took := time.Since(before); took < 2*time.Second {
		t.Errorf("ready after %s, want at least 2s", took)
	}
}

func TestSlowPodStopsWhenItsGraceEnds(t *testing.T) {
	f := setUp(t)
	f.createPod("p", node.StopAfter+": 1h", "terminationGracePeriodSeconds: 2, "+plain)
	f.await("p", "ready", ready)
	before := time.Now()
	f.deletePod("p")
	f.awaitGone("p")
	if took := time.Since(before); took < 2*time.Second {
		t.Errorf("gone after %s, want at least 2s", took)
	}
}

func TestStuckPodOutlastsItsGrace(t *testing.T) {
	f := setUp(t)
	f.createPod("p", node.StopAfter+": never", "terminationGracePeriodSeconds: 1, "+plain)
	f.await("p", "ready", ready)
	f.deletePod("p")
	f.await("p", "running past its grace", func(pod *corev1.Pod) bool {
		return summary(pod) == "Running, unready" && time.Since(pod.DeletionTimestamp.Time) > 2*time.Second
	})
	f.annotate(node.StopAfter, "0s")
	f.awaitGone("p")
}

func TestPodsAreStrandedWhileTheirNodeIsDown(t *testing.T) {
	f := setUp(t)
	name := f.AddNode("1", "1Gi")
	for _, pod := range []string{"stays", "goes"} {
		f.createPod(pod, "", "nodeName: "+name+", "+plain)
		f.await(pod, "ready", ready)
	}
	f.check(f.Nodes.SetReady(t.Context(), name, false))
	f.deletePod("goes")
	kubetest.Eventually(t, "Kubernetes to taint the node", func() bool {
		down, err := f.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		f.check(err)
		return strings.Contains(down.Spec.String(), corev1.TaintNodeNotReady)
	})
	f.await("stays", "unready", unready)
	f.await("goes", "still there", unready)

	f.check(f.Nodes.SetReady(t.Context(), name, true))
	f.await("stays", "ready again", ready)
	f.awaitGone("goes")

	if err := f.Nodes.SetReady(t.Context(), "nowhere", false); err == nil || !strings.Contains(err.Error(), "node-1") {
		t.Errorf("an unknown node: got %v, want an error that lists the nodes", err)
	}
}

func TestClaimsAreBound(t *testing.T) {
	f := setUp(t)
	f.Apply(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	f.createPod("p", "", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], "+plain)
	f.await("p", "ready", ready)
}

func TestLogsComeThroughTheAPIServer(t *testing.T) {
	f := setUp(t)
	f.createPod("healthy", node.Log+`: "one\ntwo\n"`, plain)
	f.createPod("crashing", node.Log+": boom, "+node.ExitCode+`: "1"`, plain)
	f.createPod("waiting", node.ImageMissing+`: "true"`, plain)
	f.createPod("timed", node.TimedLog+`: "-2h old\n-30m recent\n1h unwritten", `+node.Log+": now, "+node.LogRepeat+`: "2"`, plain)
	f.createPod("forbidden", node.LogRefusal+": forbidden", plain)
	f.createPod("cut", node.LogRefusal+": hang-up", plain)
	for _, name := range []string{"healthy", "timed", "forbidden", "cut"} {
		f.await(name, "ready", ready)
	}
	f.await("crashing", "unready", unready)
	f.await("waiting", "unready", unready)
	for _, tt := range []struct {
		pod           string
		options       corev1.PodLogOptions
		want, wantErr string
	}{
		{pod: "healthy", want: "starting app from app:1\none\ntwo\n"},
		{pod: "healthy", options: corev1.PodLogOptions{TailLines: new(int64(1))}, want: "two\n"},
		{pod: "healthy", options: corev1.PodLogOptions{LimitBytes: new(int64(5))}, want: "start"},
		{
			pod: "healthy", options: corev1.PodLogOptions{Previous: true}, wantErr: `previous terminated container "app" in pod "healthy" not found`,
		},
		{pod: "crashing", options: corev1.PodLogOptions{Previous: true}, want: "starting app from app:1\nboom\n"},
		{pod: "timed", want: "starting app from app:1\nold\nrecent\nnow\nnow\n"},
		{pod: "timed", options: corev1.PodLogOptions{SinceSeconds: new(int64(3600))}, want: "recent\nnow\nnow\n"},
		{pod: "timed", options: corev1.PodLogOptions{SinceTime: new(metav1.NewTime(time.Now().Add(-20 * time.Minute)))}, want: "now\nnow\n"},
		{pod: "forbidden", wantErr: "subresource(s)=[proxy]"},
		{pod: "cut", wantErr: "/containerLogs/"},
		{pod: "waiting", wantErr: "trying and failing to pull image"},
	} {
		result := f.Client.CoreV1().Pods(f.Name).GetLogs(tt.pod, &tt.options).Do(t.Context())
		got, _ := result.Raw()
		switch err := result.Error(); {
		case tt.wantErr != "" && (err == nil || !strings.Contains(err.Error(), tt.wantErr)):
			t.Errorf("%s %v: got error %v, want %q", tt.pod, &tt.options, err, tt.wantErr)
		case tt.wantErr == "" && (err != nil || string(got) != tt.want):
			t.Errorf("%s %v: got %q, %v; want %q", tt.pod, &tt.options, got, err, tt.want)
		}
	}
}
