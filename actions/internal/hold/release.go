package hold

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// followRelease reports on a release. One that a person asked of Argo CD is followed through the sync, to the verdict of the pods. A
// timer's is over at once, since its change has already gone back.
func (h Handler) followRelease(ctx context.Context, hold actions.Hold, watch actions.Watch, tell func(actions.Progress)) error {
	target := watch.Plan.Change.Target
	released := actions.Progress{State: actions.Done, Summary: "released to " + hold.Tool().Product()}
	if hold.Tool() == owners.Kustomization {
		// One by a timer was never shown as a plan, so this too says if the object has left Git.
		if owner, _, err := h.findOwner(ctx, hold, target); err == nil && owner.Orphaned {
			released.Summary, released.Notes = "released", []string{ownership.OrphanNote(owner, target)}
		}
	}
	if hold.Tool() != owners.Application || watch.Linger.IsZero() {
		tell(released)
		return nil
	}
	bearer, err := h.getBearer(ctx, hold, target)
	if err != nil || bearer.app == nil {
		tell(released)
		return nil //nolint:nilerr // The release has landed, and there is no sync to follow.
	}
	synced, err := h.awaitSync(ctx, hold, bearer, watch, tell)
	switch {
	case !synced:
		return err
	case !target.Kind.Can(actions.Restartable):
		released.Summary += ", which has synced"
		tell(released)
		return nil
	}
	return h.FollowRollout(ctx, target, watch, func(progress actions.Progress) {
		progress.Summary = "Argo CD has synced: " + progress.Summary
		tell(progress)
	})
}

// awaitSync reports whether Argo CD has made the target what Git says. If it returns false and no error, it has told why not.
func (h Handler) awaitSync(
	ctx context.Context, hold actions.Hold, b bearer, watch actions.Watch, tell func(actions.Progress),
) (bool, error) {
	waiting, cancel := context.WithDeadline(ctx, watch.Deadline)
	changes := make(chan struct{}, 1)
	app := watchObject(waiting, b.site, hold.Tool().Resource(), hold.Owner, changes)
	defer app.wait()
	defer cancel()
	project := b.Unstructured
	if hold.Switch != owners.DenyWindow {
		project = nil
	}
	for progress := (actions.Progress{State: actions.Working, Summary: "released, and waiting for Argo CD to sync"}); ; {
		tell(progress)
		select {
		case <-waiting.Done():
			if ctx.Err() == nil && progress.State == actions.Working {
				tell(actions.Progress{State: actions.Unwatched, Summary: "released, but Argo CD has not synced yet"})
			}
			return false, ctx.Err()
		case <-changes:
		}
		if latest, known := app.get(); known {
			var synced bool
			if progress, synced = syncProgress(latest, project, watch); synced {
				return true, nil
			}
			if progress.State == actions.Done || progress.State == actions.Failed {
				tell(progress)
				return false, nil
			}
		}
	}
}

// syncProgress says how far Argo CD is with a released Application, which is nil if it is gone. Project may be nil.
func syncProgress(app, project *unstructured.Unstructured, watch actions.Watch) (progress actions.Progress, synced bool) {
	target := watch.Plan.Change.Target
	released := func(but string) actions.Progress {
		return actions.Progress{State: actions.Done, Summary: "released to Argo CD", Notes: []string{but}}
	}
	if app == nil {
		return released("Its Application is gone, so nothing will sync."), false
	}
	object := subjectOf(target)
	said := phrase.Shorten(owners.LastSyncMessage(app), phrase.MaxQuote)
	switch {
	case app.GetAnnotations()[owners.RefreshAnnotation] != "":
	case owners.IsRetrying(app):
		return actions.Progress{State: actions.Stalled, Summary: "released, but Argo CD’s sync fails", Cause: said}, false
	case owners.IsSyncing(app):
	case owners.Matches(app, object):
		return progress, true
	case !owners.Lists(app, object):
		return released(fmt.Sprintf("Git no longer has “%s”.", target.Name)), false
	case !owners.SyncsByItself(app, project):
		return released("It does not sync by itself now, so Git returns at its next sync."), false
	case owners.HasFailedForGood(app):
		return actions.Progress{State: actions.Failed, Summary: "released, but Argo CD has given up on its sync", Cause: said}, false
	case owners.LastSync(app) != watch.Receipt.LastSync:
		// Argo CD compares again a moment after a sync.
	case owners.LeavesDrift(app):
		return released("It has synced this revision before and does not self-heal, so Git returns with the next commit."), false
	}
	return actions.Progress{State: actions.Working, Summary: "released, and waiting for Argo CD to sync"}, false
}

// subjectOf has enough of the target to find it among an Application's resources.
func subjectOf(target actions.Target) *unstructured.Unstructured {
	object := new(unstructured.Unstructured)
	kind, _, _ := strings.Cut(string(target.Kind), ".")
	object.SetGroupVersionKind(target.Kind.Resource().GroupVersion().WithKind(kind))
	object.SetNamespace(target.Namespace)
	object.SetName(target.Name)
	return object
}
