package doctor

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/internal/generated"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// TestGeneratedNeeds learns what each action needs by rendering the chart with that action alone.
func TestGeneratedNeeds(t *testing.T) {
	t.Parallel()
	helm := kubetest.Require(t, "helm")
	grants := func(namespace string, values ...string) []rbacNeed {
		args := []string{
			"template", "deckhand", "../../../deploy/chart", "--namespace=state", "--kube-version=1.34.0", "--show-only=templates/rbac.yaml",
			"--set=namespaces={shop},channels={C012AB3CD},slack.existingSecret=slack,allowTemplateChanges=true",
			"--set=integrations.flux=false,integrations.keda=false,integrations.rollouts=false",
			"--set=integrations.helm=false,integrations.jobs=false,integrations.quotas=false",
			"--set=integrations.services=false,integrations.volumes=false",
		}
		for _, action := range rights.Names() {
			if action != "view" {
				args = append(args, "--set=actions."+action+"=false")
			}
		}
		for _, value := range values {
			args = append(args, "--set="+value)
		}
		var stderr strings.Builder
		render := exec.CommandContext(t.Context(), helm, args...)
		render.Stderr = &stderr
		manifests, err := render.Output()
		if err != nil {
			t.Fatalf("helm: %v\n%s", err, &stderr)
		}
		return roleGrants(t, string(manifests), namespace)
	}
	beyond := func(base, all []rbacNeed) []rbacNeed {
		return slices.DeleteFunc(slices.Clone(all), func(need rbacNeed) bool { return slices.Contains(base, need) })
	}

	view, base := grants("shop", "readOnly=true"), grants("shop")
	needs := rbacNeeds{
		Actions:         map[string][]rbacNeed{"view": view},
		Events:          beyond(view, base),
		KubernetesCheck: beyond(base, grants("shop", "kubernetesCheck=true")),
		Journal:         grants("state"),
	}
	for _, action := range rights.Names() {
		switch action {
		case "view":
		case "delete-now": // The chart turns it off along with delete.
			needs.Actions[action] = beyond(base, grants("shop", "actions.delete=true,actions.delete-now=true"))
		default:
			needs.Actions[action] = beyond(base, grants("shop", "actions."+action+"=true"))
		}
	}
	needs.Integrations = map[actions.Integration][]rbacNeed{}
	for integration, namespace := range map[actions.Integration]string{
		actions.IntegrationFlux: "shop", actions.IntegrationArgoCD: "argocd",
		actions.IntegrationKEDA: "shop", actions.IntegrationRollouts: "shop",
		actions.IntegrationJobs: "shop", actions.IntegrationNodes: "", actions.IntegrationQuotas: "shop",
		actions.IntegrationServices: "shop", actions.IntegrationVolumes: "shop",
	} {
		needs.Integrations[integration] = beyond(view, grants(namespace, "readOnly=true", "integrations."+string(integration)+"=true"))
	}
	text, err := yaml.Marshal(needs)
	if err != nil {
		t.Fatal(err)
	}
	generated.File(t, "needs.yaml", "# Generated from deploy/chart by make generate. DO NOT EDIT.\n"+string(text))
}

func roleGrants(t *testing.T, manifests, namespace string) []rbacNeed {
	t.Helper()
	var all []rbacNeed
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var role rbacv1.Role
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			t.Fatal(err)
		}
		if role.Namespace != namespace {
			continue
		}
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				for _, path := range rule.Resources {
					resource, _, _ := strings.Cut(path, "/")
					for _, verb := range rule.Verbs {
						all = append(all,
							rbacNeed(fmt.Sprintf("%s %s%s", verb, schema.GroupResource{Group: group, Resource: resource}, path[len(resource):])))
					}
				}
			}
		}
	}
	if len(all) == 0 {
		t.Fatalf("the chart grants nothing in %s", namespace)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
