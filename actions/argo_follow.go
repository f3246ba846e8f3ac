package actions

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// followUpdate follows a Rollout's update to the revision that the receipt names or, if it names none, to the first one seen.
// Judge is given only a status that speaks of that revision. The watch goes on through the pauses, since anyone may end those.
func followUpdate(ctx context.Context, c *Cluster, watch Watch, report func(Progress), judge func(snapshot) Progress) error {
	target, hash := watch.Plan.Change.Target, watch.Receipt.Template
	return watchUntil(ctx, c, watch, watched{target: target, ownPods: true, awaitsEndOf: Paused}, report, func(now snapshot) (Progress, bool) {
		w := now.workload
		switch {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return workloadDeleted(target), true
		case statusLags(now):
			if now.last.Summary != "" {
				return Progress{}, false
			}
			return Progress{State: Working, Summary: "waiting for Argo Rollouts"}, false
		case hash != "" && hash != w.rollout().Status.CurrentHash:
			return Progress{State: Replaced, Summary: "replaced by revision " + w.rollout().Revision(), Overwritten: true}, true
		}
		hash = w.rollout().Status.CurrentHash
		return judge(now), false
	})
}

// statusLags reports whether a Rollout's status is still of an earlier spec. After a resume, the controller can store the new generation
// beside the old revision, so that revision's template is compared too.
func statusLags(now snapshot) bool {
	w, r := now.workload, now.workload.rollout()
	isOutdated := func(set *appsv1.ReplicaSet) bool {
		return set.Labels[argo.HashLabel] == r.Status.CurrentHash && !maps.Equal(podspec.Images(&set.Spec.Template), podspec.Images(w.template))
	}
	return !r.Observed() || !w.paused && r.Spec.WorkloadRef == nil && r.Complete() && slices.ContainsFunc(now.replicaSets, isOutdated)
}

// updateProgress says at which step a Rollout's update is.
func updateProgress(now snapshot, receipt Receipt) Progress {
	w, r := now.workload, now.workload.rollout()
	progress := Progress{State: Working, Total: w.replicas}
	progress.Ready = min(countWhere(now.pods, ofHash(r.Status.CurrentHash, podhealth.Serving)), w.replicas)
	progress.Summary = fmt.Sprintf("%d/%d updated and ready", progress.Ready, progress.Total)
	switch {
	case r.Status.Abort:
		return Progress{State: Failed, Summary: "aborted", Notes: abortAccount(r), Offers: []Offer{retryOffer(w)}}
	case r.Complete() && progress.Ready == w.replicas:
		progress.State, progress.Summary = Done, fmt.Sprintf("%d/%d ready", w.replicas, w.replicas)
		return progress
	case r.Abortable() && !r.Status.PromoteFull && (r.Waiting() || int(r.Status.StepIndex) < len(r.Steps())):
		progress.Summary = fmt.Sprintf("at %s, %s", r.Position(), progress.Summary)
	}
	if w.paused || r.NeedsPromotion() {
		progress.State = Paused
	}
	progress.Offers = updateOffers(w)
	progress.stallOn(faultOf(r))
	progress.stallOn(stallCause(now, receipt, ofHash(r.Status.CurrentHash, podhealth.Live)))
	return progress
}

// updateOffers are the ways on from where an update stands.
func updateOffers(w *workload) []Offer {
	var offers []Offer
	switch r := w.rollout(); {
	case w.paused:
		return []Offer{Pause{}.offer(w.target)}
	case !r.Abortable():
		return nil
	case r.Waiting():
		offers = []Offer{promoteOffer(w)}
	}
	return append(offers, abortOffer(w))
}

func faultOf(r *argo.Rollout) string {
	if r.Fault() == "" {
		return ""
	}
	return phrase.WithDetail("Argo Rollouts cannot go on", r.Fault())
}

// abortAccount quotes the controller, which names the analysis that failed, if one did.
func abortAccount(r *argo.Rollout) []string {
	if !r.Status.Abort || r.AbortMessage() == "" {
		return nil
	}
	return []string{phrase.WithDetail("Argo Rollouts says", r.AbortMessage())}
}
