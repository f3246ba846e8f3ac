package actions

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

func init() { register[MakePermanent]() }

// MakePermanent writes a container's CPU and memory to a workload's template, which rolls its pods.
// The target may also be a pod, whose workload is meant.
type MakePermanent struct {
	Container string `json:"container"`
	// Resources holds the values to set. Those that it lacks stay as they are.
	Resources corev1.ResourceRequirements `json:"resources"`
	// Seen is what the template had.
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`
}

// permanentChange reports false if there is no such template to write, or it has these sizes.
func permanentChange(w *workload, container string, values corev1.ResourceList) (Change, bool) {
	if w == nil || w.rollout() != nil {
		return Change{}, false
	}
	now, ok := templateSizes(w, container)
	if !ok || sizes.Match(values, now, sizes.FieldsIn(values)) {
		return Change{}, false
	}
	action := MakePermanent{Container: container, Resources: sizes.Unflatten(values), Seen: new(sizes.Unflatten(now))}
	return Change{Target: w.target, Action: action}, true
}

func templateSizes(w *workload, container string) (corev1.ResourceList, bool) {
	spec := podspec.Container(&corev1.Pod{Spec: w.template.Spec}, container)
	return sizes.Flatten(spec.Resources), spec.Name != ""
}

func (MakePermanent) name() string    { return "make-permanent" }
func (MakePermanent) rights() []Right { return []Right{rightMakePermanent} }

func (m MakePermanent) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	var w *workload
	// The dry run is for the admission policy, so that nobody confirms what it would refuse.
	err := retryOnConflict(ctx, func() (err error) {
		if w, err = workloadToRoll(ctx, c, target); err != nil {
			return err
		}
		patch, err := m.patch(w)
		if err == nil && patch != nil {
			_, err = patchWorkload(ctx, c, w, patch, metav1.DryRunAll)
		}
		return err
	})
	if err != nil {
		return Plan{}, err
	}
	now, _ := templateSizes(w, m.Container)
	m.Seen = new(sizes.Unflatten(now))
	plan := Plan{
		Change: Change{Target: w.target, Action: m}, Verb: "Make permanent", Right: rightMakePermanent, Needs: w.patchPermission(), Confirm: true,
	}
	wanted, changes := sizes.Flatten(m.Resources), corev1.ResourceList{}
	for _, field := range sizes.FieldsIn(wanted) {
		if !field.Matches(wanted, now) {
			field.Set(changes, field.In(wanted))
			plan.Edits = append(plan.Edits, Edit{Field: field.Title(), From: field.Show(now), To: field.Show(wanted)})
		}
	}
	if len(changes) == 0 {
		plan.Settled = "already in the template"
		return plan, nil
	}
	plan.Outcome = outcomeOf(changes)
	plan.Effects = []string{
		fmt.Sprintf("Writes this size for container “%s” to the template. Pods that already have it are replaced too.", m.Container),
	}
	c.previewInto(&plan, w)
	return plan, nil
}

// patch returns nil if the template has the values, and refuses if what was seen no longer holds.
func (m MakePermanent) patch(w *workload) (any, error) {
	if w.rollout() != nil {
		return nil, templateClosed(w.target)
	}
	now, ok := templateSizes(w, m.Container)
	if !ok {
		return nil, &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("The template of %s has no container %s.", w.target, phrase.Quote(m.Container)),
			Next:   "If a webhook adds that container, set its size there.",
		}
	}
	wanted := sizes.Flatten(m.Resources)
	if m.heldBy(w) {
		return nil, nil
	}
	if m.Seen != nil && !sizes.Match(sizes.Flatten(*m.Seen), now, sizes.Fields()) {
		return nil, &Refusal{
			Reason: Conflict,
			Cause: fmt.Sprintf("The template of %s has changed: %s.", w.target,
				sizes.DescribeMismatch(sizes.Flatten(*m.Seen), now, sizes.Fields())),
			Next: "Look at it again, then ask again.",
		}
	}
	if w.paused {
		return nil, refusePaused(w, "make it permanent")
	}
	var spec struct {
		Template struct {
			Spec sizes.Patch `json:"spec"`
		} `json:"template"`
	}
	spec.Template.Spec = sizes.NewPatch(&w.template.Spec, m.Container, wanted)
	return spec, nil
}

func (m MakePermanent) heldBy(w *workload) bool {
	now, ok := templateSizes(w, m.Container)
	wanted := sizes.Flatten(m.Resources)
	return ok && sizes.Match(wanted, now, sizes.FieldsIn(wanted))
}

func (m MakePermanent) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return rewriteWorkload(ctx, c, plan.Change.Target, m.patch)
}

func (m MakePermanent) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return readBack(ctx, c, plan.Change.Target, m.heldBy)
}

func (m MakePermanent) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followRollout(ctx, c, watch, report, m.heldBy)
}
