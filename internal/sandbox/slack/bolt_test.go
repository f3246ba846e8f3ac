package slack_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const boltDir = "testdata/bolt"

func installBolt(t *testing.T) {
	t.Helper()
	for _, program := range []string{"node", "npm"} {
		if _, err := exec.LookPath(program); err != nil {
			if os.Getenv("CI") != "" {
				t.Fatalf("CI needs %s on the PATH", program)
			}
			t.Skipf("install Node.js to run this test: %v", err)
		}
	}
	// npm writes its own copy of the lock file last.
	wanted := must(os.Stat(filepath.Join(boltDir, "package-lock.json")))
	installed, err := os.Stat(filepath.Join(boltDir, "node_modules", ".package-lock.json"))
	if err == nil && !installed.ModTime().Before(wanted.ModTime()) {
		return
	}
	install := exec.CommandContext(t.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = boltDir
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm ci: %v\n%s", err, output)
	}
}

func TestSlacksOwnClient(t *testing.T) {
	t.Parallel()
	installBolt(t)
	r := newRig(t, slack.Options{})
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	app := exec.CommandContext(ctx, "node", "app.js")
	app.Dir, app.Stdout, app.Stderr = boltDir, t.Output(), t.Output()
	app.Env = append(os.Environ(), "SLACK_API_URL="+r.APIURL(), "SLACK_APP_TOKEN="+slack.AppToken, "SLACK_BOT_TOKEN="+slack.BotToken)
	r.ok(app.Start())
	defer func() {
		stop()
		_ = app.Wait() // It reports the kill.
	}()
	r.ok(r.WaitConnected(ctx, 1))

	must(r.alice.Command(ctx, "/order apples"))
	must(r.alice.Click(ctx, must(r.alice.WaitMessage(ctx, "How many apples? [Choose]")), "Choose"))
	must(r.alice.WaitModal(ctx, "Order"))
	must(r.alice.WaitMessage(ctx, "Choosing…"))
	r.ok(r.alice.Fill(ctx, "Count", "some"))
	equal(t, must(r.alice.Submit(ctx)).Errors, map[string]string{"Count": "Enter a whole number."})
	r.ok(r.alice.Fill(ctx, "Count", "3"))
	must(r.alice.Submit(ctx))
	must(r.alice.WaitMessage(ctx, "ordered"))
	must(r.alice.Mention(ctx, "hello"))
	must(r.alice.WaitMessage(ctx, "At your service"))

	equal(t, r.alice.Screen(), `== deckhand (only visible to you)
Choosing…
== deckhand
@alice ordered 3 apples
== alice
@deckhand hello
== deckhand (in thread)
At your service
`)
}
