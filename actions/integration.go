package actions

import (
	"fmt"
	"slices"
	"strings"
)

// Integration is a power that takes more rights in Kubernetes, and so is off until [Options] names it.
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

// Uses reports whether the integration is on. Its add-on may still be missing from the cluster.
func (c *Cluster) Uses(integration Integration) bool {
	return slices.Contains(c.options.Integrations, integration)
}

// require refuses unless the integration is on.
func (c *Cluster) require(integration Integration) error {
	if c.Uses(integration) {
		return nil
	}
	return &Refusal{
		Reason: Forbidden, Code: CodeIntegrationOff, Integration: integration,
		Cause: fmt.Sprintf("Deckhand is not set up to work with %s here.", integrationSubjects[integration]),
		Next:  fmt.Sprintf("Ask whoever runs it to switch on the integration “%s”.", integration),
	}
}
