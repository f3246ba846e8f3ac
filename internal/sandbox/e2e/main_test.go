package e2e

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// botBinary builds the bot on its first call. TestMain sets it.
var botBinary func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "deckhand-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	botBinary = sync.OnceValues(func() (string, error) { return sandbox.Build(context.Background(), dir) })
	kubetest.Main(m)
}

func TestScripts(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	folders := map[string][]string{}
	for _, path := range scripts {
		folder := filepath.Base(filepath.Dir(path))
		folders[folder] = append(folders[folder], path)
	}
	for folder, files := range folders {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			run := testscript.Run
			if folder == releasedFolder {
				run = runAfterEachRelease
			}
			run(t, testscript.Params{
				Files: files, Setup: setUp, Condition: serverAtLeast, Cmds: commands(),
				ContinueOnError: os.Getenv("DECKHAND_TEST_CONTINUE") != "",
			})
		})
	}
}

// commands finds the methods of script whose names start with Cmd.
func commands() map[string]func(*testscript.TestScript, bool, []string) {
	wordStart := regexp.MustCompile(`\B[A-Z]`)
	all := map[string]func(*testscript.TestScript, bool, []string){}
	for method := range reflect.TypeFor[*script]().Methods() {
		name, isCommand := strings.CutPrefix(method.Name, "Cmd")
		if !isCommand {
			continue
		}
		name = strings.ToLower(wordStart.ReplaceAllString(name, "-$0"))
		run := method.Func.Interface().(func(*script, *call))
		all[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			s := ts.Value(scriptKey{}).(*script)
			s.ts = ts
			ctx, cancel := context.WithTimeout(s.t.Context(), s.waitTimeout)
			defer cancel()
			run(s, newCall(ctx, ts, name, negated, args))
		}
	}
	return all
}
