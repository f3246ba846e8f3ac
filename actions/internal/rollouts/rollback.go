package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// RollbackHandler carries out [actions.Rollback].
type RollbackHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan chooses the revision, pins both templates by their digests, and tries the write as a dry run.
func (h RollbackHandler) Plan(ctx context.Context, r actions.Rollback, target actions.Target) (actions.Plan, error) {
	if target.Kind.Can(actions.Promotable) {
		return h.planRollout(ctx, r, target)
	}
	w, err := h.Client.GetWorkload(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	revisions, err := h.Client.RevisionsOf(ctx, w)
	if err != nil {
		return actions.Plan{}, err
	}
	if r.From != "" && r.To == "" {
		r.Revision, err = h.aimRemedy(ctx, r, w, revisions)
		if err != nil {
			return actions.Plan{}, err
		}
	}
	goal, err := chooseRevision(r, w, revisions)
	if err != nil {
		return actions.Plan{}, err
	}
	present := podspec.Digest(w.Template)
	pinned := r.To != ""
	if !pinned {
		r.Revision, r.From, r.To = goal.Number, present, podspec.Digest(kube.RestoredTemplate(r, w, goal))
	}
	r.From = cmp.Or(r.From, present)
	plan := actions.Plan{
		Change: actions.Change{Target: w.Target, Action: r}, Verb: "Roll back", Right: actions.RightRollback, Needs: w.PatchPermission(),
	}
	if present == r.To {
		plan.NoOp, plan.Found = true, fmt.Sprintf("already at revision %d", r.Revision)
		return plan, nil
	}
	if err := checkTemplateUnchanged(r, w); err != nil {
		return actions.Plan{}, err
	}
	if r, err = h.Client.RehearseRollback(ctx, r, w, goal, !pinned); err != nil {
		return actions.Plan{}, err
	}
	template := kube.RestoredTemplate(r, w, goal)
	plan.Change.Action = r
	noteWhatStays(&plan, template, goal)
	warnOfReturn(&plan, goal, w.Template, revisions)
	from := "latest"
	if i := slices.IndexFunc(revisions, func(stored kube.Revision) bool { return stored.Digest == present }); i >= 0 {
		from = strconv.FormatInt(revisions[i].Number, 10)
	}
	plan.Confirm = true
	plan.Edits = []actions.Edit{{Field: "Revision", From: from, To: strconv.FormatInt(goal.Number, 10)}}
	plan.Edits = append(plan.Edits, podspec.Edits(w.Template, template)...)
	plan.Outcome = actions.OutcomeOf(sizes.Changed(w.Template, template)...)
	restored := *w
	restored.Template = template
	previewInto(ctx, h.Client, &plan, &restored)
	if err := warnOfPods(ctx, h.Client, &plan, w, goal, revisions); err != nil {
		return actions.Plan{}, err
	}
	return plan, nil
}

// aimRemedy returns the number of the revision to return to, or refuses if there is nothing left to cure.
func (h RollbackHandler) aimRemedy(ctx context.Context, r actions.Rollback, w *kube.Workload, revisions []kube.Revision) (int64, error) {
	if podspec.Digest(w.Template) != r.From {
		return 0, &actions.Refusal{
			Reason: actions.Conflict,
			Cause: fmt.Sprintf("%s no longer has the template that this button was to roll back: someone has rolled back or deployed since.",
				w.Target),
			Next: "Nothing was written. Look at how it is now.",
		}
	}
	s, err := follow.Survey(ctx, h.Client, w)
	if err != nil {
		return 0, err
	}
	well := podhealth.Count(s.Pods, func(pod *corev1.Pod) bool { return podhealth.Well(pod, s.Now) })
	if w.Replicas > 0 && well >= w.Replicas && rollout.Assess(w.Object).Phase == rollout.Complete {
		return 0, &actions.Refusal{
			Reason: actions.Conflict,
			Cause:  fmt.Sprintf("%s is no longer in trouble: its rollout is complete, and its pods are ready.", w.Target),
			Next:   "Nothing was written. To roll back all the same, choose a revision from its history.",
		}
	}
	if r.Revision != 0 {
		return r.Revision, nil
	}
	goal, _, ok := follow.LastServed(s, revisions)
	if !ok {
		return 0, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("%s has no earlier revision that is likely to do better.", w.Target),
			Next:   "To roll back all the same, choose a revision from its history.",
		}
	}
	return goal.Number, nil
}

func chooseRevision(r actions.Rollback, w *kube.Workload, revisions []kube.Revision) (kube.Revision, error) {
	var numbers []string
	for _, stored := range revisions {
		numbers = append(numbers, strconv.FormatInt(stored.Number, 10))
		if meansRevision(r, stored, w) {
			return stored, nil
		}
	}
	next := "Look at its history."
	if len(numbers) > 0 {
		next = "Its revisions are " + phrase.ListSome(numbers) + "."
	}
	if r.Revision == 0 {
		return kube.Revision{}, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("%s has no earlier revision that differs by more than a restart.", w.Target),
			Next:   next,
		}
	}
	return kube.Revision{}, &actions.Refusal{
		Reason: actions.Invalid, Cause: fmt.Sprintf("%s has no revision %d.", w.Target, r.Revision), Next: next,
	}
}

func meansRevision(r actions.Rollback, stored kube.Revision, w *kube.Workload) bool {
	switch {
	case r.To != "" && r.ImageOnly:
		return stored.Number == r.Revision && podspec.Digest(kube.RestoredTemplate(r, w, stored)) == r.To
	case r.To != "":
		return stored.Digest == r.To
	case r.Revision != 0:
		return stored.Number == r.Revision
	}
	return stored.Digest != podspec.Digest(w.Template) && !podspec.SameButForRestart(stored.Template, w.Template)
}

// warnOfReturn says so if the present template took the goal's place by a return to an older one: to all of it, or to its images.
// It goes by the revisions, so it also knows a rollback by kubectl or Helm, and a revert in Git.
func warnOfReturn(plan *actions.Plan, goal kube.Revision, present *corev1.PodTemplateSpec, revisions []kube.Revision) {
	isPresent := func(stored kube.Revision) bool { return podspec.SameButForRestart(stored.Template, present) }
	replaced := slices.IndexFunc(revisions, func(stored kube.Revision) bool { return !isPresent(stored) })
	if replaced < 0 || !podspec.SameButForRestart(revisions[replaced].Template, goal.Template) {
		return
	}
	images := podspec.Images(present)
	hasPresentImages := func(stored kube.Revision) bool { return maps.Equal(podspec.Images(stored.Template), images) }
	if slices.ContainsFunc(revisions, func(older kube.Revision) bool {
		return older.Predates(goal) && (isPresent(older) || hasPresentImages(older) && !hasPresentImages(goal))
	}) {
		plan.Warnings = append(plan.Warnings,
			fmt.Sprintf("Revision %d is the release that was last rolled back from. This brings it back.", goal.Number))
	}
}

func checkTemplateUnchanged(r actions.Rollback, w *kube.Workload) error {
	if w.Paused {
		return refusePaused(w, "roll back")
	}
	if podspec.Digest(w.Template) != r.From {
		return &actions.Refusal{
			Reason: actions.Conflict,
			Cause:  fmt.Sprintf("Someone changed the template of %s in the meantime.", w.Target),
			Next:   "Nothing was written. Look at its history, then choose again.",
		}
	}
	return nil
}

// warnOfPods says what the pods of an unfinished rollout show: that another revision is the one that serves, or that one is in the way.
func warnOfPods(
	ctx context.Context, c *kube.Client, plan *actions.Plan, w *kube.Workload, goal kube.Revision, revisions []kube.Revision,
) error {
	if !follow.WaitsForEveryPod(w) && rollout.Assess(w.Object).Phase == rollout.Complete {
		return nil
	}
	s, err := follow.Survey(ctx, c, w)
	if err != nil {
		return err
	}
	if served, why, ok := follow.LastServed(s, revisions); ok && served.Predates(goal) &&
		!podspec.SameButForRestart(served.Template, goal.Template) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Revision %d may never have worked. %s", goal.Number, why))
	}
	for _, pod := range s.Pods {
		if follow.WaitsForEveryPod(w) && podhealth.Live(pod) && !podhealth.HasCondition(pod, corev1.PodReady) && !goal.Made(pod) {
			plan.Warnings = append(plan.Warnings, follow.BlockedByPod(pod))
			break
		}
	}
	return nil
}

// Apply replaces the template, if it is still the one that was seen.
func (h RollbackHandler) Apply(
	ctx context.Context, r actions.Rollback, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	return h.Client.RewriteWorkload(ctx, plan.Change.Target, func(w *kube.Workload) (any, error) {
		if err := checkTemplateUnchanged(r, w); err != nil {
			return nil, err
		}
		revisions, err := h.Client.RevisionsOf(ctx, w)
		if err != nil {
			return nil, err
		}
		goal, err := chooseRevision(r, w, revisions)
		if err != nil {
			return nil, err
		}
		return kube.RollbackPatch(r, w, goal), nil
	})
}

// Landed reports whether the workload has the restored template.
func (h RollbackHandler) Landed(ctx context.Context, r actions.Rollback, plan actions.Plan) (actions.Receipt, bool, error) {
	return h.Client.ReadBack(ctx, plan.Change.Target, func(w *kube.Workload) bool { return isRolledBack(r, w) })
}

func isRolledBack(r actions.Rollback, w *kube.Workload) bool {
	return podspec.Digest(w.Template) == r.To
}

// Follow reports on the rollout of the restored template, and on an owner that undoes it.
func (h RollbackHandler) Follow(ctx context.Context, r actions.Rollback, watch actions.Watch, report func(actions.Progress)) error {
	if watch.Plan.Change.Target.Kind.Can(actions.Promotable) {
		return h.followImages(ctx, r, watch, report)
	}
	// The receipt has the template as admission left it, which a webhook may have added to.
	inForce := func(w *kube.Workload) bool { return podspec.Digest(w.Template) == watch.Receipt.Template }
	return followRollout(ctx, h.Watcher, watch, report, rollbackFate(ctx, h.Client, r, watch), inForce)
}

// noteWhatStays says, on the plan of an image-only rollback, which parts of the revision do not come back.
func noteWhatStays(plan *actions.Plan, restored *corev1.PodTemplateSpec, goal kube.Revision) {
	if podspec.SameButForRestart(restored, goal.Template) {
		return
	}
	plan.Proceed = "Roll back the image only"
	plan.Caveats = append(plan.Caveats, fmt.Sprintf(
		"Only the image goes back. Revision %d also differs in what stays as it is now: %s.", goal.Number,
		podspec.DescribeDifferences(restored, goal.Template)))
}
