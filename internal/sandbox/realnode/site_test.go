package realnode

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

var (
	archive     = flag.String("archive", "", "the bot's image, as make dist writes it; without it, these tests skip")
	waitTimeout = flag.Duration("wait", 5*time.Minute, "how long each wait may take")
)

// These are the names that the install page uses.
const (
	repository = "registry.example.com/deckhand"
	channel    = "C012AB3CD"
	home       = "deckhand"
	shop       = "shop"
)

// site is the chart on a real node, with the stand-in as its Slack.
type site struct {
	*Node
	slack *slack.Server
	// checkout is the folder in which commands run.
	checkout string
	// installTime tells how slow this host is.
	installTime time.Duration
	// timerEnds is when the change that was made before the upgrade is due to go back.
	timerEnds time.Time
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needArchive(t *testing.T) {
	t.Helper()
	if *archive == "" {
		t.Skip("run make test-node")
	}
}

// TestHost is quick, so make test-node runs it before the slow build.
func TestHost(t *testing.T) {
	needArchive(t)
	if err := checkHost(); err != nil {
		t.Error(err)
	}
	for _, program := range []string{"helm", "kubectl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Errorf("%s is not on the path: install it", program)
		}
	}
}

// install boots a node, and follows the install page on it.
func install(t *testing.T) *site {
	node, err := Start(t.Context(), Options{Archive: *archive, Repository: repository, Progress: t.Output()})
	check(t, err)
	t.Cleanup(node.Stop)
	standIn, err := slack.Start(slack.Options{
		Listen: node.HostListen, Advertise: HostService,
		Channels: []slack.Channel{{ID: channel, Name: "shop-ops", HasBot: true}},
		// An emulated machine cannot be held to Slack's three seconds.
		AckTimeout: time.Minute,
	})
	check(t, err)
	t.Cleanup(standIn.Close)
	s := &site{Node: node, slack: standIn, checkout: t.TempDir()}
	t.Cleanup(func() { s.finish(t) })

	check(t, os.CopyFS(filepath.Join(s.checkout, "deploy"), os.DirFS("../../../deploy")))
	for name, token := range map[string]string{"app-token": slack.AppToken, "bot-token": slack.BotToken} {
		check(t, os.WriteFile(filepath.Join(s.checkout, name), []byte(token+"\n"), 0o600))
	}
	check(t, cluster.CreateNamespace(t.Context(), s.Client, shop))
	s.shell(t, documented(t, "kubectl create namespace"))
	s.shell(t, documented(t, "kubectl -n deckhand create secret"))
	start := time.Now()
	s.shell(t, documented(t, "helm install")+" --timeout "+waitTimeout.String()+
		" --set allowTemplateChanges=true,slack.apiURL="+standIn.APIURL())
	s.installTime = time.Since(start)
	t.Logf("helm install took %s", s.installTime.Round(time.Second))
	return s
}

// documented returns the first command of the install page that starts so, with its continuation lines.
func documented(t *testing.T, start string) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/install.md")
	check(t, err)
	command := regexp.MustCompile(`(?m)^ *` + regexp.QuoteMeta(start) + `(.*\\\n)*.*`).Find(page)
	if command == nil {
		t.Fatalf("the install page has no command that starts with %q", start)
	}
	return string(command)
}

func (s *site) finish(t *testing.T) {
	for _, violation := range s.slack.Violations() {
		if violation.Rule != slack.RuleAckDeadline {
			t.Errorf("the bot broke a rule of Slack's: %s", violation)
		}
	}
	if !t.Failed() {
		return
	}
	t.Logf("the console ends:\n%s", s.Console())
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	output, _ := s.try(ctx, "kubectl get pods -A; kubectl -n deckhand logs deployment/deckhand --all-pods --tail 60")
	t.Log(output)
}

// try runs a command line as the cluster's administrator.
func (s *site) try(ctx context.Context, line string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.WaitDelay = s.checkout, time.Second
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.checkout, "KUBECONFIG=" + s.Kubeconfig}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func (s *site) shell(t *testing.T, line string) string {
	t.Helper()
	output, err := s.try(t.Context(), line)
	check(t, err)
	return output
}

// eventually fails the test with the last error, unless holds returns nil in time.
func eventually(t *testing.T, pause time.Duration, holds func() error) {
	t.Helper()
	deadline := time.Now().Add(*waitTimeout)
	for err := holds(); err != nil; err = holds() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", *waitTimeout, err)
		}
		time.Sleep(pause)
	}
}
