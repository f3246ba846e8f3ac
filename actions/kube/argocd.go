package kube

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// ErrNoApplication means that every cluster has answered, and that not exactly one has an Application of that name for this cluster.
var ErrNoApplication = errors.New("no Application of that name deploys to this cluster")

// Application is one of Argo CD's, and where it was found.
type Application struct {
	*unstructured.Unstructured
	// Site is the client of the cluster that runs its Argo CD.
	Site *Client
}

// FindApplication looks for an Application that deploys to this cluster: here first, and then in every other cluster that is not away.
// An empty namespace is Argo CD's own.
func (c *Client) FindApplication(ctx context.Context, ref types.NamespacedName) (Application, error) {
	ref.Namespace = cmp.Or(ref.Namespace, c.ArgoCDNamespace())
	var (
		mu     sync.Mutex
		found  []Application
		failed error
	)
	ask := func(site *Client) {
		app, err := site.GetArgoCD(ctx, owners.Application.Resource(), ref)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case err == nil && c.IsDestinationOf(Application{app, site}):
			found = append(found, Application{app, site})
		case err != nil && !apierrors.IsNotFound(err) && !IsUnavailable(err):
			failed = cmp.Or(failed, err)
		}
	}
	if ask(c); len(found) == 0 {
		var asking sync.WaitGroup
		for _, peer := range c.peers() {
			if !peer.Options.IsAway() {
				asking.Go(func() { ask(peer) })
			}
		}
		asking.Wait()
	}
	if len(found) != 1 {
		return Application{}, cmp.Or(failed, ErrNoApplication)
	}
	return found[0], nil
}

// IsDestinationOf reports whether the Application deploys to this cluster.
func (c *Client) IsDestinationOf(app Application) bool {
	return owners.DeploysTo(app.Unstructured, c.Options.Destinations(c.Name), app.Site.Name == c.Name)
}

// Destinations lists what Argo CD may call the cluster that has this name.
func (o Options) Destinations(cluster string) []string {
	known := append([]string{cluster}, o.ArgoCDDestinations...)
	if o.Address != nil {
		known = append(known, o.Address())
	}
	return known
}

// GetArgoCD reads an Application or an AppProject of this cluster.
func (c *Client) GetArgoCD(
	ctx context.Context, resource schema.GroupVersionResource, ref types.NamespacedName,
) (*unstructured.Unstructured, error) {
	client, err := c.CustomResource(ctx, actions.IntegrationArgoCD, resource)
	if err != nil {
		return nil, err
	}
	return client.Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
}

// Project reads the Application's AppProject.
func (a Application) Project(ctx context.Context) (*unstructured.Unstructured, error) {
	return a.Site.GetArgoCD(ctx, owners.Projects, owners.ProjectOf(a.Unstructured, a.Site.ArgoCDNamespace()))
}

// ArgoCDNamespace is Argo CD's own.
func (c *Client) ArgoCDNamespace() string { return cmp.Or(c.Options.ArgoCDNamespace, "argocd") }

// Peer returns the client of another of the bot's clusters.
func (c *Client) Peer(name string) (*Client, bool) {
	peers := c.peers()
	if i := slices.IndexFunc(peers, func(peer *Client) bool { return peer.Name == name }); i >= 0 {
		return peers[i], true
	}
	return nil, false
}

func (c *Client) peers() []*Client {
	if c.Options.Fleet == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Options.Fleet()), func(peer *Client) bool { return peer.Name == c.Name })
}
