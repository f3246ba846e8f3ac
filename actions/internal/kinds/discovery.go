// Package kinds finds out which custom resources a cluster serves, and in which version.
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

	"github.com/deckhand-bot/deckhand/actions"
)

// discoveryLifetime is how long an add-on can be installed, or removed, before that is noticed.
const discoveryLifetime = 30 * time.Second

// Discovery tells which custom resources a cluster serves. It is safe for concurrent use.
//
// It asks about one API group at a time, so that a broken group elsewhere, such as a dead metrics API, does not matter.
type Discovery struct {
	client kubernetes.Interface

	mu    sync.Mutex
	pages map[string]page
}

// page is the server's answer about a group, which has versions, or about one version, which has resources.
type page struct {
	Versions  []metav1.GroupVersionForDiscovery `json:"versions"`
	Resources []metav1.APIResource              `json:"resources"`
	read      time.Time
}

// NewDiscovery does no I/O.
func NewDiscovery(client kubernetes.Interface) *Discovery {
	return &Discovery{client: client, pages: map[string]page{}}
}

// Serves reports whether the cluster has the resource, in that version.
func (d *Discovery) Serves(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	version, err := d.page(ctx, resource.GroupVersion().String())
	return version.index(resource.Resource) >= 0, err
}

// Served is a namespaced resource, in the best version that the cluster has of it.
type Served struct {
	Kind     actions.Kind
	Resource schema.GroupVersionResource
	// Scalable is set if that version has the subresource scale.
	Scalable bool
	// Names are what people may type for it: its singular, its plural and its short names.
	Names []string
}

// Find reports false if the cluster serves no version of the resource.
func (d *Discovery) Find(ctx context.Context, resource schema.GroupResource) (Served, bool, error) {
	group, err := d.page(ctx, resource.Group)
	if err != nil {
		return Served{}, false, err
	}
	for _, candidate := range group.Versions {
		version, err := d.page(ctx, candidate.GroupVersion)
		if err != nil {
			return Served{}, false, err
		}
		i := version.index(resource.Resource)
		if i < 0 || !version.Resources[i].Namespaced {
			continue
		}
		return Served{
			Kind:     actions.KindOf(candidate.GroupVersion, version.Resources[i].Kind),
			Resource: resource.WithVersion(candidate.Version),
			Scalable: version.index(resource.Resource+"/scale") >= 0,
			Names:    append([]string{version.Resources[i].SingularName, resource.Resource}, version.Resources[i].ShortNames...),
		}, true, nil
	}
	return Served{}, false, nil
}

func (p page) index(resource string) int {
	return slices.IndexFunc(p.Resources, func(served metav1.APIResource) bool { return served.Name == resource })
}

// page reads the page at a path below /apis. One that the server does not have is empty.
func (d *Discovery) page(ctx context.Context, path string) (page, error) {
	d.mu.Lock()
	known := d.pages[path]
	d.mu.Unlock()
	if time.Since(known.read) < discoveryLifetime {
		return known, nil
	}
	fresh := page{read: time.Now()}
	body, err := d.client.Discovery().RESTClient().Get().AbsPath("/apis", path).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &fresh)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return page{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pages[path] = fresh
	return fresh, nil
}
