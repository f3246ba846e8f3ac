package kube

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
)

// ServedKind is a kind, with where the cluster serves it.
type ServedKind = kinds.Served

// ViewedKinds returns the custom resources whose conditions Deckhand may read, as far as the cluster serves them. They are those of
// [Options.ViewKinds] and [Options.ScalableKinds].
func (c *Client) ViewedKinds(ctx context.Context) ([]ServedKind, error) {
	var viewed []ServedKind
	for _, resource := range slices.Concat(c.Options.ViewKinds, c.Options.ScalableKinds) {
		kind, served, err := c.discovery.Find(ctx, resource)
		if err != nil {
			return nil, err
		}
		if served && kind.Kind.Custom() && !slices.ContainsFunc(viewed, func(other ServedKind) bool { return other.Kind == kind.Kind }) {
			viewed = append(viewed, kind)
		}
	}
	return viewed, nil
}

// LocateViewed returns where the cluster serves one of [Client.ViewedKinds]. It refuses any other kind, with an error that
// [IsUnavailable] knows.
func (c *Client) LocateViewed(ctx context.Context, kind actions.Kind) (ServedKind, error) {
	viewed, err := c.ViewedKinds(ctx)
	if err != nil {
		return ServedKind{}, err
	}
	if i := slices.IndexFunc(viewed, func(each ServedKind) bool { return each.Kind == kind }); i >= 0 {
		return viewed[i], nil
	}
	return ServedKind{}, &actions.Refusal{
		Reason: actions.Forbidden, Code: actions.CodeKindNotListed,
		Cause: fmt.Sprintf("Deckhand is not set up to read a %s.", kind), Next: "Ask whoever runs it to list that kind.",
	}
}

// PermissionToView is what it takes in Kubernetes to see an object of one of [Options.ViewKinds]. For any other kind it is empty.
func (c *Client) PermissionToView(ctx context.Context, kind actions.Kind) ([]actions.Permission, error) {
	if !kind.Custom() {
		return nil, nil
	}
	viewed, err := c.LocateViewed(ctx, kind)
	switch {
	case IsUnavailable(err), err == nil && !slices.Contains(c.Options.ViewKinds, viewed.Resource.GroupResource()):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return PermissionOn(viewed.Resource, "", "list", ""), nil
}

// GetViewed reads an object of one of [Client.ViewedKinds], and refuses a namesake.
func (c *Client) GetViewed(ctx context.Context, target actions.Target) (*unstructured.Unstructured, error) {
	kind, err := c.LocateViewed(ctx, target.Kind)
	if err != nil {
		return nil, err
	}
	object, err := c.Options.Dynamic.Resource(kind.Resource).Namespace(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err == nil && target.UID != "" && target.UID != object.GetUID() {
		return nil, RefuseNamesake(target)
	}
	return object, err
}
