package chaos

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// guard is a piece of the bot's source that keeps a promise, and what disables it.
type guard struct{ file, text, disabled string }

func guards() map[string]guard {
	return map[string]guard{
		"precondition": {"actions/scale.go", "s.From == nil || *s.From == found", "true"},
		"approval":     {"bot/pipeline.go", "case len(decision.Approvers) > 0:", "case false:"},
		"read-back":    {"bot/apply.go", "return j.readBack(ctx, plan, began)", "return receipt, errors.Join(err, errors.New(began.String()))"},
		"timer":        {"bot/apply.go", `r.Timer.For > 0 && r.Timer.State == ""`, "false"},
	}
}

// overlayWithout writes copies of the sources that lack the guards, and returns the file that makes
// the go command use them. The checkout stays as it is.
func overlayWithout(t *testing.T, names ...string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, copies := t.TempDir(), map[string]string{}
	for _, name := range names {
		g, known := guards()[name]
		if !known {
			t.Fatalf("no guard is named %q: see -help", name)
		}
		original, err := filepath.Abs(filepath.Join("..", "..", "..", g.file))
		must(err)
		latest, copied := copies[original]
		if !copied {
			latest = original
		}
		source, err := os.ReadFile(latest)
		must(err)
		if strings.Count(string(source), g.text) != 1 {
			t.Fatalf("%s must hold %q once: bring the guard %q up to date", g.file, g.text, name)
		}
		copies[original] = filepath.Join(dir, name+".go")
		must(os.WriteFile(copies[original], []byte(strings.Replace(string(source), g.text, g.disabled, 1)), 0o600))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{copies})
	must(err)
	path := filepath.Join(dir, "overlay.json")
	must(os.WriteFile(path, overlay, 0o600))
	return path
}

func buildWithout(t *testing.T, names string) string {
	t.Helper()
	if names != "" {
		t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlayWithout(t, strings.Split(names, ",")...))
		t.Setenv("DECKHAND_TEST_BINARY", "")
	}
	binary, err := sandbox.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func TestGuardsAreWhereTheyAreLookedFor(t *testing.T) {
	t.Parallel()
	for name := range guards() {
		overlayWithout(t, name)
	}
}
