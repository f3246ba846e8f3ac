// Package addons brings Flux, Argo CD, KEDA and Argo Rollouts to a sandbox control plane.
//
// [InstallCRDs] adds their kinds alone, read from the projects' own Go modules. [Start] and [StartFlux] also run the real
// controller, once [Build] has compiled it from its small module in the folder controllers. [StartArgoCD] runs a stand-in,
// because the real one needs Redis, git and a repository server.
//
// Each controller serves one namespace, so that tests can share a control plane, and listens on nothing but loopback.
package addons

import "fmt"

// Addon names a project, as the chart's switches do.
type Addon string

// The add-ons.
const (
	Flux     Addon = "flux"
	ArgoCD   Addon = "argocd"
	KEDA     Addon = "keda"
	Rollouts Addon = "rollouts"
)

// project says where an add-on comes from.
type project struct {
	// program is the package to build in controllers/NAME. It is empty where a stand-in takes its place.
	program string
	modules []module
}

// module is a Go module that holds CustomResourceDefinitions.
type module struct {
	path, version string
	// sum is its hash, as go.sum would have it.
	sum  string
	crds []string
}

var projects = map[Addon]project{
	Flux: {program: "github.com/fluxcd/kustomize-controller", modules: []module{
		{
			"github.com/fluxcd/kustomize-controller", "v1.9.4", "h1:VBnBMhnemqnE5Zca2AoG2gC4472MoiTmk9rdqvLoMcY=",
			[]string{"config/crd/bases/*.yaml"},
		},
		{
			"github.com/fluxcd/source-controller", "v1.9.1", "h1:FF8XTxLND/pXzVtUESKURUDiItFJQDZBZkbHvZimN8s=",
			[]string{"config/crd/bases/*repositories.yaml", "config/crd/bases/*_buckets.yaml", "config/crd/bases/*_externalartifacts.yaml"},
		},
		{
			"github.com/fluxcd/helm-controller", "v1.6.3", "h1:MSiDP/s8xRSkO3g11vBiDStxfmJ5ZVdwDEpW7BSE/UA=",
			[]string{"config/crd/bases/*.yaml"},
		},
	}},
	ArgoCD: {modules: []module{{
		"github.com/argoproj/argo-cd/v3", "v3.5.1", "h1:jtwPLEFX9mNj3jSq88ugFcScGnOZVs2DWaXFuZxrRT8=",
		[]string{"manifests/crds/application-crd.yaml"},
	}}},
	KEDA: {program: "github.com/kedacore/keda/v2/cmd/operator", modules: []module{{
		"github.com/kedacore/keda/v2", "v2.20.2", "h1:SR60v8uIcelbveS8n/1jcl8tLdBBIbHMxmdOHw8tKqA=",
		[]string{"config/crd/bases/*.yaml"},
	}}},
	Rollouts: {program: ".", modules: []module{{
		"github.com/argoproj/argo-rollouts", "v1.9.1", "h1:+oZciUkeJYVb1vPMOhat4JQlk525j/aT2yizEkVkjLs=",
		[]string{"manifests/crds/rollout-crd.yaml", "manifests/crds/experiment-crd.yaml", "manifests/crds/analysis-*-crd.yaml"},
	}}},
}

func (a Addon) project() (project, error) {
	found, known := projects[a]
	if !known {
		return project{}, fmt.Errorf("no add-on is named %q: use flux, argocd, keda or rollouts", a)
	}
	return found, nil
}
