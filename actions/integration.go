package actions

import (
	"fmt"
	"slices"
	"strings"
)

// Integration is an add-on, or a group of kinds, that takes more rights in Kubernetes.
type Integration string

// Subject names what the integration deals with, in the middle of a sentence.
func (i Integration) Subject() string { return integrationSubjects[i] }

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
	IntegrationServices Integration = "services"
	IntegrationVolumes  Integration = "volumes"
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
	IntegrationServices: "Services",
	IntegrationVolumes:  "PersistentVolumeClaims",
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
