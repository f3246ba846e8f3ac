package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/bot"
)

// unusedServer is an address that is read from a kubeconfig and never dialled.
const unusedServer = "https://cluster.invalid"

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func writeKubeconfig(t *testing.T, server, namespace string) string {
	t.Helper()
	return writeFile(t, fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: me
contexts: [{name: me, context: {cluster: staging, namespace: %q}}]
clusters: [{name: staging, cluster: {server: %q}}]
`, namespace, server))
}

// load reads the least settings that are valid, changed by NAME=value pairs.
func load(t *testing.T, changes ...string) (bot.Config, error) {
	t.Helper()
	for _, v := range variables() {
		t.Setenv(v.name, "")
	}
	valid := []string{
		"SLACK_APP_TOKEN=xapp-1-SECRET", "SLACK_BOT_TOKEN=xoxb-SECRET", "KUBECONFIG=" + writeKubeconfig(t, unusedServer, ""),
		"DECKHAND_NAMESPACES=shop", "DECKHAND_CHANNELS=C012AB3CD",
	}
	for _, pair := range append(valid, changes...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return loadConfig(io.Discard)
}

func expectConfig(t *testing.T, want bot.Config, changes ...string) bot.Config {
	t.Helper()
	got, err := load(t, changes...)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(bot.Config{}, "Home.Kubernetes", "Log", "Slack.ReadBotToken")); diff != "" {
		t.Errorf("%q (-want +got):\n%s", changes, diff)
	}
	if got.Home.Kubernetes.Host != unusedServer {
		t.Errorf("the cluster is %s", got.Home.Kubernetes.Host)
	}
	return got
}

func defaults() bot.Config {
	return bot.Config{
		Slack: bot.Slack{AppToken: "xapp-1-SECRET", BotToken: "xoxb-SECRET", RateMultiplier: 1},
		Home: bot.Cluster{
			Name: "staging", Namespaces: []string{"shop"}, StateNamespace: "default", Prometheus: bot.Prometheus{Cluster: "staging"},
			Alertmanager: bot.Alertmanager{Cluster: "staging"},
			Options:      kube.Options{AutoIntegrations: true},
		},
		Access:   bot.Access{Channels: []string{"C012AB3CD"}},
		Timeouts: bot.Timeouts{Confirm: 5 * time.Minute, Approval: 30 * time.Minute, Follow: 15 * time.Minute},
		Listen:   "127.0.0.1:8080",
	}
}

func TestDefaults(t *testing.T) {
	expectConfig(t, defaults())
}

func TestEverySetting(t *testing.T) {
	got := expectConfig(t, bot.Config{
		Slack:         bot.Slack{AppToken: "xapp-1-SECRET", BotToken: "xoxb-SECRET", APIURL: "https://slack.invalid/api/", RateMultiplier: 0.5},
		CommandPrefix: "prod-", AuditChannel: "C01AUDIT", Listen: ":9000",
		Home: bot.Cluster{
			Name: "EU prod", StateNamespace: "bot", ReadOnly: true, Disabled: []string{"freeze", "delete-now"},
			Options: kube.Options{AutoIntegrations: true, Integrations: []actions.Integration{"nodes"}, RunnableCronJobs: []string{"a", "b"}},
			Alertmanager: bot.Alertmanager{
				URL: "http://alerts.invalid", TokenFile: "/run/other", Tenant: "b", ClusterLabel: "site", Cluster: "EU prod",
			},
			Prometheus: bot.Prometheus{
				URL: "http://prometheus.invalid:9090", TokenFile: "/run/token", Tenant: "team-a", ClusterLabel: "cluster", Cluster: "eu-1",
			},
		},
		Access:   bot.Access{Channels: []string{"C012AB3CD", "G045EF6GH"}, Operators: []string{"U01ALICE", "W01BOB", "S01ONCALL"}},
		Timeouts: bot.Timeouts{Confirm: time.Second, Approval: time.Minute, Follow: time.Hour},
	},
		"SLACK_API_URL=https://slack.invalid/api/", "DECKHAND_SLACK_RATE_MULTIPLIER=0.5", "DECKHAND_COMMAND_PREFIX=prod-",
		"DECKHAND_CLUSTER_NAME=EU prod", "DECKHAND_NAMESPACES=*", "DECKHAND_STATE_NAMESPACE=bot",
		"DECKHAND_PROMETHEUS_TOKEN_FILE=/run/token", "DECKHAND_PROMETHEUS_TENANT=team-a", "DECKHAND_PROMETHEUS_CLUSTER_LABEL=cluster=eu-1",
		"DECKHAND_PROMETHEUS_URL=http://prometheus.invalid:9090",
		"DECKHAND_ALERTMANAGER_URL=http://alerts.invalid", "DECKHAND_ALERTMANAGER_TOKEN_FILE=/run/other",
		"DECKHAND_ALERTMANAGER_TENANT=b", "DECKHAND_ALERTMANAGER_CLUSTER_LABEL=site", "DECKHAND_CHANNELS= C012AB3CD, G045EF6GH,C012AB3CD,",
		"DECKHAND_OPERATORS=U01ALICE W01BOB\nS01ONCALL", "DECKHAND_READ_ONLY=true\n", "DECKHAND_DISABLED_ACTIONS=freeze, delete-now",
		"DECKHAND_AUDIT_CHANNEL=C01AUDIT", "DECKHAND_CONFIRM_TIMEOUT=1s", "DECKHAND_APPROVAL_TIMEOUT=1m", "DECKHAND_FOLLOW_TIMEOUT=1h",
		"DECKHAND_LISTEN=:9000", "DECKHAND_LOG_LEVEL=DEBUG", "DECKHAND_INTEGRATIONS=auto,nodes", "DECKHAND_RUNNABLE_CRONJOBS=a,b")
	if !got.Log.Enabled(t.Context(), slog.LevelDebug) {
		t.Error("the log level was not used")
	}
}

func TestIntegrationSettings(t *testing.T) {
	want := defaults()
	want.Home.Options.AutoIntegrations = false
	expectConfig(t, want, "DECKHAND_INTEGRATIONS=none")

	want.Home.Options.Integrations = []actions.Integration{actions.IntegrationFlux, actions.IntegrationArgoCD}
	want.Home.Options.ArgoCDNamespace, want.Home.Options.ImageRollbackOnly = "gitops", true
	expectConfig(t, want, "DECKHAND_INTEGRATIONS=flux, argocd,flux", "DECKHAND_ARGOCD_NAMESPACE=gitops", "DECKHAND_IMAGE_ROLLBACK_ONLY=true")
}

func TestScalableKinds(t *testing.T) {
	want := defaults()
	want.Home.Options.ScalableKinds = []schema.GroupResource{
		{Group: "db.example.com", Resource: "caches"}, {Group: "example.io", Resource: "pools"},
	}
	expectConfig(t, want, "DECKHAND_SCALABLE_KINDS=caches.db.example.com, pools.example.io")
}

func TestTokenFiles(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split("xoxb-SECRET\r\n", ""), "\x00") + "\x00"
	for _, text := range []string{"xoxb-SECRET", "xoxb-SECRET\n", "\ufeffxoxb-SECRET\r\n", utf16} {
		got := expectConfig(t, defaults(), "SLACK_BOT_TOKEN=", "SLACK_BOT_TOKEN_FILE="+writeFile(t, text))
		if again, err := got.Slack.ReadBotToken(); again != got.Slack.BotToken || err != nil {
			t.Errorf("%q is read again as %q, %v", text, again, err)
		}
	}
}

func TestKubeconfigComesBeforeThePodsAccount(t *testing.T) {
	want := defaults()
	want.Home.StateNamespace = "team"
	files := filepath.Join(t.TempDir(), "absent") + string(filepath.ListSeparator) + writeKubeconfig(t, unusedServer, "team")
	expectConfig(t, want, "KUBECONFIG="+files, "KUBERNETES_SERVICE_HOST=pod.invalid", "KUBERNETES_SERVICE_PORT=443")
}

func TestOtherProgramsVariablesAreNoFault(t *testing.T) {
	expectConfig(t, defaults(), "DECKHAND_KUBE_VERSION=1.34", "DECKHAND_TEST_KUBECONFIG=x", "DECKHAND_SERVICE_HOST=x",
		"DECKHAND_SERVICE_PORT_HTTP=x", "DECKHAND_PORT=x", "DECKHAND_PORT_8080_TCP_ADDR=x", "DECKHAND_METRICS_SERVICE_HOST=x")
}

func TestEveryFaultIsNamedAtOnce(t *testing.T) {
	_, err := load(t, "DECKHAND_CHANNELS=#ops,#dev", "DECKHAND_READ_ONLY=yes", "DECKHAND_CONFIRM_TIMEOUT=soon", "DECKHAND_LISTEN=8080")
	if err == nil || strings.Count(err.Error(), "\n  DECKHAND_") != 5 {
		t.Errorf("got %v, want five faults", err)
	}
}

func TestFaults(t *testing.T) {
	policy := writeFile(t, "version: 1\ngrants: []\n")
	for _, tt := range []struct {
		want    string
		changes []string
	}{
		{"SLACK_APP_TOKEN: it is not set", []string{"SLACK_APP_TOKEN="}},
		{"SLACK_APP_TOKEN: it holds the bot token", []string{"SLACK_APP_TOKEN=xoxb-SECRET"}},
		{"SLACK_BOT_TOKEN: it holds the app-level token", []string{"SLACK_BOT_TOKEN=xapp-SECRET"}},
		{`does not start with "xoxb-"`, []string{"SLACK_BOT_TOKEN=xoxp-SECRET"}},
		{`does not start with "xoxb-"`, []string{`SLACK_BOT_TOKEN="SECRET"`}},
		{"stray character", []string{"SLACK_BOT_TOKEN=xoxb-…"}},
		{"stray character", []string{"SLACK_BOT_TOKEN=xoxb-SEC RET"}},
		{"set together with SLACK_BOT_TOKEN_FILE", []string{"SLACK_BOT_TOKEN_FILE=" + policy}},
		{"a token, not a path", []string{"SLACK_BOT_TOKEN=", "SLACK_BOT_TOKEN_FILE=xoxb-SECRET"}},
		{"no such file", []string{"SLACK_BOT_TOKEN=", "SLACK_BOT_TOKEN_FILE=" + policy + ".absent"}},
		{"is a directory", []string{"SLACK_BOT_TOKEN=", "SLACK_BOT_TOKEN_FILE=" + t.TempDir()}},
		{"SLACK_BOT_TOKEN_FILE: the file is empty", []string{"SLACK_BOT_TOKEN=", "SLACK_BOT_TOKEN_FILE=" + writeFile(t, "\n")}},
		{"SLACK_API_URL: it is not an http", []string{"SLACK_API_URL=slack.invalid/api"}},
		{"DECKHAND_PROMETHEUS_URL: it is not an http", []string{"DECKHAND_PROMETHEUS_URL=me:SECRET@prometheus.invalid"}},
		{"DECKHAND_PROMETHEUS_URL: it is not set, but", []string{"DECKHAND_PROMETHEUS_TENANT=team-a"}},
		{"together with a user", []string{"DECKHAND_PROMETHEUS_URL=http://me:SECRET@p.invalid", "DECKHAND_PROMETHEUS_TOKEN_FILE=/run/token"}},
		{"not a tenant's ID", []string{"DECKHAND_PROMETHEUS_URL=http://p.invalid", "DECKHAND_PROMETHEUS_TENANT=X-Scope-OrgID: team-a"}},
		{"with no quotes", []string{"DECKHAND_PROMETHEUS_URL=http://p.invalid", `DECKHAND_PROMETHEUS_CLUSTER_LABEL=cluster="eu"`}},
		{"is missing or has no current context", []string{"KUBECONFIG=" + policy + ".absent"}},
		{"KUBECONFIG: error loading", []string{"KUBECONFIG=" + writeFile(t, "{")}},
		{"DECKHAND_NAMESPACES: it is not set", []string{"DECKHAND_NAMESPACES= , "}},
		{"* stands beside names", []string{"DECKHAND_NAMESPACES=shop,*"}},
		{`"shop-*" is not a namespace's name`, []string{"DECKHAND_NAMESPACES=shop-*"}},
		{`DECKHAND_STATE_NAMESPACE: "Bot"`, []string{"DECKHAND_STATE_NAMESPACE=Bot"}},
		{`"#ops" is not a channel ID`, []string{"DECKHAND_CHANNELS=C012AB3CD,#ops"}},
		{`"xoxb-…" is not a channel ID`, []string{"DECKHAND_CHANNELS=xoxb-SECRET"}},
		{`DECKHAND_AUDIT_CHANNEL: "C01AB,C02AB"`, []string{"DECKHAND_AUDIT_CHANNEL=C01AB,C02AB"}},
		{`"@bob" is not a user or user group ID`, []string{"DECKHAND_OPERATORS=@bob"}},
		{"nobody may use the bot", []string{"DECKHAND_CHANNELS="}},
		{"DECKHAND_POLICY: it is set together with", []string{"DECKHAND_POLICY=" + policy}},
		{"line 3", []string{"DECKHAND_CHANNELS=", "DECKHAND_POLICY=" + writeFile(t, "version: 1\ngrants: []\nmore: 1\n")}},
		{`"sacle" is not an action`, []string{"DECKHAND_DISABLED_ACTIONS=evict,sacle"}},
		{`"view" is not an action that can be switched off`, []string{"DECKHAND_DISABLED_ACTIONS=view"}},
		{"nodes are off", []string{"DECKHAND_NODE_OPERATORS=U01ALICE"}},
		{`"Cache.db.example.com" is not the name of a custom resource`, []string{"DECKHAND_SCALABLE_KINDS=Cache.db.example.com"}},
		{`"replicasets.apps" is not the name of a custom resource`, []string{"DECKHAND_SCALABLE_KINDS=replicasets.apps"}},
		{`"argo" is not an integration`, []string{"DECKHAND_INTEGRATIONS=flux,argo"}},
		{"none stands beside names", []string{"DECKHAND_INTEGRATIONS=none,jobs"}},
		{"jobs are off", []string{"DECKHAND_INTEGRATIONS=keda", "DECKHAND_RUNNABLE_CRONJOBS=nightly"}},
		{`"shop/nightly" is not the name of a CronJob`, []string{"DECKHAND_RUNNABLE_CRONJOBS=shop/nightly"}},
		{"lower-case", []string{"DECKHAND_COMMAND_PREFIX=/Prod"}},
		{"32 characters", []string{"DECKHAND_COMMAND_PREFIX=" + strings.Repeat("p", 25)}},
		{"neither true nor false", []string{"DECKHAND_READ_ONLY=yes"}},
		{`DECKHAND_CONFIRM_TIMEOUT: "300"`, []string{"DECKHAND_CONFIRM_TIMEOUT=300"}},
		{`DECKHAND_FOLLOW_TIMEOUT: "0s"`, []string{"DECKHAND_FOLLOW_TIMEOUT=0s"}},
		{`"NaN" is not a number`, []string{"DECKHAND_SLACK_RATE_MULTIPLIER=NaN"}},
		{`"Inf" is not a number`, []string{"DECKHAND_SLACK_RATE_MULTIPLIER=Inf"}},
		{`"8080" is not a host and port`, []string{"DECKHAND_LISTEN=8080"}},
		{`":80800" is not a host and port`, []string{"DECKHAND_LISTEN=:80800"}},
		{`"loud" is not a level`, []string{"DECKHAND_LOG_LEVEL=loud"}},
		{"DECKHAND_READONLY: there is no such setting. Did you mean DECKHAND_READ_ONLY?", []string{"DECKHAND_READONLY=true"}},
		{"Did you mean DECKHAND_READ_ONLY?", []string{"deckhand_read_only=true"}},
		{"DECKHAND_TOKEN: there is no such setting. Unset it.", []string{"DECKHAND_TOKEN=xoxb-SECRET"}},
	} {
		t.Run("", func(t *testing.T) {
			_, err := load(t, tt.changes...)
			if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%q: got %v, want %q and no secret", tt.changes, err, tt.want)
			}
		})
	}
}
