// Package realnode runs a control plane with one real node: a kubelet, containerd and cgroup v2 in
// a machine that QEMU emulates. Nothing of the node runs on the host's kernel, and it needs neither
// root nor KVM. Its programs are Debian 12's, downloaded and unpacked into the user's cache folder.
//
// The machine has 2 CPUs, 3 GiB of memory, no DNS and no kube-proxy. It reaches three loopback ports
// of the host and nothing else: the API server's, a registry's, and the one behind [HostService].
// The host reaches only its kubelet, which asks for no login, through a loopback port.
package realnode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const (
	// HostService is the address at which pods reach [Node.HostListen].
	HostService = "10.0.2.100:80"
	// Registry is the name by which the node pulls from [Options.RegistryPort].
	Registry = "registry.example.com"
	// WorkloadImage is busybox. Unless it is given a command, it logs a line and waits for SIGTERM.
	WorkloadImage = "docker.io/shop/app:1"

	// registryService is where guest/registries sends the pulls from Registry.
	registryService = "10.0.2.101:80"
	// nodeName is all that the API server dials, so it must resolve to loopback.
	nodeName = "localhost"
	loopback = "127.0.0.1"
	// A minute is usual; this allows for a crowded host.
	bootTimeout = 20 * time.Minute
	qemu        = "qemu-system-x86_64"
)

// Options say what a node reaches.
type Options struct {
	// RegistryPort is a loopback port, with a registry that speaks plain HTTP and lets anyone pull.
	RegistryPort string
	// Progress receives a line for each slow step.
	Progress io.Writer
}

// Node is a running machine and its control plane.
type Node struct {
	*cluster.Cluster
	// HostListen is a free loopback address, for a server that pods are to reach.
	HostListen string

	machine *cluster.Guest
}

// Start returns once the node takes pods. If the host lacks something, the error names all of it.
func Start(ctx context.Context, opts Options) (*Node, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	debian, err := obtainDebian(ctx, opts.Progress)
	if err != nil {
		return nil, fmt.Errorf("obtain the node's programs: %w", err)
	}
	controlPlane, err := cluster.Start(ctx, cluster.Options{Progress: opts.Progress, RealNode: true})
	if err != nil {
		return nil, err
	}
	n := &Node{Cluster: controlPlane}
	_, _ = fmt.Fprintln(opts.Progress, "Booting the node")
	if err := n.boot(ctx, debian, opts); err != nil {
		n.Stop()
		return nil, fmt.Errorf("boot the node: %w", err)
	}
	return n, nil
}

// Stop ends the machine and the control plane.
func (n *Node) Stop() {
	if n.machine != nil {
		_ = n.machine.Stop() // One that ended by itself has failed whatever used it.
	}
	n.Cluster.Stop()
}

func checkHost() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return fmt.Errorf("a real node needs Debian 12 on amd64, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	var missing []string
	for _, need := range []struct{ program, source string }{
		{qemu, "qemu-system-x86"}, {mke2fs, "e2fsprogs"}, {"apt-get", "apt"}, {"dpkg-deb", "dpkg"},
	} {
		if _, err := exec.LookPath(need.program); err != nil {
			missing = append(missing, fmt.Sprintf("%s (package %s)", need.program, need.source))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("a real node needs Debian 12 with these programs: install %s", strings.Join(missing, ", "))
	}
	return nil
}

func (n *Node) boot(ctx context.Context, debian debianTree, opts Options) error {
	kubeletPort, err := cluster.FreePort(ctx)
	if err != nil {
		return err
	}
	servicePort, err := cluster.FreePort(ctx)
	if err != nil {
		return err
	}
	n.HostListen = net.JoinHostPort(loopback, servicePort)
	apiServer, err := url.Parse(n.Config.Host)
	if err != nil {
		return err
	}
	dir := n.Path("node")
	if err := n.writeDisks(ctx, dir, debian, kubeletPort); err != nil {
		return err
	}

	// A forward to a command serves any number of connections; one to a port serves only one.
	toHost := func(address, port string) string {
		return fmt.Sprintf("guestfwd=tcp:%s-cmd:'%s' nc %s %s", address, debian.busybox(), loopback, port)
	}
	network := []string{
		"user,id=net,restrict=on,ipv6=off",
		"net=10.0.0.0/8,host=10.0.2.2,dns=10.0.2.3,dhcpstart=10.0.2.15", // wide enough for the addresses of Services and pods
		fmt.Sprintf("hostfwd=tcp:%s:%s-:%[2]s", loopback, kubeletPort),
		toHost(net.JoinHostPort(cluster.ServiceIP, "443"), apiServer.Port()),
		toHost(HostService, servicePort),
		toHost(registryService, opts.RegistryPort),
	}
	n.machine, err = n.StartGuest(nil, qemu, []string{
		"-accel", "tcg", "-smp", "2", "-m", "3072", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", debian.kernel(), "-initrd", filepath.Join(dir, initramfs), "-append", "console=ttyS0 quiet panic=-1 mitigations=off",
		"-drive", "if=virtio,format=raw,cache=unsafe,file=" + filepath.Join(dir, rootDisk),
		"-drive", "if=virtio,format=raw,cache=unsafe,file=" + filepath.Join(dir, seedDisk),
		"-netdev", strings.Join(network, ","), "-device", "virtio-net-pci,netdev=net,romfile=",
	}, nil)
	if err != nil {
		return err
	}
	return n.awaitReady(ctx)
}

func (n *Node) awaitReady(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, time.Second, bootTimeout, true, func(ctx context.Context) (bool, error) {
		node, err := n.Client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
		ready := err == nil && len(node.Spec.Taints) == 0 && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
		return ready, n.machine.Failure()
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it is not ready after %s; its console ends:\n%s", bootTimeout, n.Console())
	}
	return err
}

// Console returns the last lines that the machine's kernel, containerd and kubelet printed.
func (n *Node) Console() string { return n.machine.LogTail() }

// run runs a program in a folder, and quotes it if it fails.
func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, output)
	}
	return string(output), nil
}
