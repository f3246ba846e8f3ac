package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

func init() { register[Rollback]() }

// Rollback returns a workload's template to an earlier revision, which rolls its pods.
type Rollback struct {
	// Revision is the one to return to. Zero means the latest that differs from the present
	// template by more than a restart.
	Revision int64 `json:"revision,omitempty"`
	// From and To are filled by planning, with digests of the two templates. A revision's number
	// changes whenever it is restored, so it alone pins nothing.
	//
	// From without To makes it the remedy for that template. It is then refused once the template or its trouble is gone, and
	// Revision zero means the one that last served.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// ImageOnly restores only the tag or digest of each image, within its repository. Planning sets it where no more is allowed:
	// see [Options].
	ImageOnly bool `json:"imageOnly,omitempty"`
}

func (Rollback) name() string    { return "rollback" }
func (Rollback) rights() []Right { return []Right{rightRollback} }

func (r Rollback) offer(target Target) Offer {
	return Offer{Label: "Roll back", Change: Change{Target: target, Action: r}}
}

func (r Rollback) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	revisions, err := revisionsOf(ctx, c, w)
	if err != nil {
		return Plan{}, err
	}
	if r.From != "" && r.To == "" {
		r.Revision, err = r.aimRemedy(ctx, c, w, revisions)
		if err != nil {
			return Plan{}, err
		}
	}
	goal, err := r.choose(w, revisions)
	if err != nil {
		return Plan{}, err
	}
	present := podspec.Digest(w.template)
	pinned := r.To != ""
	if !pinned {
		r.Revision, r.From, r.To = goal.number, present, podspec.Digest(r.restored(w, goal))
	}
	r.From = cmp.Or(r.From, present)
	plan := Plan{Change: Change{Target: w.target, Action: r}, Verb: "Roll back", Right: rightRollback, Needs: w.patchPermission()}
	if present == r.To {
		plan.Settled = fmt.Sprintf("already at revision %d", r.Revision)
		return plan, nil
	}
	if err := r.holds(w); err != nil {
		return Plan{}, err
	}
	if r, err = r.rehearse(ctx, c, w, goal, !pinned); err != nil {
		return Plan{}, err
	}
	template := r.restored(w, goal)
	plan.Change.Action = r
	noteWhatStays(&plan, template, goal)
	from := "latest"
	if i := slices.IndexFunc(revisions, func(stored storedRevision) bool { return stored.digest == present }); i >= 0 {
		from = strconv.FormatInt(revisions[i].number, 10)
	}
	plan.Confirm = true
	plan.Edits = []Edit{{Field: "Revision", From: from, To: strconv.FormatInt(goal.number, 10)}}
	plan.Edits = append(plan.Edits, editsOf(podspec.Edits(w.template, template))...)
	plan.Outcome = outcomeOf(sizes.Changed(w.template, template)...)
	restored := *w
	restored.template = template
	c.previewInto(&plan, &restored)
	if err := warnOfPods(ctx, c, &plan, w, goal, revisions); err != nil {
		return Plan{}, err
	}
	return plan, nil
}

// aimRemedy returns the number of the revision to return to, or refuses if there is nothing left to cure.
func (r Rollback) aimRemedy(ctx context.Context, c *Cluster, w *workload, revisions []storedRevision) (int64, error) {
	if podspec.Digest(w.template) != r.From {
		return 0, &Refusal{
			Reason: Conflict,
			Cause: fmt.Sprintf("%s no longer has the template that this button was to roll back: someone has rolled back or deployed since.",
				w.target),
			Next: "Nothing was written. Look at how it is now.",
		}
	}
	s, err := survey(ctx, c, w)
	if err != nil {
		return 0, err
	}
	well := countWhere(s.pods, func(pod *corev1.Pod) bool { return podhealth.Well(pod, s.now) })
	if w.replicas > 0 && well >= w.replicas && rollout.Assess(w.apiObject).Phase == rollout.Complete {
		return 0, &Refusal{
			Reason: Conflict,
			Cause:  fmt.Sprintf("%s is no longer in trouble: its rollout is complete, and its pods are ready.", w.target),
			Next:   "Nothing was written. To roll back all the same, choose a revision from its history.",
		}
	}
	if r.Revision != 0 {
		return r.Revision, nil
	}
	goal, _, ok := lastServed(s, revisions)
	if !ok {
		return 0, &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("%s has no earlier revision that is likely to do better.", w.target),
			Next:   "To roll back all the same, choose a revision from its history.",
		}
	}
	return goal.number, nil
}

func (r Rollback) choose(w *workload, revisions []storedRevision) (storedRevision, error) {
	var numbers []string
	for _, stored := range revisions {
		numbers = append(numbers, strconv.FormatInt(stored.number, 10))
		if r.means(stored, w) {
			return stored, nil
		}
	}
	next := "Look at its history."
	if len(numbers) > 0 {
		next = "Its revisions are " + phrase.ListSome(numbers) + "."
	}
	if r.Revision == 0 {
		return storedRevision{}, &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("%s has no earlier revision that differs by more than a restart.", w.target),
			Next:   next,
		}
	}
	return storedRevision{}, &Refusal{Reason: Invalid, Cause: fmt.Sprintf("%s has no revision %d.", w.target, r.Revision), Next: next}
}

func (r Rollback) means(stored storedRevision, w *workload) bool {
	switch {
	case r.To != "" && r.ImageOnly:
		return stored.number == r.Revision && podspec.Digest(r.restored(w, stored)) == r.To
	case r.To != "":
		return stored.digest == r.To
	case r.Revision != 0:
		return stored.number == r.Revision
	}
	return !podspec.SameButForRestart(stored.template, w.template)
}

func (r Rollback) holds(w *workload) error {
	if w.paused {
		return refusePaused(w, "roll back")
	}
	if podspec.Digest(w.template) != r.From {
		return &Refusal{
			Reason: Conflict,
			Cause:  fmt.Sprintf("Someone changed the template of %s in the meantime.", w.target),
			Next:   "Nothing was written. Look at its history, then choose again.",
		}
	}
	return nil
}

// warnOfPods says what the pods of an unfinished rollout show: that another revision is the one that serves, or that one is in the way.
func warnOfPods(ctx context.Context, c *Cluster, plan *Plan, w *workload, goal storedRevision, revisions []storedRevision) error {
	if !waitsForEveryPod(w) && rollout.Assess(w.apiObject).Phase == rollout.Complete {
		return nil
	}
	s, err := survey(ctx, c, w)
	if err != nil {
		return err
	}
	if served, why, ok := lastServed(s, revisions); ok && served.predates(goal) && !podspec.SameButForRestart(served.template, goal.template) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Revision %d may never have worked. %s", goal.number, why))
	}
	for _, pod := range s.pods {
		if waitsForEveryPod(w) && podhealth.Live(pod) && !podhealth.Holds(pod, corev1.PodReady) && !goal.made(pod) {
			plan.Warnings = append(plan.Warnings, blockedByPod(pod))
			break
		}
	}
	return nil
}

func (r Rollback) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return rewriteWorkload(ctx, c, plan.Change.Target, func(w *workload) (any, error) {
		if err := r.holds(w); err != nil {
			return nil, err
		}
		revisions, err := revisionsOf(ctx, c, w)
		if err != nil {
			return nil, err
		}
		goal, err := r.choose(w, revisions)
		if err != nil {
			return nil, err
		}
		return r.patch(w, goal), nil
	})
}

func (r Rollback) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return readBack(ctx, c, plan.Change.Target, r.heldBy)
}

func (r Rollback) heldBy(w *workload) bool { return podspec.Digest(w.template) == r.To }

func (r Rollback) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	// The receipt has the template as admission left it, which a webhook may have added to.
	return followRollout(ctx, c, watch, report, func(w *workload) bool { return podspec.Digest(w.template) == watch.Receipt.Template })
}
