package hold

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// answerTimeout is how long a change waits for Argo CD to show that it has seen the hold.
const answerTimeout = 15 * time.Second

// siteOf returns the client of the cluster that runs the hold's Argo CD.
func (h Handler) siteOf(ctx context.Context, hold actions.Hold) (*kube.Client, error) {
	if hold.Owner.Cluster == "" || hold.Owner.Cluster == h.Client.Name {
		return h.Client, nil
	}
	if site, known := h.Client.Peer(hold.Owner.Cluster); known {
		return site, nil
	}
	// A cluster's name is a setting, and may have changed since the hold began.
	if app, err := h.Client.FindApplication(ctx, hold.Owner.Key()); err == nil && app.GetUID() == hold.Owner.UID {
		return app.Site, nil
	}
	return nil, &actions.Refusal{
		Reason: actions.Forbidden, Cause: "The cluster in which that Argo CD runs is no longer among Deckhand’s.",
		Next: "Join it again, or end the hold there by hand.",
	}
}

// readArgoCD fills in the bearer of a hold on an Application. Every plan and every write passes here, and goes by the live Application:
// a record is stored in its own cluster, so what it says must not be enough to reach another cluster's Application.
func (h Handler) readArgoCD(ctx context.Context, hold actions.Hold, b *bearer) (err error) {
	if b.site, err = h.siteOf(ctx, hold); err != nil {
		return err
	}
	if b.site != h.Client && b.site.Options.NoHolds && !hold.Release {
		return &actions.Refusal{
			Reason: actions.Forbidden, Cause: "Holds are switched off in the cluster where Argo CD runs.", Next: "Ask whoever runs Deckhand.",
		}
	}
	app, err := b.site.GetArgoCD(ctx, hold.Tool().Resource(), hold.Owner.Key())
	removesWindow := hold.Release && hold.Switch == owners.DenyWindow
	switch {
	case apierrors.IsNotFound(err) && removesWindow:
		// The window holds nothing now, but would stop the next Application of that name.
	case err != nil:
		return kube.Explain(err, hold.Owner)
	case hold.StopsOnlySelfHeal() && b.site == h.Client:
		// Such a hold was set whatever the Application's destination was called.
	case !h.Client.IsDestinationOf(kube.Application{Unstructured: app, Site: b.site}):
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: "That Application does not deploy to this cluster, so Deckhand leaves its syncs as they are.",
			Next: "If its destination has changed during a hold, end the hold in Argo CD.",
		}
	case removesWindow:
	case app.GetUID() != hold.Owner.UID:
		return kube.RefuseNamesake(hold.Owner)
	}
	if b.app, b.Unstructured = app, app; hold.Switch != owners.DenyWindow {
		return nil
	}
	if !hold.Release {
		project := owners.ProjectOf(app, b.site.ArgoCDNamespace())
		if hold.Project.UID != "" && project != hold.Project.Key() {
			cause := fmt.Sprintf("Application “%s” has moved to another project.", hold.Owner.Name)
			return &actions.Refusal{Reason: actions.Conflict, Cause: cause, Next: "Ask again."}
		}
		b.at.Namespace, b.at.Name = project.Namespace, project.Name
	}
	b.Unstructured, err = b.site.GetArgoCD(ctx, owners.Projects, b.at.Key())
	return err
}

// notifyArgoCD has Argo CD look at the Application again, which it would otherwise do minutes after a change to the project. For a hold
// it waits for that look, and for a sync that was past the window to stop. It returns the latest Application, and a warning.
func notifyArgoCD(ctx context.Context, hold actions.Hold, b bearer) (*unstructured.Unstructured, string) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	resource, ref, app := hold.Tool().Resource(), hold.Owner.Key(), b.app
	var err error
	if app.GetAnnotations()[owners.RefreshAnnotation] == "" {
		request := map[string]any{"metadata": map[string]any{"annotations": map[string]string{owners.RefreshAnnotation: "normal"}}}
		_, err = b.site.PatchCustomWith(ctx, resource, ref, request, metav1.PatchOptions{FieldManager: owners.HoldManager})
	}
	if hold.Release {
		return app, ""
	}
	for pause := backoff.New(50*time.Millisecond, time.Second); err == nil; err = pause.Wait(ctx) {
		if latest, err := b.site.GetArgoCD(ctx, resource, ref); err == nil {
			if app = latest; owners.IsAtRest(app) {
				return app, ""
			}
		}
	}
	return app, "Argo CD did not confirm the hold. It heeds it before each sync, but one that was already under way may still undo a change."
}
