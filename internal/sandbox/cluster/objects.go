package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// fieldManager owns the fields that [Apply] writes.
const fieldManager = "sandbox"

// Apply writes each YAML document by server-side apply, in order, taking over
// fields that others own. Objects that name no namespace go into the one given.
// Nothing is written unless every document parses.
func Apply(ctx context.Context, config *rest.Config, namespace string, manifests []byte) error {
	objects, err := Decode(manifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		resource, err := Locate(config, namespace, object)
		if err == nil {
			_, err = resource.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
		}
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// Locate returns the client for an object, and settles the object's namespace: none if its kind has
// none, and otherwise its own or else the one given.
func Locate(config *rest.Config, namespace string, object *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	mapping, err := mappingOf(kinds, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	} else {
		object.SetNamespace("")
	}
	return client.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}

// Decode reads YAML documents, each of which must be an object with a name.
func Decode(manifests []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for number := 1; ; number++ {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("read document %d: %w", number, err)
		case len(object.Object) == 0: // only comments
		case object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "":
			return nil, fmt.Errorf("document %d needs apiVersion, kind and metadata.name", number)
		default:
			objects = append(objects, object)
		}
	}
}

// mappingOf asks about one API version only, which is cheaper than a full
// discovery and sees a kind that an earlier document defined.
func mappingOf(kinds discovery.DiscoveryInterface, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	served, err := kinds.ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return nil, fmt.Errorf("look up %s: %w", kind.GroupVersion(), err)
	}
	return restmapper.NewDiscoveryRESTMapper([]*restmapper.APIGroupResources{{
		Group:              metav1.APIGroup{Name: kind.Group, Versions: []metav1.GroupVersionForDiscovery{{Version: kind.Version}}},
		VersionedResources: map[string][]metav1.APIResource{kind.Version: served.APIResources},
	}}).RESTMapping(kind.GroupKind(), kind.Version)
}

// CreateNamespace makes sure that a namespace exists and accepts pods, which it
// does only once it has its default service account.
func CreateNamespace(ctx context.Context, client kubernetes.Interface, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	// Racing the controller manager is quicker than waiting, and works without one.
	return ensureServiceAccount(ctx, client, name, "default")
}

func ensureServiceAccount(ctx context.Context, client kubernetes.Interface, namespace, name string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := client.CoreV1().ServiceAccounts(namespace).Create(ctx, account, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create service account %s/%s: %w", namespace, name, err)
	}
	return nil
}
