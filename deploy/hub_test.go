package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// TestHubServesAJoinedCluster follows docs/clusters.md, and runs the real bot on the files that the hub's pod would get. One API
// server stands for both clusters, with other namespaces and another account.
func TestHubServesAJoinedCluster(t *testing.T) {
	t.Parallel()
	hub := installFresh(t, "channels={"+channel+"},clusterName=staging,integrations.jobs=true,runnableCronJobs=nightly,actions.resize=false")
	values, err := helm(t, "get", "values", "deckhand", "-n", hub.home, "--kubeconfig", hub.Kubeconfig, "-o", "yaml")
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "values.yaml"), []byte(values), 0o600))
	joined := join(t, "", "-f", filepath.Join(dir, "values.yaml"))
	hub.apply(t, hub.home, joined.kubeconfigSecret(t, "--duration", "30m"))
	hub.upgrade(t, "clusters.prod-eu.namespaces={"+joined.shop+"},clusters.prod-eu.channels={"+channel+"},"+
		"clusters.prod-eu.stateNamespace="+joined.home)

	workspace, settings := hub.outsideAPod(t, dir)
	doctorSays := func(failures int, text string) { t.Helper(); awaitDoctor(t, settings, failures, text) }
	account := "system:serviceaccount:" + joined.home + ":deckhand"
	doctorSays(0, "✓ Admission policy: binds "+account+", by a dry run on deployments, jobs\n")
	doctorSays(0, "! Credentials: they expire at 2")

	bot := startBot(t, workspace, settings)
	kubetest.Eventually(t, "the metrics that the alerts read", func() bool {
		samples, err := bot.Metrics(t.Context())
		must(t, err)
		return samples[`deckhand_cluster_reachable{cluster="prod-eu"}`] == 1 &&
			samples[`deckhand_cluster_credentials_expiring{cluster="prod-eu"}`] == 1
	})
	visit := visitor{release: hub, workspace: workspace, seat: workspace.As(slack.Alice, channel)}
	visit.make(t, stop{command: "scale web 2 in prod-eu", outcome: "Done"})
	for namespace, want := range map[string]int32{joined.shop: 2, hub.shop: 1} {
		web, err := hub.Client.AppsV1().Deployments(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		if must(t, err); *web.Spec.Replicas != want {
			t.Errorf("web has %d replicas in %s, want %d", *web.Spec.Replicas, namespace, want)
		}
	}
	must(t, bot.Stop(t.Context()))

	// As where the hub signs in under another name than the policy was given.
	must(t, cluster.Apply(t.Context(), joined.Config, "", []byte(misdirected(t, joined, account))))
	doctorSays(1, "✗ Admission policy: it does not bind "+account+", whose credentials can write any field of deployments, jobs\n")

	hub.upgrade(t, "clusters.prod-eu=null")
	if got := setting(t, hub.manifests, "DECKHAND_CLUSTERS"); got != "" {
		t.Errorf("with its last cluster removed, the hub still reads %s", got)
	}
}

// outsideAPod starts a Slack, and returns the settings with which the release's bot would serve it. Their files are in dir.
func (r *release) outsideAPod(t *testing.T, dir string) (*slack.Server, sandbox.Settings) {
	t.Helper()
	workspace, err := slack.Start(slack.Options{RateMultiplier: 100, Channels: []slack.Channel{{ID: channel, Name: "shop-ops", HasBot: true}}})
	must(t, err)
	t.Cleanup(workspace.Close)
	settings := r.settings(t, dir)
	settings["SLACK_API_URL"], settings["DECKHAND_SLACK_RATE_MULTIPLIER"] = workspace.APIURL(), "100"
	settings["KUBECONFIG"], settings["DECKHAND_LISTEN"] = filepath.Join(dir, "kubeconfig"), ""
	must(t, cluster.WriteKubeconfig(r.token, settings["KUBECONFIG"]))
	return workspace, settings
}

func startBot(t *testing.T, workspace *slack.Server, settings sandbox.Settings) *sandbox.Bot {
	t.Helper()
	binary, err := botBinary()
	must(t, err)
	bot, err := sandbox.StartBot(t.Context(), binary, settings)
	must(t, err)
	t.Cleanup(bot.Kill)
	must(t, workspace.WaitConnected(t.Context(), 1))
	return bot
}

// awaitDoctor waits for a report with so many failures, and the text.
func awaitDoctor(t *testing.T, settings sandbox.Settings, failures int, text string) {
	t.Helper()
	binary, err := botBinary()
	must(t, err)
	var report []byte
	defer func() { t.Logf("the doctor's last report:\n%s", report) }()
	kubetest.Eventually(t, "the doctor to say: "+text, func() bool {
		doctor := exec.CommandContext(t.Context(), binary, "doctor")
		doctor.Env = settings.Environ()
		report, err = doctor.CombinedOutput()
		return strings.Count(string(report), "✗") == failures && (err != nil) == (failures > 0) && strings.Contains(string(report), text)
	})
}

func (r *release) upgrade(t *testing.T, values string) {
	t.Helper()
	_, err := helm(t, "upgrade", "deckhand", "chart", "-n", r.home, "--kubeconfig", r.Kubeconfig, "--reset-then-reuse-values", "--set", values)
	must(t, err)
	r.manifests, err = helm(t, "get", "manifest", "deckhand", "-n", r.home, "--kubeconfig", r.Kubeconfig)
	must(t, err)
}

// misdirected returns the release's manifests, with admission policies that hold another name than the account's.
func misdirected(t *testing.T, r *release, account string) string {
	t.Helper()
	manifests, err := helm(t, "get", "manifest", "deckhand", "-n", r.home, "--kubeconfig", r.Kubeconfig)
	must(t, err)
	return strings.ReplaceAll(manifests, account, "someone-else")
}
