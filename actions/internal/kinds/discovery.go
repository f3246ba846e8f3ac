package kinds

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
)

// discoveryLifetime is how long an add-on can be installed, or removed, before that is noticed.
const discoveryLifetime = 30 * time.Second

// Discovery tells which custom resources a cluster serves. It is safe for concurrent use.
//
// It asks about one API group at a time, so that a broken group elsewhere, such as a dead metrics API, does not matter.
type Discovery struct {
	client kubernetes.Interface

	mu    sync.Mutex
	known map[schema.GroupVersion]served
}

// served is what one version of a group had at some time.
type served struct {
	resources []metav1.APIResource
	at        time.Time
}

// NewDiscovery does no I/O.
func NewDiscovery(client kubernetes.Interface) *Discovery {
	return &Discovery{client: client, known: map[schema.GroupVersion]served{}}
}

// Serves reports whether the cluster has the resource, in that version.
func (d *Discovery) Serves(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	resources, err := d.resourcesOf(ctx, resource.GroupVersion())
	return indexOf(resources, resource.Resource) >= 0, err
}

func indexOf(resources []metav1.APIResource, name string) int {
	return slices.IndexFunc(resources, func(resource metav1.APIResource) bool { return resource.Name == name })
}

func (d *Discovery) resourcesOf(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	d.mu.Lock()
	known, ok := d.known[version]
	d.mu.Unlock()
	if ok && time.Since(known.at) < discoveryLifetime {
		return known.resources, nil
	}
	var list metav1.APIResourceList
	if err := d.get(ctx, version.String(), &list); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known[version] = served{resources: list.APIResources, at: time.Now()}
	return list.APIResources, nil
}

// get decodes a page of discovery, and leaves the result empty if the server has no such page.
func (d *Discovery) get(ctx context.Context, page string, result runtime.Object) error {
	body, err := d.client.Discovery().RESTClient().Get().AbsPath("/apis", page).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, result)
}
