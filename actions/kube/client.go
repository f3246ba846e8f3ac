package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// FieldManager is the name under which Deckhand writes a change.
const FieldManager = owners.ChangeManager

// Client reads and writes the objects of one cluster. It is safe for concurrent use, and its fields must not be changed.
type Client struct {
	// Name is the cluster's name, which every target that the client returns carries.
	Name    string
	API     kubernetes.Interface
	Options Options

	discovery *kinds.Discovery
}

// New returns a client of the named cluster. It does no I/O.
func New(name string, api kubernetes.Interface, options Options) *Client {
	return &Client{Name: name, API: api, Options: options, discovery: kinds.NewDiscovery(api)}
}

// mayRefer reports whether it is worth listing a kind to find an object that names the workload.
func (c *Client) mayRefer(kind actions.Kind, workload actions.Target) bool {
	return c.Uses(kind.Integration()) && (c.Options.Unreferenced == nil || !c.Options.Unreferenced(workload, kind))
}

// CheckCluster refuses a target that names another cluster.
func (c *Client) CheckCluster(target actions.Target) error {
	if target.Cluster == "" || target.Cluster == c.Name {
		return nil
	}
	return &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  "That is meant for the cluster " + target.Cluster + ", and this is " + c.Name + ".",
		Next:   "Ask again from the start.",
	}
}

// TargetOf pins an object of this cluster: the target has its UID.
func (c *Client) TargetOf(kind actions.Kind, object metav1.Object) actions.Target {
	return actions.Target{Cluster: c.Name, Namespace: object.GetNamespace(), Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}
