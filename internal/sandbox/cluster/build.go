package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// sourceVersion is the Kubernetes that kubebuild/go.mod requires.
const sourceVersion = "1.37.2"

// buildFromSource compiles kubebuild, and links each program's name to it.
func buildFromSource(ctx context.Context, version, dir string, progress io.Writer) error {
	module, err := kubebuildDir()
	if err != nil {
		return err
	}
	report(progress, "Building Kubernetes %s and etcd into %s (once; about 8 minutes on two cores)", version, dir)
	bin := filepath.Join(dir, "bin")
	var output strings.Builder
	program := filepath.Join(bin, "kubebuild")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags", linkerFlags(version), "-o", program, ".")
	cmd.Dir = module
	cmd.Env = append(os.Environ(), "GOWORK=off")
	cmd.Stdout, cmd.Stderr = &output, &output

	done := make(chan error, 1)
	go func() { done <- runTied(cmd) }()
	if err := awaitBuild(done, progress); err != nil {
		return fmt.Errorf("go build in %s: %w\n%s", module, err, lastLines(output.String()))
	}
	for _, name := range programNames() {
		if err := os.Symlink("kubebuild", filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

func awaitBuild(done <-chan error, progress io.Writer) error {
	start := time.Now()
	ticker := time.NewTicker(30 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			report(progress, "Still building (%s so far)", time.Since(start).Round(time.Second))
		}
	}
}

// linkerFlags stamps the version as Kubernetes' own build does. Unstamped, the
// API server reports v0.0.0.
func linkerFlags(version string) string {
	major, rest, _ := strings.Cut(version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	flags := []string{"-s", "-w"}
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags = append(flags,
			"-X", pkg+".gitVersion=v"+version,
			"-X", pkg+".gitMajor="+major,
			"-X", pkg+".gitMinor="+minor,
		)
	}
	return strings.Join(flags, " ")
}

// kubebuildDir finds the nested module, which go:embed cannot carry: beside
// this file, or else in the checkout around the working directory.
func kubebuildDir() (string, error) {
	var candidates []string
	if _, file, _, ok := runtime.Caller(0); ok {
		candidates = append(candidates, filepath.Join(filepath.Dir(file), "kubebuild"))
	}
	if dir, err := os.Getwd(); err == nil {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, filepath.Join(dir, "internal", "sandbox", "cluster", "kubebuild"))
		}
	}
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("building Kubernetes needs Deckhand's source: run this from a checkout, or set DECKHAND_KUBE_BIN")
}
