package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A release is a version of Kubernetes and the way to obtain it.
type release struct {
	version string
	// install puts the programs in dir/bin.
	install func(ctx context.Context, version, dir string, progress io.Writer) error
}

func programNames() []string { return []string{etcd, apiServer, controllerManager, scheduler} }

// releasesFor lists what would satisfy a minor version, quickest first.
func releasesFor(minor string) ([]release, error) {
	packaged := release{"1.34.3", installFromConda}
	built := release{sourceVersion, buildFromSource}
	switch minor {
	case "":
		return []release{packaged, built}, nil
	case "1.30":
		return []release{{"1.30.3", installFromConda}}, nil
	case "1.32":
		return []release{{"1.32.3", installFromConda}}, nil
	case "1.33":
		return []release{{"1.33.4", installFromConda}}, nil
	case "1.34":
		return []release{packaged}, nil
	case "1.37":
		return []release{built}, nil
	}
	return nil, fmt.Errorf("the sandbox has no Kubernetes %q: set DECKHAND_KUBE_VERSION to 1.30, 1.32, 1.33, 1.34 or 1.37, "+
		"or DECKHAND_KUBE_BIN to a folder that holds another version", minor)
}

// Programs returns a folder that holds the control plane's programs, and fetches or builds them if need be.
func Programs(ctx context.Context, minor string, progress io.Writer) (string, error) {
	if dir := os.Getenv("DECKHAND_KUBE_BIN"); dir != "" {
		if missing := missingPrograms(dir); len(missing) > 0 {
			return "", fmt.Errorf("DECKHAND_KUBE_BIN is %s, which lacks %s: put them there, or unset it",
				dir, strings.Join(missing, ", "))
		}
		return filepath.Abs(dir)
	}
	releases, err := releasesFor(cmp.Or(minor, os.Getenv("DECKHAND_KUBE_VERSION")))
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder to keep Kubernetes in: %w", err)
	}
	return obtainFirst(ctx, releases, filepath.Join(cache, "deckhand"), progress)
}

func obtainFirst(ctx context.Context, releases []release, cache string, progress io.Writer) (string, error) {
	var failures []error
	for i, r := range releases {
		dir := filepath.Join(cache, "kubernetes-"+r.version)
		err := r.ensureIn(ctx, dir, progress)
		if err == nil {
			return filepath.Join(dir, "bin"), nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		failures = append(failures, fmt.Errorf("obtain Kubernetes %s: %w", r.version, err))
		if i < len(releases)-1 && !errors.Is(err, errNoMicromamba) {
			report(progress, "Could not obtain Kubernetes %s: %v", r.version, err)
		}
	}
	return "", errors.Join(failures...)
}

// ensureIn installs the release unless dir already holds all of it.
func (r release) ensureIn(ctx context.Context, dir string, progress io.Writer) error {
	// An interrupted install can leave every name in place, but not this mark.
	mark := filepath.Join(dir, "complete")
	installed := func() bool {
		_, err := os.Stat(mark)
		return err == nil && len(missingPrograms(filepath.Join(dir, "bin"))) == 0
	}
	if installed() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	lock, err := awaitLock(ctx, dir+".lock", progress)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if installed() {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := r.install(ctx, r.version, dir, progress); err != nil {
		return err
	}
	if missing := missingPrograms(filepath.Join(dir, "bin")); len(missing) > 0 {
		return fmt.Errorf("the installation in %s lacks %s", dir, strings.Join(missing, ", "))
	}
	return os.WriteFile(mark, nil, 0o600)
}

func missingPrograms(dir string) []string {
	var missing []string
	for _, name := range programNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
			missing = append(missing, name)
		}
	}
	return missing
}

var errNoMicromamba = errors.New("this version comes from conda-forge, and micromamba is not on the path: " +
	"install it, or set DECKHAND_KUBE_VERSION=1.37 to build with Go alone")

func installFromConda(ctx context.Context, version, dir string, progress io.Writer) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errNoMicromamba
	}
	report(progress, "Installing Kubernetes %s and etcd from conda-forge into %s (once)", version, dir)
	return InstallFromConda(ctx, dir, "kubernetes-server=="+version, "etcd>=3.4.16") // older ones lack --unsafe-no-fsync
}

// InstallFromConda puts packages of conda-forge in a folder that does not exist yet.
func InstallFromConda(ctx context.Context, dir string, packages ...string) error {
	var output strings.Builder
	args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
	cmd := exec.CommandContext(ctx, "micromamba", append(args, packages...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := runTied(cmd); err != nil {
		return fmt.Errorf("micromamba: %w\n%s", err, lastLines(output.String()))
	}
	return nil
}
