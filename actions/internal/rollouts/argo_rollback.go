package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// A Rollout is rolled back by its images alone. That starts an update like any other.

func (h RollbackHandler) planRollout(ctx context.Context, r actions.Rollback, target actions.Target) (actions.Plan, error) {
	w, err := getUpdate(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if w.Rollout().Spec.WorkloadRef != nil {
		return actions.Plan{}, refuseBorrowedTemplate(w)
	}
	plan := actions.Plan{
		Change: actions.Change{Target: w.Target, Action: r}, Verb: "Roll back", Right: actions.RightRollback, Needs: w.PatchPermission(),
	}
	if isRolledBack(r, w) {
		plan.NoOp, plan.Found = true, fmt.Sprintf("already at the images of revision %d", r.Revision)
		return plan, nil
	}
	present := podspec.Digest(w.Template)
	r.ImageOnly, r.From = true, cmp.Or(r.From, present)
	if err := checkTemplateUnchanged(r, w); err != nil {
		return actions.Plan{}, err
	}
	revisions, err := h.Client.RevisionsOf(ctx, w)
	if err != nil {
		return actions.Plan{}, err
	}
	goal, err := chooseRevision(r, w, revisions)
	if err != nil {
		return actions.Plan{}, err
	}
	if goal.Digest == present {
		plan.NoOp, plan.Found = true, fmt.Sprintf("already at revision %d", goal.Number)
		return plan, nil
	}
	template := kube.RestoredTemplate(r, w, goal)
	if r.Revision, r.To = goal.Number, podspec.Digest(template); r.To == present {
		return actions.Plan{}, refuseSameImages(w, goal)
	}
	if _, err := h.Client.RehearseRollback(ctx, r, w, goal, false); err != nil {
		return actions.Plan{}, err
	}
	plan.Change.Action, plan.Confirm, plan.Alternatives = r, true, w.AbortOffers()
	plan.Edits = []actions.Edit{{Field: "Revision", From: w.Rollout().Revision(), To: strconv.FormatInt(goal.Number, 10)}}
	plan.Edits = append(plan.Edits, podspec.Edits(w.Template, template)...)
	plan.Effects = w.Rollout().DescribeSteps()
	if len(w.Rollout().Steps()) > 0 {
		plan.Effects = append(plan.Effects,
			"This takes those steps too, unless it returns to the stable revision or is within a rollbackWindow. A full promotion skips them.")
	}
	noteWhatStays(&plan, argo.Comparable(template), goal)
	warnOfReturn(&plan, goal, argo.Comparable(w.Template), revisions)
	return plan, nil
}

func refuseBorrowedTemplate(w *kube.Workload) *actions.Refusal {
	ref := w.Rollout().Spec.WorkloadRef
	refusal := &actions.Refusal{
		Reason: actions.Invalid, Offers: w.AbortOffers(),
		Cause: fmt.Sprintf("%s takes its template from %s “%s”.", w.Target, ref.Kind, ref.Name),
		Next:  "Roll that back, and the Rollout follows.",
	}
	if actions.KindOf(ref.APIVersion, ref.Kind) == actions.KindDeployment {
		lender := actions.Target{Cluster: w.Target.Cluster, Namespace: w.Target.Namespace, Kind: actions.KindDeployment, Name: ref.Name}
		refusal.Offers = append(refusal.Offers, actions.Rollback{}.Offer(lender))
	}
	return refusal
}

func refuseSameImages(w *kube.Workload, goal kube.Revision) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Invalid, Offers: w.AbortOffers(),
		Cause: fmt.Sprintf("Revision %d differs in %s.", goal.Number, podspec.DescribeDifferences(argo.Comparable(w.Template), goal.Template)),
		Next:  "Of a Rollout, Deckhand rolls back only an image’s tag or digest. Change the rest where it is declared.",
	}
}

// followImages reports on the update to the restored images, and on an owner that undoes it.
func (h RollbackHandler) followImages(ctx context.Context, r actions.Rollback, watch actions.Watch, report func(actions.Progress)) error {
	watch.Receipt.Template = r.To // The controller had no hash for it yet.
	fate := rollbackFate(ctx, h.Client, r, watch)
	scope := follow.Scope{Target: watch.Plan.Change.Target, OwnPods: true, Lingers: true, AwaitsEndOf: actions.Paused}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		if progress, stop := fate.judge(now, watch); progress.State != "" {
			return progress, stop
		}
		switch w := now.Workload; {
		case w == nil || w.GetDeletionTimestamp() != nil:
			return follow.TargetDeleted(scope.Target), true
		case statusLags(now, watch):
			return awaitController(now), false
		case !isRolledBack(r, w):
			return actions.Progress{State: actions.Replaced, Summary: "replaced by revision " + w.Rollout().Revision(), Overwritten: true}, true
		}
		return updateProgress(now, watch.Receipt), false
	})
}
