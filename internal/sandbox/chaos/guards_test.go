package chaos

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// top is the top of the repository.
const top = "../../.."

// patch replaces a piece of source, wherever it stands in a file. The file's path starts at the top.
type patch struct{ file, text, replacement string }

// guards disable the pieces of the bot that keep its promises.
func guards() map[string][]patch {
	return map[string][]patch{
		"precondition":  {{"actions/internal/scaling/scale.go", "s.From == nil || *s.From == found", "true"}},
		"approval":      {{"bot/internal/access/asks.go", "return len(d.approvals) > 0", "return false"}},
		"read-back":     {{"bot/internal/engine/write.go", "made, err := readBack(ctx, d, plan, began)", "var made outcome"}},
		"timer":         {{"bot/internal/change/write.go", "case step.Timer.State == Unarmed:", "case false:"}},
		"standing-hold": {{"bot/internal/change/write.go", "case step.Hold && step.Plan.Inverse != nil:", "case false:"}},
		"last-word": {
			{"bot/internal/change/overlap.go", "s.Supersedes = append(s.Supersedes, earlier)", ""},
			{"bot/internal/change/write.go", "case !progress.Overwritten:", "case true:"},
		},
	}
}

func guardsNamed(t *testing.T, names ...string) (patches []patch) {
	t.Helper()
	for _, name := range names {
		each, known := guards()[name]
		if !known {
			t.Fatalf("no guard is named %q: see -help", name)
		}
		patches = append(patches, each...)
	}
	return patches
}

// clockAhead sets the clock forward wherever the bot stores a time, or compares one with a stored one.
// Package chat keeps the true time, since it only measures spans and sets the deadlines of sockets.
func clockAhead(t *testing.T, by time.Duration) (patches []patch) {
	now := fmt.Sprintf("time.Now().Add(%d)", by)
	pieces := [][2]string{
		{"time.Now()", now}, {"time.Since(", now + ".Sub("}, {"time.Until(", "-" + now + ".Sub("}, {"clock.RealClock{}", "clockAhead{}"},
	}
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/chat/") {
			return err
		}
		source, err := fs.ReadFile(os.DirFS(top), path)
		for _, piece := range pieces {
			if strings.Contains(string(source), piece[0]) {
				patches = append(patches, patch{path, piece[0], piece[1]})
			}
		}
		return err
	}
	for _, folder := range []string{"actions", "bot"} {
		must(t, fs.WalkDir(os.DirFS(top), folder, visit))
	}
	return append(patches, patch{"bot/bot.go", "\n// Run ", fmt.Sprintf(`
type clockAhead struct{ clock.RealClock }
func (c clockAhead) Now() time.Time { return c.RealClock.Now().Add(%d) }
func (c clockAhead) Since(then time.Time) time.Duration { return c.Now().Sub(then) }
// Run `, by)})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// overlay writes patched copies of the sources, and returns the file that makes the go command use
// them. The originals stay as they are.
func overlay(t *testing.T, patches ...patch) string {
	t.Helper()
	dir, copies := t.TempDir(), map[string]string{}
	for i, each := range patches {
		original, err := filepath.Abs(filepath.Join(top, each.file))
		must(t, err)
		latest, copied := copies[original]
		if !copied {
			latest = original
		}
		source, err := os.ReadFile(latest)
		must(t, err)
		if !strings.Contains(string(source), each.text) {
			t.Fatalf("%s must hold %q: bring its patch up to date", each.file, each.text)
		}
		copies[original] = filepath.Join(dir, strconv.Itoa(i)+".go")
		must(t, os.WriteFile(copies[original], []byte(strings.ReplaceAll(string(source), each.text, each.replacement)), 0o600))
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{copies})
	must(t, err)
	path := filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

func build(t *testing.T, patches ...patch) string {
	t.Helper()
	if len(patches) > 0 {
		flags := os.Getenv("GOFLAGS")
		t.Setenv("GOFLAGS", flags+" -overlay="+overlay(t, patches...))
		defer t.Setenv("GOFLAGS", flags)
		t.Setenv("DECKHAND_TEST_BINARY", "")
	}
	binary, err := sandbox.Build(t.Context(), t.TempDir())
	must(t, err)
	return binary
}

func TestPatchesStillApply(t *testing.T) {
	t.Parallel()
	overlay(t, clockAhead(t, skew)...)
	for _, each := range guards() {
		overlay(t, each...)
	}
}
