package kubetest

import (
	"errors"
	"os"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// InstallCRDs adds the add-ons' kinds to the shared cluster, for good. No controller acts on them.
func (ns *Namespace) InstallCRDs(all ...addons.Addon) {
	ns.t.Helper()
	ns.NeedsSimulator()
	for _, addon := range all {
		if err := addons.InstallCRDs(ns.t.Context(), ns.Config, addon); err != nil {
			ns.t.Fatal(err)
		}
	}
}

// RunController runs the real controller of KEDA or Argo Rollouts for this namespace, until the test ends. If it is not built,
// the test skips as with [Require].
func (ns *Namespace) RunController(addon addons.Addon) {
	ns.t.Helper()
	ns.NeedsSimulator()
	controller, err := addons.Start(ns.t.Context(), ns.Cluster, addon, ns.Name)
	ns.adopt(addon, controller, err)
}

// RunFlux is [Namespace.RunController] for one of Flux's controllers.
func (ns *Namespace) RunFlux(addon addons.Addon) *addons.FluxController {
	ns.t.Helper()
	ns.NeedsSimulator()
	flux, err := addons.StartFlux(ns.t.Context(), ns.Cluster, addon, ns.Name)
	ns.adopt(addon, flux, err)
	return flux
}

// RunArgoCD is [Namespace.RunController] for a version of Argo CD. It also skips without root.
func (ns *Namespace) RunArgoCD(addon addons.Addon) *addons.ArgoCDServers {
	ns.t.Helper()
	ns.NeedsSimulator()
	argo, err := addons.StartArgoCD(ns.t.Context(), ns.Cluster, addon, ns.Name)
	ns.adopt(addon, argo, err)
	return argo
}

// RunArgoCDStandIn runs the demo's stand-in for the Applications of this namespace, with Argo CD's real kinds, until the test ends.
func (ns *Namespace) RunArgoCDStandIn() *addons.ArgoCDStandIn {
	ns.t.Helper()
	ns.InstallCRDs(addons.ArgoCD)
	argo, err := addons.StartArgoCDStandIn(ns.t.Context(), ns.Config, ns.Name, 300*time.Millisecond)
	if err != nil {
		ns.t.Fatal(err)
	}
	ns.t.Cleanup(func() {
		argo.Stop()
		if ns.t.Failed() {
			ns.t.Logf("the last error of the stand-in for Argo CD: %v", argo.LastError())
		}
	})
	return argo
}

// Other returns the same test's view of another namespace, which must exist.
func (ns *Namespace) Other(name string) *Namespace {
	return &Namespace{Env: ns.Env, Name: name, t: ns.t}
}

type controller interface {
	Stop() error
	LogTail() string
}

// adopt takes the result of starting a controller.
func (ns *Namespace) adopt(addon addons.Addon, started controller, err error) {
	ns.t.Helper()
	if (errors.Is(err, addons.ErrNotBuilt) || errors.Is(err, cluster.ErrNoNetwork)) && os.Getenv("CI") == "" {
		ns.t.Skip(err)
	}
	if err != nil {
		ns.t.Fatal(err)
	}
	ns.t.Cleanup(func() {
		if err := started.Stop(); err != nil {
			ns.t.Error(err)
		} else if ns.t.Failed() {
			ns.t.Logf("the log of %s ends:\n%s", addon, started.LogTail())
		}
	})
}
