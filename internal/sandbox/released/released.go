// Package released gives tests the last release, whose promises every later commit keeps.
//
// It takes that release from the git history. Without the history a test skips, except where CI is set.
// Its own test holds the exported Go API against the declarations in testdata, and needs no history.
package released

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Commit is the released commit.
const Commit = "74a14145d6dbee0e5843e8c89f62bd11a6e1f23c"

// Binary returns the path of the released bot. It is built once, into the user's cache folder.
func Binary(t testing.TB) string {
	t.Helper()
	requireHistory(t)
	binary, err := buildOnce()
	if err != nil {
		t.Fatalf("build the released bot: %v", err)
	}
	return binary
}

// File returns a file as it was released. Its path starts at the top of the repository.
func File(t testing.TB, path string) string {
	t.Helper()
	requireHistory(t)
	text, err := run(t.Context(), "", "git", "show", Commit+":"+path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func requireHistory(t testing.TB) {
	t.Helper()
	_, err := run(t.Context(), "", "git", "cat-file", "-e", Commit)
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("the released commit is missing, and CI must run every test: fetch the whole git history\n%v", err)
	default:
		t.Skipf("the released commit is missing: fetch the whole git history to run this test\n%v", err)
	}
}

var buildOnce = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "deckhand", "released", Commit+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, build(context.Background(), binary)
})

// build ends with a rename, so that tests which run side by side never see half a binary.
func build(ctx context.Context, binary string) error {
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return err
	}
	source, err := os.MkdirTemp(filepath.Dir(binary), "source-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(source) }()

	top, err := run(ctx, "", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	archive, built := filepath.Join(source, "source.tar"), filepath.Join(source, "deckhand")
	if _, err := run(ctx, strings.TrimSpace(top), "git", "archive", "--output", archive, Commit); err != nil {
		return err
	}
	if _, err := run(ctx, source, "tar", "-xf", archive); err != nil {
		return err
	}
	if _, err := run(ctx, source, "go", "build", "-buildvcs=false", "-o", built, "./cmd/deckhand"); err != nil {
		return err
	}
	return os.Rename(built, binary)
}

func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(output), nil
}
