// Package addons brings Flux, Argo CD, KEDA and Argo Rollouts to a sandbox control plane.
//
// [InstallCRDs] adds their kinds alone, read from the projects' own Go modules. [Start], [StartFlux] and [StartArgoCD] also run the real
// controller, once [Build] has compiled it from its small module in the folder controllers, or fetched it from conda-forge.
// [StartArgoCDStandIn] is for the demo, which has to start at once and without root.
//
// Each controller serves one namespace, so that tests can share a control plane. It listens on nothing but loopback, or has a network
// of its own.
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
	// Helm is Flux's helm-controller, where Flux is its kustomize-controller. It is built on Helm's own library, and not on Flux's fork.
	Helm Addon = "helm"
	// ArgoCD2 is the oldest Argo CD that is tested. Its kinds differ, so it needs a control plane of its own.
	ArgoCD2 Addon = "argocd2"
)

// project says where an add-on comes from.
type project struct {
	// program is the package to build in controllers/NAME. It is empty where conda-forge has the programs, in these packages.
	program  string
	packages []string
	modules  []module
}

// module is a Go module that holds CustomResourceDefinitions.
type module struct {
	path, version string
	// sum is its hash, as go.sum would have it.
	sum  string
	crds []string
}

var fluxModules = []module{
	{
		"github.com/fluxcd/kustomize-controller", "v1.9.4", "h1:VBnBMhnemqnE5Zca2AoG2gC4472MoiTmk9rdqvLoMcY=",
		[]string{"config/crd/bases/*.yaml"},
	},
	{
		"github.com/fluxcd/source-controller", "v1.9.1", "h1:FF8XTxLND/pXzVtUESKURUDiItFJQDZBZkbHvZimN8s=",
		[]string{"config/crd/bases/*.yaml"},
	},
	{
		"github.com/fluxcd/helm-controller", "v1.6.3", "h1:MSiDP/s8xRSkO3g11vBiDStxfmJ5ZVdwDEpW7BSE/UA=",
		[]string{"config/crd/bases/*.yaml"},
	},
}

var projects = map[Addon]project{
	Flux: {program: "github.com/fluxcd/kustomize-controller", modules: fluxModules},
	Helm: {program: "github.com/fluxcd/helm-controller", modules: fluxModules},
	ArgoCD: {packages: []string{"argocd-cli==3.4.3", "redis-server"}, modules: []module{{
		"github.com/argoproj/argo-cd/v3", "v3.4.3", "h1:JiVWV6WfA0SlLhN+9ppMMutKDBEnf283YLmZEQq1ivc=",
		[]string{"manifests/crds/application-crd.yaml", "manifests/crds/appproject-crd.yaml"},
	}}},
	ArgoCD2: {packages: []string{"argocd-cli==2.12.3", "redis-server"}, modules: []module{{
		"github.com/argoproj/argo-cd/v2", "v2.12.3", "h1:Bi4QahHTnKl3esU5MplQP1wraGhaTpvgAV4GsMqc3Zc=",
		[]string{"manifests/crds/application-crd.yaml", "manifests/crds/appproject-crd.yaml"},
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
		return project{}, fmt.Errorf("no add-on is named %q: use flux, helm, argocd, keda or rollouts", a)
	}
	return found, nil
}
