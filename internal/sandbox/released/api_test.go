package released

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	_ "github.com/deckhand-bot/deckhand/bot" // It imports the other three, so that an edit of any ends a cached result.
)

const module = "github.com/deckhand-bot/deckhand/"

var (
	promised = []string{module + "actions", module + "actions/catalog", module + "actions/rollout", module + "bot"}
	release  = flag.Bool("release", false, "make today's API the baseline")
)

// The baseline is Go source. apidiff's own format would be megabytes that nobody can review.
func TestExportedAPIIsCompatible(t *testing.T) {
	compiled := compiledPackages(t)
	for _, importPath := range promised {
		now, err := compiled.Import(importPath)
		must(t, err)
		file := path.Join("testdata", now.Name()+".api")
		if *release {
			source, err := declarations(now)
			must(t, err)
			must(t, os.WriteFile(file, source, 0o644))
		}
		baseline, err := os.ReadFile(file)
		must(t, err)
		for _, broken := range incompatible(typeCheck(t, compiled, importPath, string(baseline)), now) {
			t.Errorf("%s breaks the released API: %s", now.Name(), broken)
		}
	}
}

func TestABaselineCatchesEachKindOfBreak(t *testing.T) {
	const before = `package p
		const Limit = 3
		type Action interface{ name() string }
		type Scale struct{ To int; hidden bool }
		func (Scale) name() string { return "" }
		func (*Scale) Set(int) {}
		func Plan(Action) {}`
	baseline, err := declarations(typeCheck(t, nil, "p", before))
	must(t, err)
	for _, test := range []struct{ old, new, want string }{
		{"hidden bool", "More string", ""},
		{"name()", "key()", ""},
		{"= 3", "= 4", "Limit"},
		{"To int", "To int32", "Scale.To"},
		{"hidden bool", "hidden []bool", "comparable"},
		{"(Scale) name", "(Scale) other", "no longer implements"},
		{"Set(int)", "Set(int, int)", "Set"},
		{"Plan", "plan", "Plan: removed"},
	} {
		after := typeCheck(t, nil, "p", strings.ReplaceAll(before, test.old, test.new))
		got := strings.Join(incompatible(typeCheck(t, nil, "p", string(baseline)), after), "\n")
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%q to %q: got %q, want %q", test.old, test.new, got, test.want)
		}
	}
}

func incompatible(before, after *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// compiledPackages imports the promised packages, and all that they depend on, from the build cache.
func compiledPackages(t *testing.T) types.Importer {
	t.Helper()
	args := append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, promised...)
	listing, err := run(t.Context(), "", "go", args...)
	must(t, err)
	files := map[string]string{}
	for line := range strings.Lines(listing) {
		importPath, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[importPath] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(importPath string) (io.ReadCloser, error) { return os.Open(files[importPath]) })
}

func typeCheck(t *testing.T, imports types.Importer, importPath, source string) *types.Package {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, importPath, source, 0)
	must(t, err)
	checked, err := (&types.Config{Importer: imports, IgnoreFuncBodies: true}).Check(importPath, positions, []*ast.File{file}, nil)
	must(t, err)
	return checked
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
