// Package docs checks that the manual points only to things that exist.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// eachMatch calls check with the first group of every match in every page.
func eachMatch(t *testing.T, pattern string, check func(page, found string)) {
	t.Helper()
	manual, _ := filepath.Glob("*.md")
	top, _ := filepath.Glob("../*.md")
	count := 0
	for _, page := range append(manual, top...) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, page), -1) {
			count++
			check(page, match[1])
		}
	}
	if count == 0 {
		t.Errorf("no page matches %s", pattern)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	eachMatch(t, `\]\(([^):]+)\)`, func(page, link string) {
		file, anchor, _ := strings.Cut(link, "#")
		target := page
		if file != "" {
			target = filepath.Join(filepath.Dir(page), file)
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s: %v", page, err)
		} else if anchor != "" && !regexp.MustCompile(`(?im)^#+ `+strings.ReplaceAll(anchor, "-", "[ -]")+`$`).MatchString(read(t, target)) {
			t.Errorf("%s: %s has no such heading", page, link)
		}
	})
}

func TestNamedTestsExist(t *testing.T) {
	t.Parallel()
	var tests strings.Builder
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	eachMatch(t, "`(Test[A-Z]\\w+)`", func(page, name string) {
		if !strings.Contains(tests.String(), "func "+name+"(") {
			t.Errorf("%s: there is no %s", page, name)
		}
	})
	eachMatch(t, "`((?:always-on|approval|audit|basics|clusters|policy|promises|rollouts|timed)/\\w+)`", func(page, script string) {
		if _, err := os.Stat("../internal/sandbox/e2e/testdata/" + script + ".txtar"); err != nil {
			t.Errorf("%s: %v", page, err)
		}
	})
}

func TestNamedTargetsExist(t *testing.T) {
	t.Parallel()
	makefile := read(t, "../Makefile")
	eachMatch(t, "(?m)(?:`|^ *)make ([a-z-]+)", func(page, target string) {
		if !strings.Contains(makefile, "\n"+target+":") {
			t.Errorf("%s: there is no make %s", page, target)
		}
	})
}
