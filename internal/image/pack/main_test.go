package main

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/deckhand-bot/deckhand/internal/image"
)

const (
	reference = "docker.io/library/deckhand:1.0.0"
	checkout  = "../../.."
	license   = checkout + "/LICENSE"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

// build compiles a program that does nothing, which is quicker than the bot.
func build(t *testing.T, goarch, cgo string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}"), 0o600))
	cmd := exec.CommandContext(t.Context(), "go", "build", "-o", "program", "main.go")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED="+cgo, "GOOS=linux", "GOARCH="+goarch)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(dir, "program")
}

func write(output, reference string, binaries []string) error {
	images, err := pack(license, binaries)
	if err != nil {
		return err
	}
	return image.Write(output, reference, images...)
}

func TestArchiveIsValidAndRepeatable(t *testing.T) {
	t.Parallel()
	dir, binaries := t.TempDir(), []string{build(t, "amd64", "0"), build(t, "arm64", "0")}
	first, second := filepath.Join(dir, "first.tar"), filepath.Join(dir, "second.tar")
	check(t, write(first, reference, binaries))
	check(t, write(second, reference, binaries))
	if !bytes.Equal(read(t, first), read(t, second)) {
		t.Error("the same binaries gave two different archives")
	}

	check(t, exec.CommandContext(t.Context(), "tar", "-xf", first, "-C", dir).Run())
	outer, err := layout.ImageIndexFromPath(dir)
	check(t, err)
	check(t, validate.Index(outer))
	named, err := outer.IndexManifest()
	check(t, err)
	index, err := outer.ImageIndex(named.Manifests[0].Digest)
	check(t, err)
	manifest, err := index.IndexManifest()
	check(t, err)
	var platforms []string
	for _, each := range manifest.Manifests {
		platforms = append(platforms, each.Platform.String())
	}
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(platforms, want) {
		t.Errorf("the platforms are %q, want %q", platforms, want)
	}
}

func TestBadInputWritesNothing(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		reference string
		binaries  []string
		want      string
	}{
		{reference, nil, "name the bot's binary"},
		{reference, []string{license}, "LICENSE"},
		{reference, []string{build(t, "amd64", "1")}, "CGO_ENABLED=0"},
		{"deckhand", []string{build(t, "amd64", "0")}, "REGISTRY/REPOSITORY:TAG"},
	} {
		output := filepath.Join(t.TempDir(), "image.tar")
		if err := write(output, tt.reference, tt.binaries); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("got error %v, want %q", err, tt.want)
		}
		if _, err := os.Stat(output); err == nil {
			t.Errorf("an archive was written beside the error %q", tt.want)
		}
	}
}

func TestRootsIncludeLetsEncrypt(t *testing.T) {
	t.Parallel()
	for block, rest := pem.Decode(rootCertificates()); block != nil; block, rest = pem.Decode(rest) {
		root, err := x509.ParseCertificate(block.Bytes)
		check(t, err)
		if root.Subject.CommonName == "ISRG Root X1" {
			return
		}
	}
	t.Error("ISRG Root X1 is not among the roots")
}
