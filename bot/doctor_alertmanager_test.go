package bot

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/deckhand-bot/deckhand/bot/internal/clusterfile"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestDoctorAsksAlertmanager(t *testing.T) {
	t.Parallel()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" || r.Header.Get("X-Scope-OrgID") != "shop" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, map[string]string{
			"/alertmanager/api/v2/alerts": `[{"labels":{"alertname":"Watchdog","site":"eu"}}]`, "/alertmanager/api/v2/silences": "[]",
		}[r.URL.Path])
	}))
	defer gateway.Close()
	p := newPatient(t, slack.Options{})
	server := &p.cfg.Home.Alertmanager
	server.URL, server.TokenFile = gateway.URL+"/alertmanager", filepath.Join(t.TempDir(), "token")
	p.expect(1, "✗ Alertmanager", "no such file", "Set DECKHAND_ALERTMANAGER_TOKEN_FILE")
	if err := os.WriteFile(server.TokenFile, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.expect(1, "✗ Alertmanager", "401", "DECKHAND_ALERTMANAGER_TENANT")
	server.Tenant, server.ClusterLabel, server.Cluster = "shop", "cluster", "eu"
	p.expect(1, `none of its alerts has the label "cluster"`)
	server.ClusterLabel = "site"
	p.expect(0, `✓ Alertmanager: answers, and has alerts with site="eu"`)
}

func TestSeveralClustersAreToldApartInAlertmanager(t *testing.T) {
	t.Parallel()
	const home, other = "http://alerts.invalid", "http://other.invalid"
	c := Config{Home: Cluster{Name: "staging", Alertmanager: Alertmanager{URL: home, TokenFile: "token", Tenant: "shop", Cluster: "staging"}}}
	if label := c.clusters(nil)[0].Alertmanager.ClusterLabel; label != "" {
		t.Errorf("one cluster alone has the label %q", label)
	}
	specs := c.clusters([]clusterfile.Cluster{{Name: "eu", AlertmanagerURL: home + "/"}, {Name: "us", AlertmanagerURL: other}})
	for i, want := range []Alertmanager{
		{URL: home, TokenFile: "token", Tenant: "shop", ClusterLabel: "cluster", Cluster: "staging"},
		{URL: home + "/", TokenFile: "token", Tenant: "shop", ClusterLabel: "cluster", Cluster: "eu"},
		{URL: other, ClusterLabel: "cluster", Cluster: "us"},
	} {
		if got := specs[i].Alertmanager; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
