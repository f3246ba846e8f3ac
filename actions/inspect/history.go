package inspect

import (
	"context"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// History lists the revisions that Kubernetes still has of a workload, newest first.
func History(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Revision, error) {
	w, err := c.ReadTemplated(ctx, target)
	if err != nil {
		return nil, err
	}
	revisions, err := c.RevisionsOf(ctx, w)
	if err != nil {
		return nil, kube.Explain(err, target)
	}
	present := podspec.Digest(w.Template)
	history := make([]actions.Revision, len(revisions))
	for i, stored := range revisions {
		history[i] = actions.Revision{Number: stored.Number, Created: stored.Created, Current: stored.Digest == present}
		history[i].Restorable = !history[i].Current && !w.Paused && w.Rollout() == nil && c.RollbackRefusal(ctx, w, stored) == nil
		if i+1 == len(revisions) {
			break
		}
		before := revisions[i+1].Template
		history[i].RestartOnly = podspec.SameButForRestart(before, stored.Template)
		if !history[i].RestartOnly {
			history[i].Edits = podspec.Edits(before, stored.Template)
		}
	}
	return history, nil
}
