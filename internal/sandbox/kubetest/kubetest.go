// Package kubetest gives tests a real Kubernetes control plane with simulated
// nodes. One is shared by all the tests of a package, and each test takes a
// namespace of its own:
//
//	func TestMain(m *testing.M) { kubetest.Main(m) }
//
//	func TestScale(t *testing.T) {
//		t.Parallel()
//		ns := kubetest.New(t)
//		ns.Apply(manifest)
//		ns.WaitReady("deployment", "web")
//	}
//
// Set DECKHAND_TEST_KUBECONFIG to run the tests against an existing cluster
// instead. KUBECONFIG is never read, so that no test reaches one by accident.
package kubetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// waitTimeout is how long a condition may take, on a machine that is busy with other tests.
const waitTimeout = 2 * time.Minute

// Env is the cluster that a package's tests share.
type Env struct {
	// Config and Client have every right.
	Config *rest.Config
	Client kubernetes.Interface
	// Kubeconfig is the path of a file that holds Config.
	Kubeconfig string
	// Minor is the server's minor version: 34 for Kubernetes 1.34.
	Minor int
	// Cluster keeps an audit log. It and Nodes are nil on an existing cluster.
	Cluster *cluster.Cluster
	Nodes   *node.Simulator
}

// shared is global because TestMain has no other way to reach the tests.
var shared struct {
	sync.Mutex
	inMain bool
	env    *Env
	err    error
}

// Main runs a package's tests and then stops the cluster, if any of them
// started it. Call it from TestMain, which exits with the tests' result.
func Main(m interface{ Run() int }) int {
	shared.Lock()
	shared.inMain = true
	shared.Unlock()
	defer func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.env != nil {
			shared.env.stop()
		}
	}()
	return m.Run()
}

// Shared returns the package's cluster, and starts it on the first call.
func Shared() (*Env, error) {
	shared.Lock()
	defer shared.Unlock()
	if !shared.inMain {
		return nil, errors.New("nothing would stop the cluster: add func TestMain(m *testing.M) { kubetest.Main(m) }")
	}
	if shared.env == nil && shared.err == nil {
		shared.env, shared.err = start(context.Background())
	}
	return shared.env, shared.err
}

// Another starts a control plane for one test alone, and stops it when the test ends.
func Another(t testing.TB) *Env {
	t.Helper()
	env := &Env{}
	t.Cleanup(env.stop)
	if err := env.startSandbox(t.Context()); err != nil {
		t.Fatal(err)
	}
	return env
}

func start(ctx context.Context) (*Env, error) {
	env := &Env{Kubeconfig: os.Getenv("DECKHAND_TEST_KUBECONFIG")}
	open := env.connect
	if env.Kubeconfig == "" {
		open = func() error { return env.startSandbox(ctx) }
	}
	err := open()
	if err == nil {
		env.Minor, err = minorVersion(env.Client)
	}
	if err != nil {
		env.stop()
		return nil, err
	}
	return env, nil
}

func (e *Env) connect() (err error) {
	e.Config, err = clientcmd.BuildConfigFromFlags("", e.Kubeconfig)
	if err != nil {
		return fmt.Errorf("read DECKHAND_TEST_KUBECONFIG: %w", err)
	}
	e.Config.QPS, e.Config.Burst = 100, 200
	e.Client, err = kubernetes.NewForConfig(e.Config)
	return err
}

func (e *Env) startSandbox(ctx context.Context) (err error) {
	e.Cluster, err = cluster.Start(ctx, cluster.Options{Progress: os.Stderr, AuditLog: true})
	if err != nil {
		return err
	}
	e.Config, e.Client, e.Kubeconfig = e.Cluster.Config, e.Cluster.Client, e.Cluster.Kubeconfig
	if err := cluster.Apply(ctx, e.Config, "", []byte(keepCronJobParams)); err != nil {
		return err
	}
	e.Nodes, err = node.Start(ctx, e.Config, node.Options{ReadyDelay: 100 * time.Millisecond, ResizeDelay: 100 * time.Millisecond})
	return err
}

// keepCronJobParams matches no request. An API server stops caching a kind of parameter for good once no binding uses it, as would
// happen between two tests that each install the chart.
const keepCronJobParams = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep-cronjob-params}
spec:
  paramKind: {apiVersion: batch/v1, kind: CronJob}
  matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothing]}]}
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: keep-cronjob-params}
spec: {policyName: keep-cronjob-params, validationActions: [Deny], paramRef: {name: none, parameterNotFoundAction: Allow}}
`

func (e *Env) stop() {
	if e.Nodes != nil {
		e.Nodes.Stop()
	}
	if e.Cluster != nil {
		e.Cluster.Stop()
	}
}

func minorVersion(client kubernetes.Interface) (int, error) {
	info, err := client.Discovery().ServerVersion()
	if err != nil {
		return 0, fmt.Errorf("ask the cluster for its version: %w", err)
	}
	parsed, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return 0, err
	}
	return int(parsed.Minor()), nil
}

// Eventually polls until done reports true, and fails the test if it never
// does. What completes the sentence "timed out waiting for".
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for pause := 20 * time.Millisecond; !done(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %s waiting for %s", waitTimeout, what)
		}
		time.Sleep(pause)
	}
}

// Require returns the path of a program. If there is none it skips the test,
// except where CI is set: there a skipped test would pass unnoticed.
func Require(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("%s is not on the path, and CI must run every test: install it", program)
	default:
		t.Skipf("%s is not on the path: install it to run this test", program)
	}
	return path
}
