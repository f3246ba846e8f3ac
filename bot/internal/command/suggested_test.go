package command

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// quoted matches a quotation in a sentence, with the words before it.
var quoted = regexp.MustCompile(`([^“”.]*)“([^“”]+)”`)

// TestEverySuggestedCommandParses reads the bot's own sentences, and takes each quotation that starts with a command for a suggestion.
// The script clusters/hints types those whose words depend on the situation.
func TestEverySuggestedCommandParses(t *testing.T) {
	t.Parallel()
	blanks := strings.NewReplacer("%s", "web", "%d", "2", "NAMESPACE", "shop", "NAME", "web", "POD", "web-0", "NODE", "node-2")
	checked := 0
	for _, sentence := range sentencesIn(t, "../..", "../../../actions") {
		for _, match := range quoted.FindAllStringSubmatch(sentence, -1) {
			before, suggestion := match[1], blanks.Replace(match[2])
			startsWith := func(spec Spec) bool { return strings.HasPrefix(suggestion+" ", string(spec.Verb)+" ") }
			// A verb alone may be a word that the sentence speaks of, and one that starts with a slash is whole.
			if !strings.HasPrefix(suggestion, "/") && !slices.ContainsFunc(grammar, startsWith) || strings.Contains(suggestion, "…") ||
				!strings.Contains(suggestion, " ") && strings.TrimSpace(before) != "" && !strings.Contains(before, "Ask me") {
				continue
			}
			checked++
			if line, err := parseAddressed("", suggestion); err != nil {
				t.Errorf("“%s” is suggested in %q, and refused: %v", suggestion, sentence, err)
			} else if err := line.Request.Validate(); err != nil {
				t.Errorf("“%s” is suggested in %q, and not valid: %v", suggestion, sentence, err)
			}
		}
	}
	if checked < 10 {
		t.Errorf("only %d suggestions were found", checked)
	}
}

// sentencesIn returns the strings of the program under the folders. Where one is joined from parts, each that is not a literal is "%s".
func sentencesIn(t *testing.T, folders ...string) (sentences []string) {
	t.Helper()
	var text func(ast.Expr) string
	text = func(expression ast.Expr) string {
		if sum, ok := expression.(*ast.BinaryExpr); ok && sum.Op == gotoken.ADD {
			return text(sum.X) + text(sum.Y)
		}
		if literal, ok := expression.(*ast.BasicLit); ok && literal.Kind == gotoken.STRING {
			unquoted, _ := strconv.Unquote(literal.Value) // It has been parsed.
			return unquoted
		}
		return "%s"
	}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(gotoken.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				if expression, ok := node.(ast.Expr); ok && strings.Contains(text(expression), "“") {
					sentences = append(sentences, text(expression))
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(sentences)
	return slices.Compact(sentences)
}
