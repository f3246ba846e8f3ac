package catalog

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// refused reports whether RBAC refused the feed's last list.
func (f *feed) refused() bool {
	status := f.cache.Status()
	return status.State == listwatch.Forbidden && apierrors.IsForbidden(status.Err)
}

// absent reports whether the cluster did not serve the feed's kind when it last looked.
func (f *feed) absent() bool {
	status := f.cache.Status()
	return status.State == listwatch.Forbidden && apierrors.IsNotFound(status.Err)
}

// everyFeed reports whether the catalog watches a kind, and the test passes for each of its feeds.
func (c *Catalog) everyFeed(kind actions.Kind, passes func(*feed) bool) bool {
	watched := false
	for _, f := range c.feeds {
		if f.kind == kind {
			if watched = true; !passes(f) {
				return false
			}
		}
	}
	return watched
}

// listedKinds has the kind that shows whether an integration may be used. The others list nothing.
var listedKinds = map[actions.Integration]actions.Kind{
	actions.IntegrationJobs: actions.KindJob, actions.IntegrationQuotas: kindQuota,
	actions.IntegrationKEDA: actions.KindScaledObject, actions.IntegrationRollouts: actions.KindRollout,
}

// Refused serves [kube.Options]. It reports whether RBAC refuses the integration's objects in every namespace.
func (c *Catalog) Refused(integration actions.Integration) bool {
	kind, listed := listedKinds[integration]
	return listed && c.everyFeed(kind, (*feed).refused)
}

// Absent reports whether the cluster was found not to have the integration's add-on.
func (c *Catalog) Absent(integration actions.Integration) bool {
	kind, listed := listedKinds[integration]
	return listed && c.everyFeed(kind, (*feed).absent)
}

// Has reports whether the catalog has every object of a kind in the namespace, so that one which it lacks does not exist.
func (c *Catalog) Has(kind actions.Kind, namespace string) bool {
	if kind.Can(actions.CustomResource) && c.liveFeed(kind, namespace) == nil {
		kind = actions.KindPod // It is known by what it controls.
	}
	return !c.options.IsAway() && c.liveFeed(kind, namespace) != nil
}

// Unlisted reports whether the catalog lacks objects of a kind that it watches and that the cluster may have, in a namespace for which
// visible is true.
func (c *Catalog) Unlisted(kind actions.Kind, visible func(namespace string) bool) bool {
	return slices.ContainsFunc(c.feeds, func(f *feed) bool {
		return f.kind == kind && f.state() == listwatch.Forbidden && !f.absent() && (f.namespace == "" || visible(f.namespace))
	})
}
