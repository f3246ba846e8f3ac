package actions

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
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// custom returns the client with which to read an add-on's resource. It refuses, with an error that [isUnavailable] knows,
// if the integration is off or the cluster does not serve the resource. An integration that is off costs no request.
func (c *Cluster) custom(
	ctx context.Context, integration Integration, resource schema.GroupVersionResource,
) (dynamic.NamespaceableResourceInterface, error) {
	if err := c.require(integration); err != nil {
		return nil, err
	}
	if c.options.Dynamic == nil {
		return nil, fmt.Errorf("the integration %q needs a dynamic client", integration)
	}
	served, err := c.discovery.Serves(ctx, resource)
	if err != nil {
		return nil, err
	}
	if !served {
		return nil, &Refusal{
			Reason: Gone, Code: CodeNotInstalled, Integration: integration,
			Cause: fmt.Sprintf("This cluster does not have %s: it serves no %s.", integration.Subject(), resource.GroupResource()),
			Next:  "Check the name and the kind.",
		}
	}
	return c.options.Dynamic.Resource(resource), nil
}

// isUnavailable reports whether err says that an integration is off, that its add-on is not installed, or that a kind is not listed.
func isUnavailable(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && (refusal.Code == CodeIntegrationOff || refusal.Code == CodeNotInstalled || refusal.Code == CodeKindNotListed)
}

// patchCustom sends a JSON merge patch to an object of any resource, or to a subresource of it, and returns the result. The patch
// must marshal to JSON, and should hold the resource version that was read.
//
// It does not use the dynamic client, which cannot be kept from repeating a write: see [sendOnce].
func patchCustom(
	ctx context.Context, client kubernetes.Interface, resource schema.GroupVersionResource,
	object types.NamespacedName, patch any, subresource ...string,
) (*unstructured.Unstructured, error) {
	return patchCustomWith(ctx, client, resource, object, patch, metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
}

// patchCustomWith is [patchCustom] under another field manager, or as a dry run.
func patchCustomWith(
	ctx context.Context, client kubernetes.Interface, resource schema.GroupVersionResource, object types.NamespacedName, patch any,
	options metav1.PatchOptions, subresource ...string,
) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	request := client.Discovery().RESTClient().Patch(types.MergePatchType).MaxRetries(0).Body(body).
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
