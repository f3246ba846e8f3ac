// Package sandbox runs the real bot as a process of its own, against the
// control plane of package cluster and the stand-in of package slack:
//
//	binary, err := sandbox.Build(ctx, dir)
//	site, err := sandbox.Install(ctx, admin, standIn, dir, "deckhand", "shop")
//	bot, err := sandbox.StartBot(ctx, binary, site.Settings())
//	defer bot.Kill()
//
// The bot gets environment variables and nothing else, and has the rights that
// the Helm chart would give it. A [Proxy] makes the API server unreliable.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

const botPackage = "github.com/deckhand-bot/deckhand/cmd/deckhand"

// Build compiles the bot into dir, with the race detector if this program has
// it, and returns its path. If DECKHAND_TEST_BINARY is set, that is the bot.
// The working directory must be inside the module.
func Build(ctx context.Context, dir string) (string, error) {
	if given := os.Getenv("DECKHAND_TEST_BINARY"); given != "" {
		if _, err := os.Stat(given); err != nil {
			return "", fmt.Errorf("DECKHAND_TEST_BINARY must name the bot's binary: %w", err)
		}
		return filepath.Abs(given)
	}
	binary := filepath.Join(dir, "deckhand")
	args := []string{"build", "-buildvcs=false", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.CommandContext(ctx, "go", append(args, botPackage)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the bot (run this inside the repository, or set DECKHAND_TEST_BINARY): %w\n%s", err, output)
	}
	return binary, touchSources(ctx)
}

// touchSources lists the bot's folders. `go test` notes what a test reads, so a
// cached result then ends with the next edit of the bot, which no test imports.
func touchSources(ctx context.Context) error {
	const ownFolders = "{{if and .Module .Module.Main}}{{.Dir}}{{end}}"
	output, err := exec.CommandContext(ctx, "go", "list", "-buildvcs=false", "-deps", "-f", ownFolders, botPackage).Output()
	if err != nil {
		return fmt.Errorf("list the bot's packages: %w", err)
	}
	for line := range strings.Lines(string(output)) {
		if _, err := os.ReadDir(strings.TrimSpace(line)); err != nil {
			return err
		}
	}
	return nil
}
