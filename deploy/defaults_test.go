package deploy

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// namespacesWithRoles lists, in order, the namespaces in which the manifests have a Role.
func namespacesWithRoles(t *testing.T, manifests string) []string {
	t.Helper()
	var names []string
	for _, role := range objects[rbacv1.Role](t, manifests, "Role") {
		names = append(names, role.Namespace)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TestDefaultsAddOnlyWhatTheChangelogSays holds the default values to the first release's rights and the listed gains.
func TestDefaultsAddOnlyWhatTheChangelogSays(t *testing.T) {
	t.Parallel()
	manifests, err := template(t, "")
	must(t, err)
	want := slices.Concat(expand("deckhand", firstRelease["deckhand"]), expand("shop", firstRelease["shop"]), expand("shop",
		`get kustomizations.kustomize.toolkit.fluxcd.io helmreleases.helm.toolkit.fluxcd.io
		list,watch,patch helmreleases.helm.toolkit.fluxcd.io
		patch horizontalpodautoscalers.autoscaling rollouts/status.argoproj.io
		get,list,watch,patch scaledobjects.keda.sh rollouts.argoproj.io cronjobs.batch
		get,update rollouts/scale.argoproj.io
		get,list,watch jobs.batch
		get,list services persistentvolumeclaims
		list endpointslices.discovery.k8s.io
		list limitranges
		list,watch resourcequotas`))
	got := rights(t, manifests)
	if spare, lacking := missing(got, want), missing(want, got); len(spare)+len(lacking) > 0 {
		t.Errorf("it also grants %q, and lacks %q", spare, lacking)
	}
}

func TestTheBotIsToldWhatIsOn(t *testing.T) {
	t.Parallel()
	for values, want := range map[string][2]string{
		"":            {"auto", ""},
		noIntegration: {"none", ""},
		"integrations.flux=true,integrations.nodes=true": {"auto,nodes", ""},
		"integrations.keda=false,runnableCronJobs={a,b}": {"flux,helm,jobs,quotas,rollouts,services,volumes", "a,b"},
	} {
		manifests, err := template(t, values)
		must(t, err)
		if got := [2]string{setting(t, manifests, "DECKHAND_INTEGRATIONS"), setting(t, manifests, "DECKHAND_RUNNABLE_CRONJOBS")}; got != want {
			t.Errorf("%q gives the integrations and CronJobs %q, want %q", values, got, want)
		}
	}
}

func TestAddOnsNamespacesNeedNotExist(t *testing.T) {
	t.Parallel()
	const both = "integrations.flux=true,integrations.argocd=true"
	t.Run("install", func(t *testing.T) {
		t.Parallel()
		present := kubetest.New(t).Name
		r := installFresh(t, "channels={C012AB3CD},"+both+",argocdNamespace=absent,fluxNamespaces={absent,"+present+"}")
		want := slices.Sorted(slices.Values([]string{r.home, r.shop, present}))
		if got := namespacesWithRoles(t, r.manifests); !slices.Equal(got, want) {
			t.Errorf("it has Roles in %q, want %q", got, want)
		}
	})
	t.Run("join", func(t *testing.T) {
		t.Parallel()
		join(t, both+",argocdNamespace=absent,fluxNamespaces=absent")
	})
	// Argo CD renders like this, with the kinds of the cluster.
	for kinds, want := range map[string][]string{
		"":                   {"argocd", "deckhand", "flux-system", "shop"},
		"apps/v1/Deployment": {"deckhand", "shop"},
		"apps/v1/Deployment,argoproj.io/v1alpha1/Rollout,kustomize.toolkit.fluxcd.io/v1/Kustomization": {"deckhand", "flux-system", "shop"},
		"apps/v1/Deployment,argoproj.io/v1alpha1/Application":                                          {"argocd", "deckhand", "shop"},
	} {
		manifests, err := helm(t, "template", "deckhand", "chart", "-n", "deckhand", "--api-versions="+kinds, "--set", requiredValues+","+both)
		must(t, err)
		if got := namespacesWithRoles(t, manifests); !slices.Equal(got, want) {
			t.Errorf("rendered for the kinds %q, it has Roles in %q, want %q", kinds, got, want)
		}
	}
}

func TestApplicationNamespacesGetRolesOnlyWithArgoCD(t *testing.T) {
	t.Parallel()
	for on, want := range map[string][]string{"true": {"argocd", "deckhand", "shop", "team"}, "false": {"deckhand", "shop"}} {
		values := requiredValues + ",applicationNamespaces={team,argocd},integrations.argocd=" + on
		manifests, err := helm(t, "template", "deckhand", "chart", "-n", "deckhand", "--set", values)
		must(t, err)
		if got := namespacesWithRoles(t, manifests); !slices.Equal(got, want) {
			t.Errorf("with integrations.argocd=%s, it has Roles in %q, want %q", on, got, want)
		}
	}
}
