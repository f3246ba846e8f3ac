package cluster

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestBadSettingsNameTheNextStep(t *testing.T) {
	for _, tt := range []struct{ name, bin, version, want string }{
		{"unknown version", "", "1.20", "set DECKHAND_KUBE_VERSION to 1.30, 1.32, 1.33, 1.34 or 1.37"},
		{"empty folder", t.TempDir(), "", "lacks etcd, kube-apiserver, kube-controller-manager, kube-scheduler"},
		{"no micromamba", "", "1.33", "micromamba is not on the path"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
				t.Setenv(name, t.TempDir())
			}
			t.Setenv("DECKHAND_KUBE_BIN", tt.bin)
			t.Setenv("DECKHAND_KUBE_VERSION", tt.version)
			_, err := Start(t.Context(), Options{})
			wantError(t, err, tt.want)
		})
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	t.Parallel()
	var installs atomic.Int32
	releases := []release{{"1.0.0", func(_ context.Context, _, dir string, _ io.Writer) error {
		installs.Add(1)
		return writePrograms(filepath.Join(dir, "bin"), "")
	}}}
	cache := t.TempDir()
	var callers errgroup.Group
	for range 8 {
		callers.Go(func() error {
			_, err := obtainFirst(t.Context(), releases, cache, io.Discard)
			return err
		})
	}
	check(t, callers.Wait())
	if got := installs.Load(); got != 1 {
		t.Errorf("installed %d times, want once", got)
	}
}

func TestFailedInstallFallsBackAndIsNotTrustedLater(t *testing.T) {
	t.Parallel()
	installer := func(result error) func(context.Context, string, string, io.Writer) error {
		return func(_ context.Context, _, dir string, _ io.Writer) error {
			return errors.Join(writePrograms(filepath.Join(dir, "bin"), ""), result)
		}
	}
	releases := []release{{"1.0.0", installer(errors.New("connection lost"))}, {"2.0.0", installer(nil)}}
	cache := t.TempDir()
	for range 2 {
		var progress strings.Builder
		dir, err := obtainFirst(t.Context(), releases, cache, &progress)
		check(t, err)
		if !strings.Contains(dir, "2.0.0") || !strings.Contains(progress.String(), "connection lost") {
			t.Errorf("got %s after %q, want the second release and the first one's failure", dir, &progress)
		}
	}
}

// A script stands in for the compiler, which would take minutes.
func TestWithoutMicromambaTheProgramsAreBuilt(t *testing.T) {
	tools := t.TempDir()
	const compiler = `#!/bin/sh
PATH=/usr/bin:/bin
test -f main.go || exit 1
all="$*"
while [ "$1" != -o ]; do shift; done
mkdir -p "$(dirname "$2")" && echo "$all" >"$2" && chmod +x "$2"`
	check(t, os.WriteFile(filepath.Join(tools, "go"), []byte(compiler), 0o700))
	t.Setenv("PATH", tools)
	releases, err := releasesFor("")
	check(t, err)
	dir, err := obtainFirst(t.Context(), releases, t.TempDir(), io.Discard)
	check(t, err)
	arguments, err := os.ReadFile(filepath.Join(dir, apiServer))
	check(t, err)
	if want := "-X k8s.io/component-base/version.gitVersion=v" + sourceVersion; !strings.Contains(string(arguments), want) {
		t.Errorf("built with %s, want %s", arguments, want)
	}
}

func TestStampedVersionIsTheOneThatIsBuilt(t *testing.T) {
	t.Parallel()
	dir, err := SourceDir("cluster/kubebuild")
	check(t, err)
	module, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	check(t, err)
	if want := "k8s.io/kubernetes v" + sourceVersion + "\n"; !strings.Contains(string(module), want) {
		t.Errorf("kubebuild/go.mod does not require %s", want)
	}
}

// writePrograms fills a folder with shell scripts under the programs' names.
func writePrograms(dir, script string) error {
	err := os.MkdirAll(dir, 0o750)
	for _, name := range programNames() {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	return err
}
