package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// fixture is the kind of object that a deed is done to.
type fixture int

const (
	idleDeployment fixture = iota
	pausedDeployment
	revisedDeployment
	watchedDeployment
	brokenDeployment
	statefulSet
	autoscaler
	namespace
	frozenNamespace
)

const secretImage = "unreleased/product"

func (f fixture) isNamespace() bool { return f == namespace || f == frozenNamespace }

func (f fixture) manifest(name string, tag int) string {
	kind, spec, flaw := "Deployment", "replicas: 0", ""
	switch f {
	case namespace, frozenNamespace:
		return ""
	case autoscaler:
		return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s},
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}}}`, name)
	case pausedDeployment:
		spec += ", paused: true"
	case brokenDeployment:
		spec, flaw = "replicas: 1", "-crash"
	case statefulSet:
		kind, spec = "StatefulSet", "replicas: 1, serviceName: "+name
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %[2]s}, spec: {%s, selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}},
    spec: {containers: [{name: app, image: "%[4]s:%d%s", resources: {requests: {cpu: 10m}}}]}}}}`,
		kind, name, spec, secretImage, tag, flaw)
}

// matrix is one bot, the shop with an object for each cell, and the vault, which the owner may not see.
type matrix struct {
	shop, vault, state, policyFile string
	cells                          []*cell

	slack *slack.Server
	bot   *sandbox.Bot
	audit *sandbox.AuditReader
	// alertmanager is nil if the program is not installed.
	alertmanager *alertmanager.Server
	// board is a card in the channel, on which anyone can send any value.
	board slack.Message
	// lines are the audit lines in the first read bytes of the bot's log.
	lines []auditLine
	read  int
}

type auditLine struct {
	Msg, Step, Outcome, User, Record, Action, Detail string
	Target                                           struct{ Namespace, Name string }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMatrix(t *testing.T) *matrix {
	t.Helper()
	binary, err := botBinary()
	must(t, err)
	shop, vault, state, dir := kubetest.New(t), kubetest.New(t), kubetest.New(t), t.TempDir()
	shop.NeedsSimulator()
	w := &matrix{shop: shop.Name, vault: vault.Name, state: state.Name, policyFile: filepath.Join(dir, "policy.yaml"), cells: cells(shop.Name)}
	w.startAlertmanager(t, shop)
	namespaces := append(w.stock(t, shop, vault), shop.Name, vault.Name)

	people := []slack.Person{{ID: viewer, Name: "viewer"}, {ID: neighbour, Name: "neighbour"}}
	w.slack, err = slack.Start(slack.Options{RateMultiplier: 10 * rateMultiplier, People: people})
	must(t, err)
	t.Cleanup(w.slack.Close)
	site, err := sandbox.Install(t.Context(), shop.Config, w.slack, dir, state.Name, namespaces...)
	must(t, err)
	w.audit, err = sandbox.NewAuditReader(shop.Cluster.AuditLogPath, site.User)
	must(t, err)

	must(t, replaceFile(w.policyFile, matrixPolicy(owner, w.shop, w.vault)))
	settings := site.Settings()
	settings.UsePolicy(w.policyFile)
	settings["DECKHAND_SHARED_CHANNELS"] = slack.Shared // so that an outsider has every card to tap on
	if w.alertmanager != nil {
		settings["DECKHAND_ALERTMANAGER_URL"] = w.alertmanager.URL
	}
	settings["DECKHAND_CLUSTERS"] = joinHidden(t, shop)
	settings["DECKHAND_SLACK_RATE_MULTIPLIER"], settings["DECKHAND_CONFIRM_TIMEOUT"] = strconv.Itoa(10*rateMultiplier), "30m"
	w.bot, err = sandbox.StartBot(t.Context(), binary, settings)
	must(t, err)
	t.Cleanup(func() {
		_ = w.bot.Stop(context.Background()) // A kill could cut a call to Slack short.
		for _, leak := range site.Leaks(w.bot.Log()) {
			t.Errorf("the log holds %s", leak)
		}
		for _, violation := range w.slack.Violations() {
			t.Errorf("the bot broke a rule of Slack's: %s", violation)
		}
	})
	must(t, w.slack.WaitConnected(t.Context(), 1))

	w.say(t, owner, "scale board 1")
	w.board = w.awaitButton(t, owner, "board", "Undo")
	return w
}

// startAlertmanager leaves out the cells that need one, if it is not installed.
func (w *matrix) startAlertmanager(t *testing.T, shop *kubetest.Namespace) {
	t.Helper()
	program := ""
	t.Run("alertmanager", func(t *testing.T) { program = kubetest.Require(t, alertmanager.Program) })
	if program == "" {
		w.cells = slices.DeleteFunc(w.cells, func(c *cell) bool { return strings.HasPrefix(c.name, "silence") })
		return
	}
	var err error
	w.alertmanager, err = alertmanager.Start(t.Context(), shop.Cluster, program, func([]byte) {})
	must(t, err)
	t.Cleanup(func() { must(t, w.alertmanager.Stop()) })
}

// silences describes all that Alertmanager has.
func (w *matrix) silences(t *testing.T) string {
	t.Helper()
	if w.alertmanager == nil {
		return ""
	}
	all, err := w.alertmanager.Silences(t.Context())
	must(t, err)
	slices.SortFunc(all, func(a, b alertmanager.Silence) int { return strings.Compare(a.ID, b.ID) })
	return fmt.Sprint(all)
}

// joinHidden installs the bot in the shop a second time, and returns a file of clusters that lists that as hiddenCluster.
func joinHidden(t *testing.T, shop *kubetest.Namespace) string {
	t.Helper()
	dir, state := t.TempDir(), kubetest.New(t)
	site, err := sandbox.Install(t.Context(), shop.Config, nil, dir, state.Name, shop.Name)
	must(t, err)
	must(t, cluster.WriteKubeconfig(site.Config, filepath.Join(dir, "kubeconfig")))
	file := filepath.Join(dir, "clusters.yaml")
	must(t, replaceFile(file, fmt.Sprintf("{version: 1, clusters: [{name: %s, kubeconfig: kubeconfig, namespaces: %s, stateNamespace: %s}]}",
		hiddenCluster, shop.Name, state.Name)))
	return file
}

// stock creates the objects, and returns the namespaces that cells have to themselves.
func (w *matrix) stock(t *testing.T, shop, vault *kubetest.Namespace) (namespaces []string) {
	t.Helper()
	const separator = "\n---\n"
	ledgers := []string{idleDeployment.manifest("ledger", 1), statefulSet.manifest("ledger", 1), autoscaler.manifest("ledger", 1)}
	vault.Apply("---\n" + strings.Join(ledgers, separator))
	manifests := []string{idleDeployment.manifest("board", 1)}
	for _, c := range w.cells {
		if !c.fixture.isNamespace() {
			manifests = append(manifests, c.fixture.manifest(c.object, 1))
			continue
		}
		namespaces = append(namespaces, c.object)
		t.Cleanup(func() {
			must(t, shop.Client.CoreV1().Namespaces().Delete(context.Background(), c.object, metav1.DeleteOptions{}))
		})
	}
	shop.Apply("---\n" + strings.Join(manifests, separator))
	for _, c := range w.cells {
		switch c.fixture {
		case statefulSet:
			shop.WaitReady("statefulset", c.object)
		case revisedDeployment:
			shop.WaitReady("deployment", c.object)
			shop.Apply("---\n" + c.fixture.manifest(c.object, 2))
			shop.WaitReady("deployment", c.object)
		}
	}
	return namespaces
}

func (w *matrix) setPolicy(t *testing.T, holder string) {
	t.Helper()
	before := policyReadings(w.bot.Log())
	must(t, replaceFile(w.policyFile, matrixPolicy(holder, w.shop, w.vault)))
	kubetest.Eventually(t, "the new policy", func() bool { return policyReadings(w.bot.Log()) > before })
}

// vaultRecord has the neighbour make a timed change in the vault, and returns its record.
func (w *matrix) vaultRecord(t *testing.T, channel string, replicas int) string {
	t.Helper()
	before := len(w.auditLines(t))
	kind := map[string]string{slack.Shared: "deploy", slack.Ops: "sts"}[channel]
	_, err := w.slack.As(neighbour, channel).Command(t.Context(), fmt.Sprintf("/scale %s/ledger %d for 1h", kind, replicas))
	must(t, err)
	var record string
	w.await(t, neighbour, "a change in the vault", func() bool {
		for _, line := range w.auditLines(t)[before:] {
			if line.Outcome == "applied" && line.Target.Namespace == w.vault {
				record = line.Record
			}
		}
		return record != ""
	})
	return record
}

func (w *matrix) auditLines(t *testing.T) []auditLine {
	t.Helper()
	for text := range strings.Lines(w.bot.Log()[w.read:]) {
		if !strings.HasSuffix(text, "\n") {
			break
		}
		var line auditLine
		w.read += len(text)
		if strings.Contains(text, `"msg":"audit"`) {
			must(t, json.Unmarshal([]byte(text), &line))
			w.lines = append(w.lines, line)
		}
	}
	return w.lines
}

// writes lists what the API server saw the bot try: any write to a workload, and any new record.
func (w *matrix) writes(t *testing.T) []sandbox.Write {
	t.Helper()
	all, err := w.audit.Writes()
	must(t, err)
	return slices.DeleteFunc(all, func(write sandbox.Write) bool {
		isRecord := write.Verb == "create" && write.Resource == "configmaps"
		return write.Resource == "events" || write.Namespace == w.state && !isRecord
	})
}
