package fleet

import (
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Argo CD may run in one cluster and deploy to another, so a hold on it is the one thing that a cluster's records write elsewhere.

// joinForArgoCD connects to a cluster that is there for its Argo CD alone. Nobody can name it, and it has no catalog or journal.
func (f *Fleet) joinForArgoCD(spec Spec) error {
	client, custom, err := connect(spec.Kubernetes, f.shared)
	if err != nil {
		return fmt.Errorf("set up the client of cluster %s: %w", spec.Name, err)
	}
	options := f.optionsOf(spec)
	options.Dynamic, options.Limiter = custom, listwatch.NewLimiter()
	f.sites = append(f.sites, kube.New(spec.Name, client, options))
	return nil
}

// optionsOf adds to a cluster's options what its client needs to find Argo CD in the others, and to be found.
func (f *Fleet) optionsOf(spec Spec) kube.Options {
	options := spec.Options
	options.Address, options.Fleet = spec.address, func() []*kube.Client { return f.sites }
	options.NoHolds = spec.ReadOnly || slices.Contains(spec.Disabled, string(actions.RightHold))
	return options
}

// apiOf returns the client of any cluster in which Argo CD may run, or nil.
func (f *Fleet) apiOf(name string) kubernetes.Interface {
	if i := slices.IndexFunc(f.sites, func(site *kube.Client) bool { return site.Name == name }); i >= 0 {
		return f.sites[i].API
	}
	return nil
}

// address is the URL of the API server, or nothing while its kubeconfig cannot be read.
func (s Spec) address() string {
	file, ok := s.Kubernetes.Transport.(*kubeconfig)
	if !ok {
		return s.Kubernetes.Host
	}
	server, _, err := file.load()
	if err != nil {
		return ""
	}
	return server.String()
}
