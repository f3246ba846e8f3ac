package hold

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// bearer is the object that has a hold's switch, as it was just read.
type bearer struct {
	*unstructured.Unstructured
	resource schema.GroupVersionResource
	at       actions.Target
	// site is the client of its cluster.
	site *kube.Client
	// app is the Application that is held off, if the owner is one and it still exists.
	app *unstructured.Unstructured
}

// getBearer reads the object that has the hold's switch. One that is not on the target is released even if the target is gone.
func (h Handler) getBearer(ctx context.Context, hold actions.Hold, target actions.Target) (bearer, error) {
	b := bearer{site: h.Client}
	b.resource, b.at = hold.Bearer(target)
	var err error
	switch {
	case hold.Tool() == owners.Application:
		err = h.readArgoCD(ctx, hold, &b)
	case hold.Switch == owners.Suspend:
		b.Unstructured, err = ownership.GetOwner(ctx, h.Client, hold.Tool(), hold.Owner.Key())
	default:
		b.Unstructured, err = h.Client.GetObject(ctx, target)
		return b, err
	}
	if err == nil && b.GetUID() != b.at.UID {
		err = kube.RefuseNamesake(b.at)
	}
	return b, kube.Explain(err, b.at)
}

// set writes the switch, on condition that the bearer is still as it was read.
func (b bearer) set(ctx context.Context, control owners.Switch, value any, dryRun ...string) (*unstructured.Unstructured, error) {
	patch, err := owners.Patch(control, b, value)
	if err != nil {
		return nil, err
	}
	return b.site.PatchCustomWith(ctx, b.resource, b.at.Key(), patch, metav1.PatchOptions{FieldManager: owners.HoldManager, DryRun: dryRun})
}

// getFlux reads the Kustomization or the HelmRelease that is held off, or returns nil.
func (h Handler) getFlux(ctx context.Context, hold actions.Hold) *unstructured.Unstructured {
	if hold.Owner.UID == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	config, _ := ownership.GetOwner(ctx, h.Client, hold.Tool(), hold.Owner.Key()) // It only adds to what a card says.
	return config
}
