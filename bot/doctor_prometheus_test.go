package bot

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestDoctorAsksPrometheus(t *testing.T) {
	t.Parallel()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		samples := ""
		if strings.Contains(r.FormValue("query"), `site="sandbox"`) {
			samples = `{"metric":{},"value":[1,"12"]}`
		}
		if r.Header.Get("Authorization") != "Bearer secret" || r.Header.Get("X-Scope-OrgID") != "shop" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, samples)
	}))
	defer gateway.Close()
	p := newPatient(t, slack.Options{})
	p.cfg.Home.Prometheus.URL, p.cfg.Home.Prometheus.TokenFile = gateway.URL, filepath.Join(t.TempDir(), "token")
	p.expect(1, "✗ Prometheus", "no such file", "Set DECKHAND_PROMETHEUS_TOKEN_FILE")
	if err := os.WriteFile(p.cfg.Home.Prometheus.TokenFile, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.expect(1, "✗ Prometheus", "client error: 401", "DECKHAND_PROMETHEUS_TENANT")
	p.cfg.Home.Prometheus.Tenant, p.cfg.Home.Prometheus.ClusterLabel, p.cfg.Home.Prometheus.Cluster = "shop", "site", "eu"
	p.expect(1, `it has no container_cpu_cfs_periods_total with site="eu"`)
	p.cfg.Home.Prometheus.Cluster = "sandbox"
	p.expect(0, "✓ Prometheus: has CPU throttling for 12 containers")
}

func TestOnlyTheHomePrometheusGetsItsCredentials(t *testing.T) {
	t.Parallel()
	const home, other = "https://metrics.invalid", "https://other.invalid"
	c := Config{Home: Cluster{
		Name: "staging", Prometheus: Prometheus{URL: home, TokenFile: "token", Tenant: "shop", ClusterLabel: "site", Cluster: "eu-1"},
	}}
	for cluster, want := range map[string]throttling.Config{
		"prod": {URL: home + "/", TokenFile: "token", Tenant: "shop", ClusterLabel: "site", Cluster: "prod"},
		"edge": {URL: other},
	} {
		if got := c.prometheus(cluster, want.URL); got != want {
			t.Errorf("%s: got %+v, want %+v", cluster, got, want)
		}
	}
}
