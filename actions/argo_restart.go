package actions

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// A Rollout is restarted by a time in its spec, before which no pod may have been created. A stamp on its template would start an update.

func (r Restart) planRollout(w *workload) (Plan, error) {
	rollout := w.rollout()
	if r.Stamp == "" {
		// Pods' ages are in whole seconds, so only the next one is later than all of them.
		r = Restart{Seen: rollout.RestartStamp(), Stamp: time.Now().UTC().Add(time.Second).Format(time.RFC3339)}
	}
	plan := Plan{Change: Change{Target: w.target, Action: r}, Verb: "Restart", Right: rightRestart, Needs: w.patchPermission()}
	if r.heldBy(w) {
		plan.Settled = "already restarted"
		return plan, nil
	}
	atOnce := rollout.RestartsAtOnce()
	plan.Effects = []string{fmt.Sprintf("Argo Rollouts evicts %s at a time, with no surge. No revision is made and no step is run. "+
		"A PodDisruptionBudget can hold it up.", phrase.Count(int(atOnce), "pod"))}
	switch {
	case w.replicas == 0:
		plan.Effects = []string{"There are no pods to replace."}
	case atOnce >= w.replicas:
		plan.Warnings = []string{"Capacity reaches zero: for a while, no pod is available."}
	case w.ready <= w.replicas-atOnce:
		plan.Warnings = []string{fmt.Sprintf("Only %d of %d pods are ready, and Argo Rollouts evicts none until more are.", w.ready, w.replicas)}
	}
	return plan, r.holdsOnRollout(w)
}

func (r Restart) holdsOnRollout(w *workload) error {
	if w.rollout().RestartStamp() == r.Seen {
		return nil
	}
	return &Refusal{
		Reason: Conflict,
		Cause:  fmt.Sprintf("Someone restarted %s in the meantime.", w.target),
		Next:   "Nothing was written. Ask again if it still needs a restart.",
	}
}

func (r Restart) rolloutSpec(w *workload) (any, error) {
	return struct {
		RestartAt string `json:"restartAt"`
	}{r.Stamp}, r.holdsOnRollout(w)
}

func (r Restart) followEvictions(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	stamp, err := time.Parse(time.RFC3339, r.Stamp)
	if err != nil {
		return err
	}
	what := watched{target: watch.Plan.Change.Target, ownPods: true}
	return watchUntil(ctx, c, watch, what, report, func(now snapshot) (Progress, bool) {
		switch w := now.workload; {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return workloadDeleted(what.target), true
		case r.heldBy(w):
			return evictionProgress(now, watch.Receipt, stamp), false
		case w.rollout().RestartStamp() != r.Seen:
			return Progress{State: Replaced, Summary: "restarted again since", Overwritten: true}, true
		}
		progress := Progress{State: PutBack, Summary: "called off", Overwritten: true}
		if holders := owners.Holders(now.workload, "spec", "restartAt"); len(holders) > 0 {
			progress.Summary += " by " + owners.DescribeManager(holders[0].Manager)
		}
		return progress, true
	})
}

func evictionProgress(now snapshot, receipt Receipt, stamp time.Time) Progress {
	isNew := func(pod *corev1.Pod) bool { return !pod.CreationTimestamp.Time.Before(stamp) }
	wanted, serving := wantedPods(now), countWhere(now.pods, podhealth.Serving)
	fresh := min(countWhere(now.pods, func(pod *corev1.Pod) bool { return isNew(pod) && podhealth.Serving(pod) }), wanted)
	progress := Progress{State: Working, Summary: fmt.Sprintf("%d/%d restarted and ready", fresh, wanted), Ready: fresh, Total: wanted}
	if fresh == wanted {
		progress.State = Done
		return progress
	}
	// An old pod's trouble matters only where it leaves no room for an eviction.
	noRoom := serving <= wanted-now.workload.rollout().RestartsAtOnce()
	progress.stallOn(stallCause(now, receipt, func(pod *corev1.Pod) bool { return isNew(pod) || noRoom && podhealth.Live(pod) }))
	return progress
}
