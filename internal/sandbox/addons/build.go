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
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// ErrNotBuilt means that [Build] has not compiled the present version of a controller.
var ErrNotBuilt = errors.New(`not built: run "make controllers"`)

// Build compiles or fetches the real controllers that the user's cache lacks.
func Build(ctx context.Context, progress io.Writer) error {
	for _, addon := range []Addon{Flux, Helm, KEDA, Rollouts, ArgoCD, ArgoCD2} {
		source, program, err := addon.paths()
		if err != nil {
			return err
		}
		if _, err := os.Stat(program); err == nil {
			continue
		}
		_, _ = fmt.Fprintf(progress, "Building %s (once; some minutes on two cores)\n", program)
		start := time.Now()
		if project := projects[addon]; project.program == "" {
			err = fetch(ctx, project.packages, program)
		} else {
			err = compile(ctx, source, project.program, program)
		}
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(progress, "Built %s in %s\n", addon, time.Since(start).Round(time.Second))
	}
	return nil
}

// fetch installs packages beside the link, and only then makes that, which leads to their programs.
func fetch(ctx context.Context, packages []string, link string) error {
	prefix := link + ".conda"
	if err := errors.Join(os.RemoveAll(prefix), os.MkdirAll(filepath.Dir(link), 0o750)); err != nil {
		return err
	}
	if err := cluster.InstallFromConda(ctx, prefix, packages...); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(prefix, "bin"), link)
}

// compile leaves out optimisation and debug data, which take much of a build's time and which no test needs, and has the
// compiler collect garbage less often. The modules require the same versions where they can, so that Go compiles what they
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

// paths returns the controller's module and its place in the cache: a program, or a folder of those that conda-forge has. That is named
// for a hash of the module's files or of the packages, so that a new version is built afresh.
func (a Addon) paths() (source, program string, err error) {
	hash := sha256.New()
	if project := projects[a]; project.program == "" {
		hash.Write([]byte(strings.Join(project.packages, " ")))
	} else if source, err = hashModule(hash, "addons/controllers/"+string(a)); err != nil {
		return "", "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", "", fmt.Errorf("find a folder to keep controllers in: %w", err)
	}
	return source, filepath.Join(cache, "deckhand", "controllers", fmt.Sprintf("%s-%x", a, hash.Sum(nil)[:6])), nil
}

// hashModule writes the files that decide a module's program, and returns its folder.
func hashModule(hash io.Writer, module string) (string, error) {
	source, err := cluster.SourceDir(module)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"go.mod", "main.go"} {
		text, err := os.ReadFile(filepath.Join(source, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
		_, _ = hash.Write(text) // A hash takes everything.
	}
	return source, nil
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
