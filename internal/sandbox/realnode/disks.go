package realnode

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/image"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const (
	initramfs = "initramfs.cpio" // loads the modules and leaves, since runc cannot pivot out of an initramfs
	rootDisk  = "root.ext4"      // Debian's programs
	seedDisk  = "seed.ext4"      // what is particular to one run: the kubelet, its settings and the workloads' image

	mke2fs = "/sbin/mke2fs" // on no ordinary user's path
)

//go:embed guest
var guest embed.FS

func (n *Node) writeDisks(ctx context.Context, dir string, debian debianTree, kubeletPort string) error {
	early, seed := filepath.Join(dir, "early"), filepath.Join(dir, "seed")
	if err := writeInitramfs(ctx, early, debian, filepath.Join(dir, initramfs)); err != nil {
		return err
	}
	if err := n.fillSeed(seed, debian, kubeletPort); err != nil {
		return err
	}
	for disk, content := range map[string]string{rootDisk: debian.root(), seedDisk: seed} {
		if _, err := run(ctx, dir, mke2fs, "-q", "-t", "ext4", "-O", "^has_journal", "-d", content, disk, "4G"); err != nil {
			return err
		}
	}
	return nil
}

func writeInitramfs(ctx context.Context, dir string, debian debianTree, output string) error {
	if err := os.CopyFS(filepath.Join(dir, "modules"), os.DirFS(debian.modules())); err != nil {
		return err
	}
	script, err := guest.ReadFile("guest/early.sh")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "init"), script, 0o700); err != nil {
		return err
	}
	if err := copyFile(debian.busybox(), filepath.Join(dir, "busybox")); err != nil {
		return err
	}
	_, err = run(ctx, dir, "sh", "-c", `find . | ./busybox cpio -o -H newc >"$0"`, output)
	return err
}

func (n *Node) fillSeed(dir string, debian debianTree, kubeletPort string) error {
	files, err := fs.Sub(guest, "guest")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	if err := copyFile(n.Program("kubelet"), filepath.Join(dir, "kubelet")); err != nil {
		return fmt.Errorf("only conda-forge's Kubernetes has a kubelet; install micromamba, and unset DECKHAND_KUBE_VERSION: %w", err)
	}
	if err := writeWorkloadImage(debian, filepath.Join(dir, "workload.tar")); err != nil {
		return err
	}
	settings := fmt.Appendf(nil, "KUBELET_PORT=%s\n", kubeletPort)
	if err := os.WriteFile(filepath.Join(dir, "settings"), settings, 0o600); err != nil {
		return err
	}
	config := rest.CopyConfig(n.Config)
	config.Host = "https://" + net.JoinHostPort(cluster.ServiceIP, "443")
	return cluster.WriteKubeconfig(config, filepath.Join(dir, "kubeconfig"))
}

// writeWorkloadImage makes the image that also serves as each pod's pause container.
func writeWorkloadImage(debian debianTree, path string) error {
	busybox, err := os.ReadFile(debian.busybox())
	if err != nil {
		return err
	}
	files := []image.File{{Path: "bin/", Mode: 0o755}, {Path: "bin/busybox", Mode: 0o755, Content: busybox}}
	for name := range strings.FieldsSeq("sh cat dd rm sleep test false") {
		files = append(files, image.File{Path: "bin/" + name, Mode: 0o777, Link: "busybox"})
	}
	workload, err := image.New("amd64", v1.Config{
		Env: []string{"PATH=/bin"},
		Cmd: []string{"sh", "-c", `trap "exit 0" TERM; echo "started on $HOSTNAME"; sleep 365d & wait`},
	}, files)
	if err != nil {
		return err
	}
	return image.Write(path, WorkloadImage, workload)
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o700)
}
