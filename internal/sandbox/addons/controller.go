package addons

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/util/cert"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// Controller is an add-on's real controller, running.
type Controller struct {
	*cluster.Guest
	// dir is its home, and holds its temporary files.
	dir string
}

// Start installs an add-on's kinds and runs its real controller for the objects of one namespace. It does not wait for the
// controller, which finds the objects that exist when it is up. The error is [ErrNotBuilt] until [Build] has run.
//
// KEDA runs without its webhook and its metrics adapter. So it takes any ScaledObject, and moves a workload to and from zero,
// but its autoscaler gets no external metric.
func Start(ctx context.Context, kube *cluster.Cluster, addon Addon, namespace string) (*Controller, error) {
	project, err := addon.project()
	if err != nil {
		return nil, err
	}
	if project.program == "" {
		return nil, fmt.Errorf("%s is more than one controller, and has a function of its own", addon)
	}
	program, err := addon.program()
	if err != nil {
		return nil, err
	}
	if err := InstallCRDs(ctx, kube.Config, addon); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "deckhand-"+string(addon)+"-")
	if err != nil {
		return nil, err
	}
	guest, err := launch(kube, addon, program, namespace, dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", addon, err), os.RemoveAll(dir))
	}
	return &Controller{Guest: guest, dir: dir}, nil
}

// launch turns off each server that can be turned off, as they would listen on every address.
func launch(kube *cluster.Cluster, addon Addon, program, namespace, dir string) (*cluster.Guest, error) {
	var args []string
	env := []string{"HOME=" + dir, "TMPDIR=" + dir, "WATCH_NAMESPACE=" + namespace}
	switch addon {
	case Flux, Helm:
		args = []string{"--metrics-addr=0", "--health-addr=0", "--watch-all-namespaces=false", "--interval-jitter-percentage=0"}
		env = append(env, "RUNTIME_NAMESPACE="+namespace)
	case KEDA:
		if err := writeCertificates(dir); err != nil {
			return nil, err
		}
		args = []string{
			"--metrics-bind-address=0", "--health-probe-bind-address=0", "--metrics-service-bind-address=127.0.0.1:0", "--cert-dir=" + dir,
		}
		env = append(env, "POD_NAMESPACE="+namespace, "KEDA_CLUSTER_OBJECT_NAMESPACE="+namespace)
	}
	return kube.StartGuest(nil, program, args, env)
}

// writeCertificates serves KEDA's metrics service, which cannot be turned off.
func writeCertificates(dir string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	for name, content := range map[string][]byte{"tls.crt": certificate, "ca.crt": certificate, "tls.key": key} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return err
}

// Stop ends the controller. It returns an error if the controller had ended by itself.
func (c *Controller) Stop() error {
	return errors.Join(c.Guest.Stop(), os.RemoveAll(c.dir))
}
