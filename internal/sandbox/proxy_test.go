package sandbox_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// rig is a client with the bot's kubeconfig, behind a proxy.
type rig struct {
	*sandbox.Proxy
	t               *testing.T
	proxied, direct coreclient.ConfigMapInterface
	audit           *sandbox.AuditReader
}

func newRig(t *testing.T) rig {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ns, dir := kubetest.New(t), t.TempDir()
	ns.NeedsSimulator()
	site, err := sandbox.Install(t.Context(), ns.Config, nil, dir, ns.Name)
	must(err)
	audit, err := sandbox.NewAuditReader(ns.Cluster.AuditLogPath, site.User)
	must(err)
	kubeconfig := filepath.Join(dir, "proxy")
	proxy, err := sandbox.StartProxy(site.Config, kubeconfig)
	must(err)
	t.Cleanup(proxy.Close)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(err)
	client, err := kubernetes.NewForConfig(config)
	must(err)
	return rig{Proxy: proxy, t: t, proxied: client.CoreV1().ConfigMaps(ns.Name), direct: ns.Client.CoreV1().ConfigMaps(ns.Name), audit: audit}
}

func (r rig) create(name string, dryRun ...string) error {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := r.proxied.Create(r.t.Context(), configMap, metav1.CreateOptions{DryRun: dryRun})
	return err
}

func (r rig) exists(name string) bool {
	_, err := r.direct.Get(r.t.Context(), name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		r.t.Fatal(err)
	}
	return err == nil
}

func TestProxyRefusesOnlyWhatMatches(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Inject(sandbox.Fault{Match: regexp.MustCompile("^POST "), Times: 1, Refuse: http.StatusServiceUnavailable})
	if _, err := r.proxied.List(t.Context(), metav1.ListOptions{}); err != nil {
		t.Errorf("a list: %v", err)
	}
	if err := r.create("a"); !apierrors.IsServiceUnavailable(err) || r.exists("a") {
		t.Errorf("the first write: %v; want it refused, and not stored", err)
	}
	if err := r.create("a"); err != nil {
		t.Errorf("the second write: %v", err)
	}
}

func TestProxyLosesTheReplyToAWriteThatLands(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if err := r.create("dry", metav1.DryRunAll); err != nil {
		t.Fatal(err)
	}
	r.Inject(sandbox.Fault{Times: 1, LoseReply: true})
	if err := r.create("a"); err == nil || !r.exists("a") {
		t.Errorf("the write: %v; want an error, and the object stored", err)
	}
	var writes []sandbox.Write
	kubetest.Eventually(t, "the audit log", func() bool {
		var err error
		if writes, err = r.audit.Writes(); err != nil {
			t.Fatal(err)
		}
		return slices.ContainsFunc(writes, func(w sandbox.Write) bool { return w.Name == "a" })
	})
	if len(writes) != 1 || !writes[0].Landed() {
		t.Errorf("the audit log has %v, want one write that landed", writes)
	}
}

func TestProxyDelaysAndHolds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const delay = 200 * time.Millisecond
	r.Inject(sandbox.Fault{Times: 1, Delay: delay})
	start := time.Now()
	if err := r.create("late"); err != nil || time.Since(start) < delay {
		t.Errorf("a delayed write: %v after %s", err, time.Since(start))
	}

	for name, fault := range map[string]sandbox.Fault{"request": {Hold: true}, "reply": {HoldReply: true}} {
		held, done := r.Inject(fault), make(chan error, 1)
		go func() { done <- r.create(name) }()
		kubetest.Eventually(t, "the held "+name, func() bool { return held.Hits() == 1 && r.exists(name) == fault.HoldReply })
		if len(done) > 0 {
			t.Errorf("the %s got through before it was released", name)
		}
		held.Lift()
		if err := <-done; err != nil || !r.exists(name) {
			t.Errorf("the released %s: %v", name, err)
		}
	}
}

func TestProxyCutsOpenWatches(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, name := range []string{"before", "after"} {
		watch, err := r.proxied.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: "0"})
		if err == nil {
			err = r.create(name)
		}
		if err != nil {
			t.Fatal(err)
		}
		if event := <-watch.ResultChan(); event.Type != "ADDED" {
			t.Fatalf("the watch %s the cut got %v", name, event)
		}
		r.CutWatches()
		kubetest.Eventually(t, "the watch to end", func() bool {
			select {
			case _, open := <-watch.ResultChan():
				return !open
			default:
				return false
			}
		})
	}
}
