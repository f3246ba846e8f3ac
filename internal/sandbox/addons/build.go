package addons

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// ErrNotBuilt means that [Build] has not compiled the present version of a controller.
var ErrNotBuilt = errors.New(`not built: run "make controllers"`)

// Build compiles the real controllers that the user's cache lacks.
func Build(ctx context.Context, progress io.Writer) error {
	for _, addon := range []Addon{Flux, KEDA, Rollouts} {
		source, program, err := addon.paths()
		if err != nil {
			return err
		}
		if _, err := os.Stat(program); err == nil {
			continue
		}
		_, _ = fmt.Fprintf(progress, "Building %s (once; some minutes on two cores)\n", program)
		start := time.Now()
		if err := compile(ctx, source, projects[addon].program, program); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(progress, "Built %s in %s\n", addon, time.Since(start).Round(time.Second))
	}
	return nil
}

// compile leaves out optimisation and debug data, which take much of a build's time and which no test needs, and has the
// compiler collect garbage less often. The three modules require the same versions where they can, so that Go compiles what they
// share once.
func compile(ctx context.Context, source, pkg, program string) error {
	unfinished := fmt.Sprintf("%s.%d", program, os.Getpid())
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", "-o", unfinished, pkg)
	cmd.Dir, cmd.Env = source, append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOGC=400")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build in %s: %w\n%s", source, err, output)
	}
	return os.Rename(unfinished, program)
}

// paths returns the controller's module and its place in the cache. The program is named for a hash of the module's files, so
// that a new version is built afresh.
func (a Addon) paths() (source, program string, err error) {
	source, err = cluster.SourceDir("addons/controllers/" + string(a))
	if err != nil {
		return "", "", err
	}
	hash := sha256.New()
	for _, name := range []string{"go.mod", "main.go"} {
		text, err := os.ReadFile(filepath.Join(source, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", "", err
		}
		hash.Write(text)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", "", fmt.Errorf("find a folder to keep controllers in: %w", err)
	}
	return source, filepath.Join(cache, "deckhand", "controllers", fmt.Sprintf("%s-%x", a, hash.Sum(nil)[:6])), nil
}

// program returns the path of the built controller.
func (a Addon) program() (string, error) {
	_, program, err := a.paths()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("the controller of %s is %w", a, ErrNotBuilt)
	}
	return program, nil
}
