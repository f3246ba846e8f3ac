package kubetest

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMain(m *testing.M) { Main(m) }

func TestWorkloadBecomesReady(t *testing.T) {
	t.Parallel()
	ns := New(t)
	ns.Apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "registry.k8s.io/pause:3.10"}]}
`)
	ns.WaitReady("Deployment", "web")
	web, err := ns.Client.AppsV1().Deployments(ns.Name).Get(t.Context(), "web", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if web.Status.ReadyReplicas != 2 {
		t.Errorf("%d pods are ready, want 2", web.Status.ReadyReplicas)
	}
}

func TestExistingClusterIsUsedAsItIs(t *testing.T) {
	running, err := Shared()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DECKHAND_TEST_KUBECONFIG", running.Kubeconfig)
	env, err := start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer env.stop()
	if env.Cluster != nil || env.Nodes != nil || env.Config.Host != running.Config.Host || env.Minor != running.Minor {
		t.Errorf("got host %s at 1.%d, want %s at 1.%d with nothing started", env.Config.Host, env.Minor, running.Config.Host, running.Minor)
	}
	verdict := &recorder{TB: t}
	(&Namespace{Env: env, t: verdict}).NeedsSimulator()
	if verdict.outcome != "skip" {
		t.Errorf("NeedsSimulator: got %q, want a skip", verdict.outcome)
	}
}

func TestMissingProgramSkipsExceptInCI(t *testing.T) {
	for _, tt := range []struct{ program, ci, want string }{
		{"sh", "true", ""},
		{"no-such-program", "", "skip"},
		{"no-such-program", "true", "fail"},
	} {
		t.Setenv("CI", tt.ci)
		verdict := &recorder{TB: t}
		if path := Require(verdict, tt.program); verdict.outcome != tt.want || (path == "") != (tt.want != "") {
			t.Errorf("%s with CI=%q: got %q and path %q, want %q", tt.program, tt.ci, verdict.outcome, path, tt.want)
		}
	}
}

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Skip(...any)           { r.outcome = "skip" }
func (r *recorder) Skipf(string, ...any)  { r.outcome = "skip" }
func (r *recorder) Fatalf(string, ...any) { r.outcome = "fail" }
