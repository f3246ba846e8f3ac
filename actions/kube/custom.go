package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
)

// CustomResource returns the client with which to read an add-on's resource. It refuses, with an error that [IsUnavailable] knows,
// if the integration is off or the cluster does not serve the resource. An integration that is off costs no request.
func (c *Client) CustomResource(
	ctx context.Context, integration actions.Integration, resource schema.GroupVersionResource,
) (dynamic.NamespaceableResourceInterface, error) {
	if err := c.Require(integration); err != nil {
		return nil, err
	}
	if c.Options.Dynamic == nil {
		return nil, fmt.Errorf("the integration %q needs a dynamic client", integration)
	}
	served, err := c.discovery.Serves(ctx, resource)
	if err != nil {
		return nil, err
	}
	if !served {
		return nil, &actions.Refusal{
			Reason: actions.Gone, Code: actions.CodeNotInstalled, Integration: integration,
			Cause: fmt.Sprintf("This cluster does not have %s: it serves no %s.", integration.Subject(), resource.GroupResource()),
			Next:  "Check the name and the kind.",
		}
	}
	return c.Options.Dynamic.Resource(resource), nil
}

// IsUnavailable reports whether err says that an integration is off, that its add-on is not installed, or that a kind is not listed.
func IsUnavailable(err error) bool {
	refusal, ok := errors.AsType[*actions.Refusal](err)
	return ok &&
		(refusal.Code == actions.CodeIntegrationOff || refusal.Code == actions.CodeNotInstalled || refusal.Code == actions.CodeKindNotListed)
}

// PatchCustom sends a JSON merge patch to an object of any resource, or to a subresource of it, and returns the result. The patch
// must marshal to JSON, and should carry the resource version that was read.
//
// It does not use the dynamic client, which cannot be kept from repeating a write: see [SendOnce].
func (c *Client) PatchCustom(
	ctx context.Context, resource schema.GroupVersionResource, object types.NamespacedName, patch any, subresource ...string,
) (*unstructured.Unstructured, error) {
	return c.PatchCustomWith(ctx, resource, object, patch, metav1.PatchOptions{FieldManager: FieldManager}, subresource...)
}

// PatchCustomWith is [Client.PatchCustom] under another field manager, or as a dry run.
func (c *Client) PatchCustomWith(
	ctx context.Context, resource schema.GroupVersionResource, object types.NamespacedName, patch any, options metav1.PatchOptions,
	subresource ...string,
) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	request := c.API.Discovery().RESTClient().Patch(types.MergePatchType).MaxRetries(0).Body(body).
		SpecificallyVersionedParams(&options, scheme.ParameterCodec, corev1.SchemeGroupVersion)
	result := aimAt(request, resource, object, subresource...).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	answer, _ := result.Raw() // The error is the one above.
	patched := new(unstructured.Unstructured)
	return patched, patched.UnmarshalJSON(answer)
}

// aimAt points a request at an object of any API group but the core one, and asks for JSON, since custom resources have no protobuf.
func aimAt(request *rest.Request, resource schema.GroupVersionResource, object types.NamespacedName, subresource ...string) *rest.Request {
	return request.AbsPath("/apis", resource.Group, resource.Version).SetHeader("Accept", runtime.ContentTypeJSON).
		Namespace(object.Namespace).Resource(resource.Resource).Name(object.Name).SubResource(subresource...)
}

// Locate returns where the cluster serves a kind. It refuses, with an error that [IsUnavailable] knows, a custom resource that
// Deckhand is not set up for.
func (c *Client) Locate(ctx context.Context, kind actions.Kind) (schema.GroupVersionResource, error) {
	switch {
	case kind.Custom():
		return c.locateListed(ctx, kind)
	case kind.Can(actions.CustomResource):
		_, err := c.CustomResource(ctx, kind.Integration(), kind.Resource())
		return kind.Resource(), err
	}
	return kind.Resource(), nil
}

func (c *Client) locateListed(ctx context.Context, kind actions.Kind) (schema.GroupVersionResource, error) {
	refusal := &actions.Refusal{
		Reason: actions.Forbidden, Code: actions.CodeKindNotListed,
		Cause: fmt.Sprintf("Deckhand can show the pods of a %s, but is not set up to change one.", kind),
		Next:  "If that kind has a scale subresource, ask whoever runs Deckhand to list it among the kinds that scale.",
	}
	for _, listed := range c.Options.ScalableKinds {
		if listed.Group != kind.Resource().Group || c.Options.Dynamic == nil {
			continue
		}
		switch found, served, err := c.discovery.Find(ctx, listed); {
		case err != nil:
			return schema.GroupVersionResource{}, err
		case !served || found.Kind != kind:
		case found.Scalable:
			return found.Resource, nil
		default:
			refusal.Cause = fmt.Sprintf("The kind %s is listed as one that scales, but has no scale subresource.", kind)
			refusal.Next = "Change its count where it is declared, and have the kind taken off the list."
		}
	}
	return schema.GroupVersionResource{}, refusal
}

// Locator lists and watches the objects of a custom resource in one namespace.
func (c *Client) Locator(kind actions.Kind, namespace string) kinds.Locator {
	return func(ctx context.Context) (dynamic.ResourceInterface, error) {
		resource, err := c.Locate(ctx, kind)
		if err != nil {
			return nil, err
		}
		return c.Options.Dynamic.Resource(resource).Namespace(namespace), nil
	}
}

// PermissionOn is the RBAC permission for a verb on one object of the resource, or on a subresource of it.
func PermissionOn(resource schema.GroupVersionResource, name, verb, subresource string) []actions.Permission {
	return []actions.Permission{{Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Name: name}}
}

// GetObject reads a target of any API group but the core one, and refuses a namesake.
func (c *Client) GetObject(ctx context.Context, target actions.Target) (*unstructured.Unstructured, error) {
	resource, err := c.Locate(ctx, target.Kind)
	if err != nil {
		return nil, err
	}
	result := aimAt(c.API.Discovery().RESTClient().Get(), resource, target.Key()).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	answer, _ := result.Raw() // The error is the one above.
	object := new(unstructured.Unstructured)
	if err := object.UnmarshalJSON(answer); err != nil {
		return nil, err
	}
	if target.UID != "" && target.UID != object.GetUID() {
		return nil, RefuseNamesake(target)
	}
	return object, nil
}

// ReadOptional reads from an API that a cluster need not have, and reports whether it could.
func ReadOptional[T any](ctx context.Context, request *rest.Request) (list T, ok bool) {
	body, err := request.SetHeader("Accept", "application/json").MaxRetries(0).DoRaw(ctx)
	ok = err == nil && json.Unmarshal(body, &list) == nil
	return list, ok
}
