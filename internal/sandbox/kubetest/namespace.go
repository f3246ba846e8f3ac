package kubetest

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// Namespace is one test's part of the shared cluster. Its methods fail that
// test when they cannot do their job.
type Namespace struct {
	*Env
	Name string

	t testing.TB
}

// New creates an empty namespace, and deletes it when the test ends.
func New(t testing.TB) *Namespace {
	t.Helper()
	env, err := Shared()
	if err != nil {
		t.Fatal(err)
	}
	return env.Namespace(t, "test-"+randomSuffix())
}

// Namespace is [New] in this cluster, with the given name.
func (e *Env) Namespace(t testing.TB, name string) *Namespace {
	t.Helper()
	ns := &Namespace{Env: e, Name: name, t: t}
	if err := cluster.CreateNamespace(t.Context(), e.Client, ns.Name); err != nil {
		t.Fatal(err)
	}
	ns.cleanup(func(ctx context.Context) error {
		return e.Client.CoreV1().Namespaces().Delete(ctx, ns.Name, metav1.DeleteOptions{})
	})
	return ns
}

// Apply writes YAML documents into the namespace by server-side apply.
func (ns *Namespace) Apply(yaml string) {
	ns.t.Helper()
	if err := cluster.Apply(ns.t.Context(), ns.Config, ns.Name, []byte(yaml)); err != nil {
		ns.t.Fatal(err)
	}
}

// WaitReady waits until a "deployment", "statefulset" or "daemonset" has all of
// its pods up to date and available, or until a "pod" is ready.
func (ns *Namespace) WaitReady(kind, name string) {
	ns.t.Helper()
	ctx, cancel := context.WithTimeout(ns.t.Context(), waitTimeout)
	defer cancel()
	if err := cluster.WaitReady(ctx, ns.Client, ns.Name, kind, name); err != nil {
		ns.t.Fatal(err)
	}
}

// NeedsSimulator skips the test on an existing cluster, whose nodes are real.
func (ns *Namespace) NeedsSimulator() {
	ns.t.Helper()
	if ns.Nodes == nil {
		ns.t.Skip("needs simulated nodes, and DECKHAND_TEST_KUBECONFIG names an existing cluster")
	}
}

// AddNode gives the test a node of its own, to fill up or to break, and returns
// its name. Only pods that set spec.nodeName, or tolerate its taint, run there.
func (ns *Namespace) AddNode(cpu, memory string) string {
	ns.t.Helper()
	ns.NeedsSimulator()
	name := "node-" + randomSuffix()
	if err := ns.Nodes.AddNode(ns.t.Context(), name, resource.MustParse(cpu), resource.MustParse(memory)); err != nil {
		ns.t.Fatal(err)
	}
	ns.cleanup(func(ctx context.Context) error { return ns.Nodes.RemoveNode(ctx, name) })
	return name
}

func (ns *Namespace) cleanup(undo func(context.Context) error) {
	ns.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
		defer cancel()
		if err := undo(ctx); err != nil {
			ns.t.Errorf("clean up after the test: %v", err)
		}
	})
}

func randomSuffix() string { return strings.ToLower(rand.Text()[:8]) }
