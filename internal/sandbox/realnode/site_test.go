package realnode

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

var (
	boot        = flag.Bool("boot", false, "boot the emulated machine; without it, these tests skip")
	waitTimeout = flag.Duration("wait", 5*time.Minute, "how long each wait may take")
)

// These are the names that the install page uses, and the ID of its channel.
const (
	channelName = "shop-ops"
	channel     = "C012AB3CD"
	home        = "deckhand"
	shop        = "shop"
)

// site is the chart on a real node, with the stand-in as its Slack.
type site struct {
	*Node
	slack *slack.Server
	// registry is the address at which the host reaches [Registry].
	registry string
	// checkout is the folder in which commands run, and env their environment.
	checkout string
	env      []string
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
	cmd := exec.CommandContext(ctx, "sh", "-ec", line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.checkout, s.env, time.Second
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
