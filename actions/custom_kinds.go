package actions

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
)

// locate returns where the cluster serves a kind. It refuses, with an error that [isUnavailable] knows, a custom resource that
// Deckhand is not set up for.
func (c *Cluster) locate(ctx context.Context, kind Kind) (schema.GroupVersionResource, error) {
	switch {
	case kind.Custom():
		return c.locateListed(ctx, kind)
	case kind.has(kinds.CustomResource):
		_, err := c.custom(ctx, kind.Integration(), kind.Resource())
		return kind.Resource(), err
	}
	return kind.Resource(), nil
}

func (c *Cluster) locateListed(ctx context.Context, kind Kind) (schema.GroupVersionResource, error) {
	refusal := &Refusal{
		Reason: Forbidden, Code: CodeKindNotListed,
		Cause: fmt.Sprintf("Deckhand can show the pods of a %s, but is not set up to change one.", kind),
		Next:  "If that kind has a scale subresource, ask whoever runs Deckhand to list it among the kinds that scale.",
	}
	for _, listed := range c.options.ScalableKinds {
		if listed.Group != kind.Resource().Group || c.options.Dynamic == nil {
			continue
		}
		switch row, served, err := c.discovery.Find(ctx, listed); {
		case err != nil:
			return schema.GroupVersionResource{}, err
		case !served || Kind(row.Name) != kind:
		case row.Can(kinds.Scalable):
			return row.Resource, nil
		default:
			refusal.Cause = fmt.Sprintf("The kind %s is listed as one that scales, but has no scale subresource.", kind)
			refusal.Next = "Change its count where it is declared, and have the kind taken off the list."
		}
	}
	return schema.GroupVersionResource{}, refusal
}

// locator lists and watches the objects of a custom resource in one namespace.
func locator(c *Cluster, kind Kind, namespace string) kinds.Locator {
	return func(ctx context.Context) (dynamic.ResourceInterface, error) {
		resource, err := c.locate(ctx, kind)
		if err != nil {
			return nil, err
		}
		return c.options.Dynamic.Resource(resource).Namespace(namespace), nil
	}
}

// checkKind refuses what Deckhand never does to a custom resource, and anything at all to one that it is not set up for.
func checkKind(ctx context.Context, c *Cluster, change Change) error {
	target := change.Target
	if !target.Kind.has(kinds.CustomResource) {
		return nil
	}
	if _, err := c.locate(ctx, target.Kind); err != nil {
		return err
	}
	refusal := &Refusal{Reason: Invalid}
	switch change.Action.(type) {
	case Scale, Bounds, Hold:
		return nil
	case Delete:
		refusal.Cause, refusal.Next = fmt.Sprintf("Deckhand does not delete a %s.", target.Kind.Noun()), "Remove it where it is declared."
	case EditAutoscaler:
		refusal.Cause = "Deckhand edits the manifest of a HorizontalPodAutoscaler only. Of a ScaledObject, it sets the bounds."
		refusal.Next, refusal.Offers = "Change the rest where it is declared.", []Offer{editBoundsOffer(target)}
	case Rollback, MakePermanent:
		refusal = templateClosed(target)
		if w, err := getWorkload(ctx, c, target); err == nil && w.rollout() != nil && w.rollout().Abortable() {
			refusal.Next = "Abort the update to return to the stable revision. " + refusal.Next
			refusal.Offers = []Offer{abortOffer(w)}
		}
	default:
		if !target.Kind.Custom() {
			return nil
		}
		refusal.Cause, refusal.Next = fmt.Sprintf("Deckhand can only scale a %s.", target.Kind.Noun()), "Name one of its pods instead."
	}
	return refusal
}

func templateClosed(target Target) *Refusal {
	return &Refusal{
		Reason: Invalid,
		Cause:  fmt.Sprintf("Deckhand never changes the template of a %s.", target.Kind.Noun()),
		Next:   "A lasting change belongs where it is declared.",
	}
}

// permissionOn is the right to do that to an object of the resource, or to a subresource of it.
func permissionOn(resource schema.GroupVersionResource, name, verb, subresource string) []Permission {
	return []Permission{{Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Name: name}}
}
