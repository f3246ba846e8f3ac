package kinds

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// Locator lists and watches a custom resource that it looks up afresh each time, since an add-on can come, go or change its version.
type Locator func(context.Context) (dynamic.ResourceInterface, error)

// List lists the resource, wherever it is now.
func (locate Locator) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	client, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	return client.List(ctx, options)
}

// Watch watches the resource, wherever it is now.
func (locate Locator) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	client, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	return client.Watch(ctx, options)
}
