// Package released gives tests the releases whose promises every later commit keeps.
//
// It takes them from the git history. Without the history a test skips, except where CI is set.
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

// Release is a released commit, and the highest version of records that it writes.
type Release struct {
	Commit  string
	Records int
}

// All has a release for each version of the stored formats, the oldest first.
var All = []Release{
	{"74a14145d6dbee0e5843e8c89f62bd11a6e1f23c", 1},
	{"0275204a705d6e6c5e9b1c35a0b6a0dd64d62115", 2},
}

// Latest is the release whose documented names must keep working.
var Latest = All[len(All)-1]

// building keeps tests that run side by side from building one release twice.
var building sync.Mutex

// Binary returns the path of the released bot. It is built once, into the user's cache folder.
func (r Release) Binary(t testing.TB) string {
	t.Helper()
	r.requireHistory(t)
	building.Lock()
	defer building.Unlock()
	binary, err := r.cachedBinary()
	if err != nil {
		t.Fatalf("build the released bot: %v", err)
	}
	return binary
}

// File returns a file as it was released. Its path starts at the top of the repository.
func (r Release) File(t testing.TB, path string) string {
	t.Helper()
	r.requireHistory(t)
	text, err := run(t.Context(), "", "git", "show", r.Commit+":"+path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func (r Release) requireHistory(t testing.TB) {
	t.Helper()
	_, err := run(t.Context(), "", "git", "cat-file", "-e", r.Commit)
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("the released commit is missing, and CI must run every test: fetch the whole git history\n%v", err)
	default:
		t.Skipf("the released commit is missing: fetch the whole git history to run this test\n%v", err)
	}
}

func (r Release) cachedBinary() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "deckhand", "released", r.Commit+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, r.build(context.Background(), binary)
}

// build ends with a rename, so that tests which run side by side never see half a binary.
func (r Release) build(ctx context.Context, binary string) error {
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
	if _, err := run(ctx, strings.TrimSpace(top), "git", "archive", "--output", archive, r.Commit); err != nil {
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
