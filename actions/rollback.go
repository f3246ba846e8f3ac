package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

func init() { register[Rollback]() }

// Rollback returns a workload's template to an earlier revision, which rolls its pods.
type Rollback struct {
	// Revision is the one to return to. Zero means the latest that differs from the present
	// template by more than a restart.
	Revision int64 `json:"revision,omitempty"`
	// From and To are filled by planning, with digests of the two templates. A revision's number
	// changes whenever it is restored, so it alone pins nothing.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// ImageOnly restores only the tag or digest of each image, within its repository. Planning sets it where no more is allowed:
	// see [Options].
	ImageOnly bool `json:"imageOnly,omitempty"`
}

func (Rollback) name() string    { return "rollback" }
func (Rollback) rights() []Right { return []Right{rightRollback} }

func (r Rollback) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := c.getWorkload(ctx, target)
	if err != nil {
		return Plan{}, err
	}
	revisions, err := c.revisionsOf(ctx, w)
	if err != nil {
		return Plan{}, err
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
	if err := c.warnOfBlockedRollback(ctx, &plan, w, goal); err != nil {
		return Plan{}, err
	}
	return plan, nil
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

func (c *Cluster) warnOfBlockedRollback(ctx context.Context, plan *Plan, w *workload, goal storedRevision) error {
	if !waitsForEveryPod(w) {
		return nil
	}
	pods, err := c.podsOf(ctx, w)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if podhealth.Live(pod) && !podhealth.Holds(pod, corev1.PodReady) && pod.Labels[appsv1.StatefulSetRevisionLabel] != goal.name {
			plan.Warnings = append(plan.Warnings, blockedByPod(pod))
			break
		}
	}
	return nil
}

func (r Rollback) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return c.rewriteWorkload(ctx, plan.Change.Target, func(w *workload) (any, error) {
		if err := r.holds(w); err != nil {
			return nil, err
		}
		revisions, err := c.revisionsOf(ctx, w)
		if err != nil {
			return nil, err
		}
		goal, err := r.choose(w, revisions)
		if err != nil {
			return nil, err
		}
		return replaceTemplate(r.restored(w, goal)), nil
	})
}

func (r Rollback) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return c.readBack(ctx, plan.Change.Target, r.heldBy)
}

func (r Rollback) heldBy(w *workload) bool { return podspec.Digest(w.template) == r.To }

func (r Rollback) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	// The receipt has the template as admission left it, which a webhook may have added to.
	return c.followRollout(ctx, watch, report, func(w *workload) bool { return podspec.Digest(w.template) == watch.Receipt.Template })
}
