package follow

import (
	"cmp"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

// patience is how long Argo Rollouts may leave a change untouched before that is reported.
const patience = 20 * time.Second

// unheededWatch notices a Rollout that its controller has stopped acting on.
//
// Argo Rollouts 1.9 ends a pass by writing its own copy of the object over its cache. A change that came during the pass is lost to it
// until the object changes again.
type unheededWatch struct {
	// version is the Rollout's, which it has had since that time.
	version string
	since   time.Time
}

// mark turns a report of work in progress into a stall, once the Rollout has waited for too long with no write to it. Lags is the
// judge's own finding that the status is out of date, and may be nil.
func (u *unheededWatch) mark(now Snapshot, progress actions.Progress, lags func(Snapshot) bool) actions.Progress {
	w := now.Workload
	if w == nil || w.Rollout() == nil {
		return progress
	}
	if u.version != w.GetResourceVersion() {
		u.version, u.since = w.GetResourceVersion(), now.Now
	}
	waits := w.Rollout().AwaitsController() || lags != nil && lags(now)
	if !waits || now.Now.Sub(u.since) < patience || cmp.Or(progress.State, now.Last.State) != actions.Working {
		return progress
	}
	if progress.State == "" {
		progress = now.Last
	}
	progress.StallOn("Argo Rollouts has not acted on this. " + w.Rollout().DescribeWakeUp())
	return progress
}
