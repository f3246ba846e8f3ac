package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

func TestDockerfileSetsTheSame(t *testing.T) {
	t.Parallel()
	c := config()
	want := []string{"USER " + c.User, "ENV " + strings.Join(c.Env, " ")}
	for port := range c.ExposedPorts {
		want = append(want, "EXPOSE "+strings.TrimSuffix(port, "/tcp"))
	}
	want = append(want, fmt.Sprintf("ENTRYPOINT %q", c.Entrypoint))

	_, stage, _ := strings.Cut(string(read(t, checkout+"/Dockerfile")), "FROM scratch\n")
	got := slices.DeleteFunc(strings.Split(strings.TrimSpace(stage), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "COPY ")
	})
	if !slices.Equal(got, want) {
		t.Errorf("the Dockerfile sets %q, and the archive %q", got, want)
	}
}

// admitted tells, by Docker's own matcher, whether .dockerignore lets a file reach the builder.
func admitted(t *testing.T) func(path string) bool {
	t.Helper()
	patterns, err := ignorefile.ReadAll(strings.NewReader(string(read(t, checkout+"/.dockerignore"))))
	check(t, err)
	matcher, err := patternmatcher.New(patterns)
	check(t, err)
	return func(path string) bool {
		ignored, err := matcher.MatchesOrParentMatches(path)
		check(t, err)
		return !ignored
	}
}

func TestNoSecretReachesTheBuilder(t *testing.T) {
	t.Parallel()
	admits := admitted(t)
	for _, path := range []string{"bot-token", "app-token", "values.yaml", "kubeconfig", ".git/config", "internal/sandbox/site.go"} {
		if admits(path) {
			t.Errorf(".dockerignore admits %s", path)
		}
	}
}

// TestDockerfileBuilds runs the Dockerfile's own build line, on exactly the files that .dockerignore admits.
func TestDockerfileBuilds(t *testing.T) {
	t.Parallel()
	admits, src, binary := admitted(t), t.TempDir(), filepath.Join(t.TempDir(), "deckhand")
	check(t, fs.WalkDir(os.DirFS(checkout), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == ".git" && entry.IsDir():
			return fs.SkipDir // go test would run this again after each commit.
		case entry.IsDir() || !admits(path):
			return nil
		}
		check(t, os.MkdirAll(filepath.Join(src, filepath.Dir(path)), 0o750))
		return os.WriteFile(filepath.Join(src, path), read(t, filepath.Join(checkout, path)), 0o600)
	}))
	read(t, filepath.Join(src, "LICENSE")) // The last stage copies it.

	dockerfile := strings.ReplaceAll(string(read(t, checkout+"/Dockerfile")), "\\\n", "")
	found := regexp.MustCompile(`(?m)^RUN (.*go build .*-o )/deckhand( .*)$`).FindStringSubmatch(dockerfile)
	if found == nil {
		t.Fatal("no line of the Dockerfile builds /deckhand")
	}
	shell := func(line string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		cmd.Dir = src
		cmd.Env = append(os.Environ(), "TARGETOS="+runtime.GOOS, "TARGETARCH="+runtime.GOARCH, "VERSION=v9.8.7", "BINARY="+binary)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
		return string(output)
	}
	shell(found[1] + `"$BINARY"` + found[2])
	if got := shell(`"$BINARY" version`); got != "deckhand v9.8.7\n" {
		t.Errorf("the binary says %q", got)
	}
	if !bytes.Contains(read(t, binary), []byte("America/Coral_Harbour")) {
		t.Error("the binary holds no time zones, and neither does the image")
	}
}
