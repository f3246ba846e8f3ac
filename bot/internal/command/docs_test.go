package command

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/deckhand-bot/deckhand/internal/generated"
)

const root = "../../.."

func TestGrammarExamples(t *testing.T) {
	t.Parallel()
	for _, spec := range Grammar() {
		if len(spec.Examples) == 0 || spec.Summary == "" {
			t.Errorf("%s needs a summary and an example", spec.Verb)
		}
		for _, example := range spec.Examples {
			lines := []string{spec.Line("", example)}
			for _, phrase := range spec.phrases() {
				lines = append(lines, "@deckhand "+phrase+" "+example)
			}
			want := spec.Verb
			if want == Bounds && example == "" {
				want = Autoscalers
			}
			for _, line := range lines {
				if got, err := parseLine(line); err != nil || Store(got).Verb != want {
					t.Errorf("%q was read as %q, %v; want %q", line, Store(got).Verb, err, want)
				}
			}
		}
	}
}

func TestCommandsInDocs(t *testing.T) {
	t.Parallel()
	starts := []string{"@deckhand", "/" + Umbrella}
	for _, spec := range Grammar() {
		if spec.Slash {
			starts = append(starts, "/"+string(spec.Verb))
		}
	}
	command := `((?:` + strings.Join(starts, "|") + ")(?: [^`]*?)?)"
	inline := regexp.MustCompile("`" + command + "`")
	fenced := regexp.MustCompile(`(?m)^ *` + command + `(?: +#.*)?$`)
	quoted := regexp.MustCompile(`"[^"]*"`)
	placeholder := regexp.MustCompile(`[\[<|…]|\b[A-Z]+\b`)

	pages, err := filepath.Glob(root + "/docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	top, err := filepath.Glob(root + "/*.md")
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for _, page := range append(pages, top...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for i, part := range strings.Split(string(text), "```") {
			pattern := inline
			if i%2 == 1 {
				pattern = fenced
			}
			for _, match := range pattern.FindAllStringSubmatch(part, -1) {
				line := strings.Join(strings.Fields(match[1]), " ")
				if placeholder.MatchString(quoted.ReplaceAllString(line, "")) {
					continue
				}
				found++
				if _, err := parseLine(line, "prod-eu", "prod-us"); err != nil {
					t.Errorf("%s: %q: %v", filepath.Base(page), line, err)
				}
			}
		}
	}
	if found < len(Grammar()) {
		t.Errorf("found only %d commands in the docs", found)
	}
}

func TestGeneratedReference(t *testing.T) {
	t.Parallel()
	// A bar would end the table's cell, even between backticks.
	functions := template.FuncMap{"cell": strings.NewReplacer("|", `\|`).Replace}
	page, err := template.New("commands.md.tmpl").Funcs(functions).ParseFiles("testdata/commands.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	err = page.Execute(&text, struct {
		Grammar            []Spec
		MaxText, MaxReason int
	}{Grammar(), MaxText, MaxReason})
	if err != nil {
		t.Fatal(err)
	}
	generated.File(t, root+"/docs/commands.md", text.String())
}
