// Package cluster runs a real Kubernetes control plane on loopback: etcd, the
// API server with RBAC, the controller manager and the scheduler. It has no
// nodes; package node simulates those.
//
// The programs come from the first of:
//
//   - the folder named in DECKHAND_KUBE_BIN;
//   - conda-forge, where micromamba is on the path;
//   - a one-time build from the Go module in the folder kubebuild.
//
// They are kept in the user's cache folder. DECKHAND_KUBE_VERSION selects
// Kubernetes 1.30, 1.32, 1.33, 1.34 or 1.37.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Options configure a control plane. The zero value is ready to use.
type Options struct {
	// Version is a minor version such as "1.34". If it is empty,
	// DECKHAND_KUBE_VERSION decides, or else whatever is quickest to obtain.
	Version string
	// Progress receives a line for each slow step. It may be nil.
	Progress io.Writer
	// AuditLog records at [Cluster.AuditLogPath] the writes of service accounts, and the patches of
	// Deployments and autoscalers by the user admin, who is also every add-on's controller.
	AuditLog bool
	// NoControllers leaves out the controller manager and the scheduler, so
	// that objects stay as they were written.
	NoControllers bool
	// RealNode suits a kubelet in an emulated machine. The API server dials a node by its
	// name, since its address is not the host's, and a slow node is not taken for dead.
	RealNode bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Config and Client have every right.
	Config *rest.Config
	Client kubernetes.Interface
	// Kubeconfig is the path of a file that holds Config.
	Kubeconfig string
	// AuditLogPath names a file with one audit.k8s.io/v1 Event on each line,
	// request and response bodies included. It is empty without [Options.AuditLog].
	AuditLogPath string

	programs      string // the folder that holds etcd and kube-*
	workspace     *workspace
	apiServerArgs []string

	mu        sync.Mutex
	stopped   bool
	processes map[string]*process
}

// Start returns once the control plane is ready for workloads. The context
// bounds only the start: call [Cluster.Stop] to end it.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	programs, err := Programs(ctx, opts.Version, opts.Progress)
	if err != nil {
		return nil, err
	}
	space, err := newWorkspace(os.TempDir())
	if err != nil {
		return nil, fmt.Errorf("make a folder for the control plane: %w", err)
	}
	c := &Cluster{
		Kubeconfig: space.path("kubeconfig"),
		programs:   programs,
		workspace:  space,
		processes:  map[string]*process{},
	}
	if opts.AuditLog {
		c.AuditLogPath = space.path("audit.log")
	}
	report(opts.Progress, "Starting the Kubernetes control plane")
	if err := c.start(ctx, opts); err != nil {
		c.Stop()
		return nil, fmt.Errorf("start the control plane: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, opts Options) error {
	etcdURL, err := c.startEtcd(ctx)
	if err != nil {
		return err
	}
	if err := c.configureAPIServer(ctx, etcdURL, opts); err != nil {
		return err
	}
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	if opts.NoControllers {
		return nil
	}
	return c.startControllers(ctx, opts)
}

// RestartAPIServer kills the API server, which breaks every connection and
// watch, and returns once a new one is ready at the same address.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.mu.Lock()
	old := c.processes[apiServer]
	c.mu.Unlock()
	old.kill()
	return c.startAPIServer(ctx)
}

// Stop ends every process and removes the cluster's files. It may be called twice.
func (c *Cluster) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return
	}
	c.stopped = true
	// Nothing here is worth saving, and a graceful API server lingers for a minute.
	for _, p := range c.processes {
		p.kill()
	}
	c.workspace.remove()
}

// Path names a file in a folder that is removed with the cluster.
func (c *Cluster) Path(name string) string { return c.workspace.path(name) }

// Program names a file in the folder of the control plane's programs.
func (c *Cluster) Program(name string) string { return filepath.Join(c.programs, name) }

func (c *Cluster) run(program string, args ...string) (*process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errors.New("the cluster has been stopped")
	}
	p, err := startProcess(nil, filepath.Join(c.programs, program), args, c.workspace.path(program+".log"))
	if err != nil {
		return nil, err
	}
	c.processes[program] = p
	return p, nil
}

func report(progress io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(progress, format+"\n", args...)
}
