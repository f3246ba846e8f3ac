package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"deckhand": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE PROGRAM ARGS… runs a program that must fail with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}

// program returns deckhand, set up for a Slack stand-in and an API server that refuses everything.
func program(t *testing.T, args ...string) (*exec.Cmd, *slack.Server) {
	t.Helper()
	workspace, err := slack.Start(slack.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(workspace.Close)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// Unless it is told otherwise, client-go prints this to standard error.
		w.Header().Set("Warning", `299 - "mind the gap"`)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(api.Close)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "deckhand", args...)
	cmd.Env = []string{
		"SLACK_APP_TOKEN=" + slack.AppToken, "SLACK_BOT_TOKEN=" + slack.BotToken, "SLACK_API_URL=" + workspace.APIURL(),
		"KUBECONFIG=" + writeKubeconfig(t, api.URL, ""), "DECKHAND_NAMESPACES=shop", "DECKHAND_CHANNELS=" + slack.Ops,
		"DECKHAND_LISTEN=127.0.0.1:0", "DECKHAND_LOG_LEVEL=debug",
	}
	return cmd, workspace
}

func TestLogsJSONAndStopsOnASignal(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			cmd, workspace := program(t)
			stdout, err := os.Create(t.TempDir() + "/stdout")
			if err != nil {
				t.Fatal(err)
			}
			defer stdout.Close()
			logs := func() string {
				text, err := os.ReadFile(stdout.Name())
				if err != nil {
					t.Fatal(err)
				}
				return string(text)
			}
			var stderr strings.Builder
			cmd.Stdout, cmd.Stderr = stdout, &stderr
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { t.Log(logs()) }()
			kubetest.Eventually(t, "a connection and a line from client-go's klog", func() bool {
				return len(workspace.Connections()) > 0 && strings.Contains(logs(), "Feature gate default state")
			})
			if err := errors.Join(cmd.Process.Signal(signal), cmd.Wait()); err != nil || stderr.Len() > 0 {
				t.Errorf("stopped with %v and %q", err, stderr.String())
			}
			for line := range strings.Lines(logs()) {
				if !json.Valid([]byte(line)) || slackToken.MatchString(line) {
					t.Errorf("not JSON, or holds a token: %s", line)
				}
			}
		})
	}
}

func TestDoctorPrintsOnlyItsReport(t *testing.T) {
	t.Parallel()
	cmd, _ := program(t, "doctor")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(string(output), "✗ Kubernetes") {
		t.Errorf("ended with %v:\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		if !slices.Contains([]string{"✓", "✗", "Fix:", "deckhand:"}, strings.Fields(line)[0]) {
			t.Errorf("stray line: %s", line)
		}
	}
}
