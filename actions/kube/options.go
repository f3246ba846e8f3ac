package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Options are the optional parts of a [Client].
type Options struct {
	// Limiter bounds the lists in flight to this cluster, together with those of whoever shares it.
	Limiter *listwatch.Limiter
	// Autoscalers returns a namespace's autoscalers from a cache. Where it is nil or reports
	// false, they are listed live.
	Autoscalers func(namespace string) ([]*autoscalingv2.HorizontalPodAutoscaler, bool)
	// Unreferenced reports whether a cache is sure that no ScaledObject, or no Rollout, names the workload. Where it is nil or reports
	// false, that kind is listed live.
	Unreferenced func(workload actions.Target, by actions.Kind) bool
	// QuotaFree reports whether a cache is sure that a namespace has no quota. Where it is nil or reports false, they are listed live.
	QuotaFree func(namespace string) bool
	// JobsOf names a CronJob's Jobs from a cache. Where it is nil or reports false, the namespace's Jobs are listed live.
	JobsOf func(cronJob actions.Target) ([]string, bool)
	// OwnPod is the pod that the program runs in, if that is in this cluster. Its workload is never scaled to zero or deleted.
	OwnPod types.NamespacedName
	// Throttling returns the share, from 0 to 1, of CPU periods in which a container of these pods
	// was throttled during the window that ends at the given time. It may be nil.
	Throttling func(ctx context.Context, namespace string, pods []string, container string,
		end time.Time, window time.Duration) (float64, error)
	// VolumeFill returns how full those of a namespace's claims are that it knows. With no names it means all. It may be nil.
	VolumeFill func(ctx context.Context, namespace string, claims []string) (map[string]actions.Fill, error)
	// Alertmanager has the cluster's alerts. It may be nil.
	Alertmanager *alertmanager.Client
	// Integrations are those that are on. The ones that read custom resources need Dynamic too.
	Integrations []actions.Integration
	// AutoIntegrations adds those that stay inside the namespaces, wherever the cluster serves them and RBAC allows them.
	AutoIntegrations bool
	// Refused reports whether a cache has found that RBAC refuses an integration its objects. It then counts as off. It may be nil.
	Refused func(actions.Integration) bool
	// RunnableCronJobs names the CronJobs that [actions.Run] may run. If it is empty, that is all of them where Integrations names jobs, and
	// else none.
	RunnableCronJobs []string
	// ScalableKinds are the custom resources, such as clusters.postgresql.cnpg.io, that [actions.Scale] may set through their subresource
	// scale. They need Dynamic.
	ScalableKinds []schema.GroupResource
	// ViewKinds are more custom resources, such as certificates.cert-manager.io, whose conditions may be read. They need Dynamic too.
	ViewKinds []schema.GroupResource
	// Dynamic is a client of the same cluster, with the same rights.
	Dynamic dynamic.Interface
	// ArgoCDNamespace is where Argo CD keeps its Applications. Empty means "argocd".
	ArgoCDNamespace string
	// ArgoCDDestinations are the names and addresses by which Argo CD knows this cluster, besides its own name and its Address.
	ArgoCDDestinations []string
	// Address returns the URL of the API server. It may be nil.
	Address func() string
	// Fleet returns the clients of all clusters in which Argo CD may run. It may be nil.
	Fleet func() []*Client
	// Away reports whether this cluster is known not to answer. It may be nil.
	Away func() bool
	// NoHolds keeps other clusters' changes from setting a hold in this one.
	NoHolds bool
	// ImageRollbackOnly says that admission opens no more of a pod template than the tag or digest of each image, sizes and the restart
	// stamp. An [actions.Rollback] to a revision that differs in more then restores its images alone.
	ImageRollbackOnly bool
}

// autoIntegrations stay inside the bot's namespaces, and can do nothing worse than a scale to zero.
var autoIntegrations = []actions.Integration{
	actions.IntegrationFlux, actions.IntegrationHelm, actions.IntegrationJobs, actions.IntegrationKEDA, actions.IntegrationQuotas,
	actions.IntegrationRollouts, actions.IntegrationServices, actions.IntegrationVolumes,
}

// AllIntegrations lists those that are on, by name or by AutoIntegrations.
func (o Options) AllIntegrations() []actions.Integration {
	all := slices.Clone(o.Integrations)
	if o.AutoIntegrations {
		all = append(all, autoIntegrations...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// IsAway reports whether the cluster is known not to answer, which a watch can take minutes to notice.
func (o Options) IsAway() bool { return o.Away != nil && o.Away() }

// IsOn reports whether the integration is switched on, by name or by AutoIntegrations.
func (o Options) IsOn(integration actions.Integration) bool {
	return slices.Contains(o.Integrations, integration) || o.AutoIntegrations && slices.Contains(autoIntegrations, integration)
}

// Uses reports whether the integration is on, and not known to be refused by RBAC. Its add-on may still be missing from the cluster.
func (c *Client) Uses(integration actions.Integration) bool {
	return c.Options.IsOn(integration) && (c.Options.Refused == nil || !c.Options.Refused(integration))
}

// Supports reports whether any change that takes the right is possible on the target, given the integrations that are on. It does no I/O.
func (c *Client) Supports(right actions.Right, target actions.Target) bool {
	if integration := target.Kind.Integration(); integration != "" && !c.Uses(integration) {
		return false
	}
	switch right {
	case actions.RightRun:
		return c.Uses(actions.IntegrationJobs) && c.Options.RunsCronJobs() && (target.Name == "" || c.Options.MayRun(target.Name))
	case actions.RightSuspend, actions.RightStop, actions.RightClear:
		return c.Uses(actions.IntegrationJobs)
	case actions.RightExpand:
		return c.Uses(actions.IntegrationVolumes)
	case actions.RightSilence:
		return c.Options.Alertmanager != nil
	case actions.RightPromote, actions.RightAbort:
		return c.Uses(actions.IntegrationRollouts)
	case actions.RightCordon, actions.RightDrain:
		return c.Uses(actions.IntegrationNodes)
	case actions.RightHold:
		return slices.ContainsFunc([]actions.Integration{actions.IntegrationFlux, actions.IntegrationArgoCD, actions.IntegrationKEDA}, c.Uses)
	}
	return true
}

// addOnResources has, for each integration that is an add-on's, the resources of which the cluster must serve one.
var addOnResources = map[actions.Integration][]schema.GroupVersionResource{
	actions.IntegrationFlux:     {owners.Kustomization.Resource(), owners.HelmRelease.Resource()},
	actions.IntegrationArgoCD:   {owners.Application.Resource()},
	actions.IntegrationKEDA:     {actions.KindScaledObject.Resource()},
	actions.IntegrationRollouts: {actions.KindRollout.Resource()},
}

// Serves reports whether the cluster has what the integration works with.
func (c *Client) Serves(ctx context.Context, integration actions.Integration) (bool, error) {
	resources, isAddOn := addOnResources[integration]
	for _, resource := range resources {
		if served, err := c.discovery.Serves(ctx, resource); served || err != nil {
			return served, err
		}
	}
	return !isAddOn, nil
}

// Require refuses unless the integration is on.
func (c *Client) Require(integration actions.Integration) error {
	if c.Uses(integration) {
		return nil
	}
	return RefuseIntegrationOff(integration)
}

// RefuseIntegrationOff is the refusal that names an integration which would have to be on.
func RefuseIntegrationOff(integration actions.Integration) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Forbidden, Code: actions.CodeIntegrationOff, Integration: integration,
		Cause: fmt.Sprintf("Deckhand is not set up to work with %s here.", integration.Subject()),
		Next:  fmt.Sprintf("Ask whoever runs it to switch on the integration “%s” in this cluster.", integration),
	}
}

// RunsCronJobs reports whether there is any CronJob that [actions.Run] may run.
func (o Options) RunsCronJobs() bool {
	return len(o.RunnableCronJobs) > 0 || slices.Contains(o.Integrations, actions.IntegrationJobs)
}

// MayRun reports whether [actions.Run] may run a CronJob of that name.
func (o Options) MayRun(cronJob string) bool {
	return o.RunsCronJobs() && (len(o.RunnableCronJobs) == 0 || slices.Contains(o.RunnableCronJobs, cronJob))
}
