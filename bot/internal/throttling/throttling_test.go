package throttling_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// startPrometheus returns the address of a server that scrapes target.
func startPrometheus(t *testing.T, program, target string) string {
	t.Helper()
	scraped, err := url.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	config := fmt.Sprintf(`
scrape_configs:
  - {job_name: cadvisor, scrape_interval: 500ms, metrics_path: %q, static_configs: [{targets: [%q], labels: {cluster: eu}}]}
`, scraped.Path, scraped.Host)
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	if err := free.Close(); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), program,
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address, "--log.level=warn")
	server.Dir, server.Stderr = dir, t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	return "http://" + address
}

func TestRealPrometheus(t *testing.T) {
	t.Parallel()
	program := kubetest.Require(t, "prometheus")
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	config := throttling.Config{URL: startPrometheus(t, program, ns.Nodes.CadvisorURL()), ClusterLabel: "cluster", Cluster: "eu"}
	share := throttling.New(config, quiet)
	// The second name is what the first would match if its dot were not quoted.
	for name, demand := range map[string]string{"web.1": "2", "web-1": "100m"} {
		ns.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, annotations: {%s: %q}}
spec: {containers: [{name: app, image: "web:1", resources: {limits: {cpu: 500m}}}]}
`, name, node.CPUDemand, demand))
		ns.WaitReady("pod", name)
	}
	const window = 4 * time.Second
	await := func(want float64, pods ...string) (at time.Time) {
		t.Helper()
		kubetest.Eventually(t, fmt.Sprint("a share of ", want, " in ", pods), func() bool {
			at = time.Now()
			got, err := share(t.Context(), ns.Name, pods, "app", at, window)
			return err == nil && math.Abs(got-want) < 0.03
		})
		return at
	}
	await(0.375, "web.1", "web-1")
	before := await(0.75, "web.1")

	if count, err := config.Containers(t.Context()); count != 2 || err != nil {
		t.Errorf("counted %d containers: %v", count, err)
	}
	config.Cluster = "us"
	_, counting := config.Containers(t.Context())
	_, sharing := throttling.New(config, quiet)(t.Context(), ns.Name, []string{"web.1"}, "app", before, window)
	if !errors.Is(counting, throttling.ErrNoData) || !errors.Is(sharing, throttling.ErrNoData) {
		t.Errorf("another cluster's namesake: %v, %v; want no data", counting, sharing)
	}

	for _, text := range []string{"absent", `app"} or vector(1) # `, ".*", `\`, "a\nb"} {
		_, asPod := share(t.Context(), ns.Name, []string{text}, "app", before, window)
		_, asOthers := share(t.Context(), text, []string{"web.1"}, text, before, window)
		if !errors.Is(asPod, throttling.ErrNoData) || !errors.Is(asOthers, throttling.ErrNoData) {
			t.Errorf("%q as a label's value: %v, %v; want no data", text, asPod, asOthers)
		}
	}

	cluster := operate.New(kube.New("test", ns.Client, kube.Options{Throttling: share}))
	plan, err := cluster.Plan(t.Context(), actions.Change{
		Target: actions.Target{Namespace: ns.Name, Kind: actions.KindPod, Name: "web.1"},
		Action: actions.Resize{CPU: actions.Size{Limit: new(resource.MustParse("2"))}},
	})
	if err != nil {
		t.Fatal(err)
	}
	receipt, err := cluster.Apply(t.Context(), plan, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var note string
	_ = cluster.Follow(ctx, actions.Watch{Plan: &plan, Receipt: receipt}, func(progress actions.Progress) {
		if len(progress.Notes) > 0 {
			note = progress.Notes[0]
			cancel()
		}
	})
	var was, is int
	if _, err := fmt.Sscanf(note, "Throttled CPU periods: %d%% before, %d%% after.", &was, &is); err != nil ||
		was < 65 || was > 85 || is != 0 {
		t.Errorf("got the note %q, want about 75%% before and none after", note)
	}
}

func TestUnavailablePrometheus(t *testing.T) {
	t.Parallel()
	if throttling.New(throttling.Config{}, quiet) != nil {
		t.Error("no address gave a function")
	}
	ask := func(ctx context.Context, address string) error {
		_, err := throttling.New(throttling.Config{URL: address}, quiet)(ctx, "shop", []string{"web"}, "app", time.Now(), time.Minute)
		return err
	}

	if err := ask(t.Context(), "http://user:secret@[broken"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a malformed address: %v", err)
	}

	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	if err := ask(t.Context(), hangsUp.URL); err == nil || errors.Is(err, throttling.ErrNoData) {
		t.Errorf("an absent server: %v", err)
	}

	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer slow.Close()
	defer close(release)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := ask(ctx, slow.URL); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a slow server: %v", err)
	}
}
