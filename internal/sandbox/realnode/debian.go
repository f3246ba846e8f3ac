package realnode

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	// rootPackages make up the machine's root. Debian's mount is there because the kubelet uses flags that busybox lacks.
	rootPackages = "busybox-static containerd runc containernetworking-plugins mount " +
		"libc6 libseccomp2 libmount1 libblkid1 libselinux1 libpcre2-8-0"
	// kernelPackage depends on the current kernel's package.
	kernelPackage = "linux-image-cloud-amd64"
	// modules are in the order in which they can be loaded.
	modules = "virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci virtio_blk failover net_failover virtio_net " +
		"overlay veth"
)

// debianTree is a folder of unpacked packages. Nothing is installed, so no service starts on the host.
type debianTree string

func (d debianTree) root() string    { return filepath.Join(string(d), "root") }
func (d debianTree) busybox() string { return filepath.Join(d.root(), "bin", "busybox") }
func (d debianTree) kernel() string  { return filepath.Join(string(d), "vmlinuz") }
func (d debianTree) modules() string { return filepath.Join(string(d), "modules") }

// obtainDebian returns the cached tree, and makes it if need be. It gets its name only once it is whole.
func obtainDebian(ctx context.Context, progress io.Writer) (debianTree, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	recipe := sha256.Sum256([]byte(rootPackages + kernelPackage + modules))
	dir := filepath.Join(cache, "deckhand", fmt.Sprintf("node-%x", recipe[:4]))
	if _, err := os.Stat(dir); err == nil {
		return debianTree(dir), nil
	}
	_, _ = fmt.Fprintf(progress, "Unpacking Debian's kernel and containerd into %s (once)\n", dir)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "node-partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	tree := debianTree(filepath.Join(scratch, "tree"))
	if err := tree.unpackRoot(ctx, filepath.Join(scratch, "packages")); err != nil {
		return "", err
	}
	if err := tree.unpackKernel(ctx, filepath.Join(scratch, "kernel")); err != nil {
		return "", err
	}
	return debianTree(dir), os.Rename(string(tree), dir)
}

func (d debianTree) unpackRoot(ctx context.Context, scratch string) error {
	if err := unpack(ctx, scratch, d.root(), strings.Fields(rootPackages)...); err != nil {
		return err
	}
	// With its set-user-ID bit, mount would run as whoever unpacked it, and not as the machine's root.
	for _, name := range []string{"mount", "umount"} {
		if err := os.Chmod(filepath.Join(d.root(), "bin", name), 0o755); err != nil {
			return fmt.Errorf("these packages are not laid out as Debian 12's: %w", err)
		}
	}
	return nil
}

// unpackKernel keeps the kernel and the few modules that the machine loads.
func (d debianTree) unpackKernel(ctx context.Context, scratch string) error {
	depends, err := run(ctx, "", "apt-cache", "depends", kernelPackage)
	if err != nil {
		return err
	}
	found := regexp.MustCompile(`Depends: linux-image-(\S+)`).FindStringSubmatch(depends)
	if found == nil {
		return fmt.Errorf("apt knows no %s: use Debian 12, and run apt-get update", kernelPackage)
	}
	if err := unpack(ctx, scratch, scratch, "linux-image-"+found[1]); err != nil {
		return err
	}
	paths := map[string]string{}
	err = filepath.WalkDir(scratch, func(path string, _ os.DirEntry, err error) error {
		paths[filepath.Base(path)] = path
		return err
	})
	if err != nil {
		return err
	}
	if err := os.Mkdir(d.modules(), 0o750); err != nil {
		return err
	}
	for i, name := range strings.Fields(modules) {
		// The number makes the order of names the order of loading.
		if err := os.Rename(paths[name+".ko"], filepath.Join(d.modules(), fmt.Sprintf("%02d-%s.ko", i, name))); err != nil {
			return fmt.Errorf("kernel %s lacks the module %s, which Debian 12's has: %w", found[1], name, err)
		}
	}
	return os.Rename(paths["vmlinuz-"+found[1]], d.kernel())
}

// unpack downloads packages into scratch, and extracts them into target.
func unpack(ctx context.Context, scratch, target string, packages ...string) error {
	for _, dir := range []string{scratch, target} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if _, err := run(ctx, scratch, "apt-get", append([]string{"download", "--quiet"}, packages...)...); err != nil {
		return fmt.Errorf("download Debian's packages (if the lists are old, run apt-get update): %w", err)
	}
	files, err := os.ReadDir(scratch)
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, err := run(ctx, scratch, "dpkg-deb", "--extract", file.Name(), target); err != nil {
			return err
		}
	}
	return nil
}
