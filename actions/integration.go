package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// Integration is an add-on, or a group of kinds, that takes more rights in Kubernetes.
type Integration string

// The integrations.
const (
	IntegrationFlux     Integration = "flux"
	IntegrationArgoCD   Integration = "argocd"
	IntegrationKEDA     Integration = "keda"
	IntegrationRollouts Integration = "rollouts"
	IntegrationHelm     Integration = "helm"
	IntegrationJobs     Integration = "jobs"
	IntegrationNodes    Integration = "nodes"
	IntegrationQuotas   Integration = "quotas"
)

// integrationSubjects name what each integration deals with, in the middle of a sentence.
var integrationSubjects = map[Integration]string{
	IntegrationFlux:     "Flux",
	IntegrationArgoCD:   "Argo CD",
	IntegrationKEDA:     "KEDA",
	IntegrationRollouts: "Argo Rollouts",
	IntegrationHelm:     "Helm",
	IntegrationJobs:     "Jobs and CronJobs",
	IntegrationNodes:    "nodes",
	IntegrationQuotas:   "quotas",
}

// Subject names what the integration deals with, in the middle of a sentence.
func (i Integration) Subject() string { return integrationSubjects[i] }

// UnmarshalText accepts only the name of an integration, so that a slip in a setting does not leave one off unnoticed.
func (i *Integration) UnmarshalText(text []byte) error {
	name := Integration(strings.TrimSpace(string(text)))
	if _, ok := integrationSubjects[name]; !ok {
		var known []string
		for integration := range integrationSubjects {
			known = append(known, string(integration))
		}
		slices.Sort(known)
		return fmt.Errorf("%q is not an integration: choose from %s", name, strings.Join(known, ", "))
	}
	*i = name
	return nil
}

// autoIntegrations stay inside the bot's namespaces, and can do nothing worse than a scale to zero.
var autoIntegrations = []Integration{
	IntegrationFlux, IntegrationHelm, IntegrationJobs, IntegrationKEDA, IntegrationQuotas, IntegrationRollouts,
}

// AllIntegrations lists those that are on, by name or by AutoIntegrations.
func (o Options) AllIntegrations() []Integration {
	all := slices.Clone(o.Integrations)
	if o.AutoIntegrations {
		all = append(all, autoIntegrations...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (o Options) isOn(integration Integration) bool {
	return slices.Contains(o.Integrations, integration) || o.AutoIntegrations && slices.Contains(autoIntegrations, integration)
}

// Uses reports whether the integration is on, and not known to be refused by RBAC. Its add-on may still be missing from the cluster.
func (c *Cluster) Uses(integration Integration) bool {
	return c.options.isOn(integration) && (c.options.Refused == nil || !c.options.Refused(integration))
}

// Supports reports whether the options leave any change of the target that takes the right. It does no I/O.
func (c *Cluster) Supports(right Right, target Target) bool {
	if integration := target.Kind.Integration(); integration != "" && !c.Uses(integration) {
		return false
	}
	switch right {
	case rightRun:
		return c.Uses(IntegrationJobs) && c.options.RunsCronJobs() && (target.Name == "" || c.options.MayRun(target.Name))
	case rightSuspend:
		return c.Uses(IntegrationJobs)
	case rightPromote:
		return c.Uses(IntegrationRollouts)
	case rightCordon, rightDrain:
		return c.Uses(IntegrationNodes)
	case rightHold:
		return slices.ContainsFunc([]Integration{IntegrationFlux, IntegrationArgoCD, IntegrationKEDA}, c.Uses)
	}
	return true
}

// addOnResources has, for each integration that is an add-on's, the resources of which the cluster must serve one.
var addOnResources = map[Integration][]schema.GroupVersionResource{
	IntegrationFlux:     {owners.Kustomization.Resource(), owners.HelmRelease.Resource()},
	IntegrationArgoCD:   {owners.Application.Resource()},
	IntegrationKEDA:     {KindScaledObject.Resource()},
	IntegrationRollouts: {KindRollout.Resource()},
}

// Serves reports whether the cluster has what the integration works with.
func (c *Cluster) Serves(ctx context.Context, integration Integration) (bool, error) {
	resources, isAddOn := addOnResources[integration]
	for _, resource := range resources {
		if served, err := c.discovery.Serves(ctx, resource); served || err != nil {
			return served, err
		}
	}
	return !isAddOn, nil
}

// require refuses unless the integration is on.
func (c *Cluster) require(integration Integration) error {
	if c.Uses(integration) {
		return nil
	}
	return integrationOff(integration)
}

func integrationOff(integration Integration) *Refusal {
	return &Refusal{
		Reason: Forbidden, Code: CodeIntegrationOff, Integration: integration,
		Cause: fmt.Sprintf("Deckhand is not set up to work with %s here.", integration.Subject()),
		Next:  fmt.Sprintf("Ask whoever runs it to switch on the integration “%s” in this cluster.", integration),
	}
}
