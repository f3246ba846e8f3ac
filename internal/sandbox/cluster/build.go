package cluster

import (
	"context"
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
	module, err := SourceDir("cluster/kubebuild")
	if err != nil {
		return fmt.Errorf("%w, or set DECKHAND_KUBE_BIN", err)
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

// SourceDir finds a module that is nested in the sandbox's folder, which go:embed cannot carry: near
// this file, or else in the checkout around the working directory.
func SourceDir(module string) (string, error) {
	var candidates []string
	if _, file, _, ok := runtime.Caller(0); ok {
		candidates = append(candidates, filepath.Join(filepath.Dir(file), "..", module))
	}
	if dir, err := os.Getwd(); err == nil {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, filepath.Join(dir, "internal", "sandbox", module))
		}
	}
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("building %s needs Deckhand's source: run this from a checkout", module)
}
