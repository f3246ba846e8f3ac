package rollouts

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// MakePermanentHandler carries out [actions.MakePermanent].
type MakePermanentHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan pins the template's sizes, tries the write as a dry run, and previews the rollout.
func (h MakePermanentHandler) Plan(ctx context.Context, m actions.MakePermanent, target actions.Target) (actions.Plan, error) {
	var w *kube.Workload
	// The dry run is for the admission policy, so that nobody confirms what it would refuse.
	err := kube.RetryOnConflict(ctx, func() (err error) {
		if w, err = workloadToRoll(ctx, h.Client, target); err != nil {
			return err
		}
		patch, err := sizesPatch(m, w)
		if err == nil && patch != nil {
			_, err = h.Client.PatchWorkload(ctx, w, patch, metav1.DryRunAll)
		}
		return err
	})
	if err != nil {
		return actions.Plan{}, err
	}
	now, _ := w.TemplateSizes(m.Container)
	m.Seen = new(sizes.Unflatten(now))
	plan := actions.Plan{
		Change: actions.Change{Target: w.Target, Action: m}, Verb: "Make permanent", Right: actions.RightMakePermanent,
		Needs: w.PatchPermission(), Confirm: true,
	}
	wanted, changes := sizes.Flatten(m.Resources), corev1.ResourceList{}
	for _, field := range sizes.FieldsIn(wanted) {
		if !field.Matches(wanted, now) {
			field.Set(changes, field.In(wanted))
			plan.Edits = append(plan.Edits, actions.Edit{Field: field.Title(), From: field.Show(now), To: field.Show(wanted)})
		}
	}
	if len(changes) == 0 {
		plan.NoOp, plan.Found = true, "already in the template"
		return plan, nil
	}
	plan.Outcome = actions.OutcomeOf(changes)
	plan.Effects = []string{
		fmt.Sprintf("Writes this size for container “%s” to the template. Pods that already have it are replaced too.", m.Container),
	}
	resized := *w
	resized.Template = &corev1.PodTemplateSpec{
		ObjectMeta: w.Template.ObjectMeta, Spec: sizes.With(&corev1.Pod{Spec: w.Template.Spec}, m.Container, changes).Spec,
	}
	previewInto(ctx, h.Client, &plan, &resized)
	return plan, nil
}

// sizesPatch returns the spec that writes the sizes, or nil if the template has them. It refuses if what was seen has changed.
func sizesPatch(m actions.MakePermanent, w *kube.Workload) (any, error) {
	if w.Rollout() != nil {
		return nil, kube.RefuseTemplateChange(w.Target)
	}
	now, ok := w.TemplateSizes(m.Container)
	if !ok {
		return nil, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("The template of %s has no container %s.", w.Target, phrase.Quote(m.Container)),
			Next:   "If a webhook adds that container, set its size there.",
		}
	}
	wanted := sizes.Flatten(m.Resources)
	if hasSizes(m, w) {
		return nil, nil
	}
	if m.Seen != nil && !sizes.Match(sizes.Flatten(*m.Seen), now, sizes.Fields()) {
		return nil, &actions.Refusal{
			Reason: actions.Conflict,
			Cause: fmt.Sprintf("The template of %s has changed: %s.", w.Target,
				sizes.DescribeMismatch(sizes.Flatten(*m.Seen), now, sizes.Fields())),
			Next: "Look at it again, then ask again.",
		}
	}
	if w.Paused {
		return nil, refusePaused(w, "make it permanent")
	}
	var spec struct {
		Template struct {
			Spec sizes.Patch `json:"spec"`
		} `json:"template"`
	}
	spec.Template.Spec = sizes.NewPatch(&w.Template.Spec, m.Container, wanted)
	return spec, nil
}

func hasSizes(m actions.MakePermanent, w *kube.Workload) bool {
	now, ok := w.TemplateSizes(m.Container)
	wanted := sizes.Flatten(m.Resources)
	return ok && sizes.Match(wanted, now, sizes.FieldsIn(wanted))
}

// Apply writes the sizes to the template, if its own are still those that were seen.
func (h MakePermanentHandler) Apply(
	ctx context.Context, m actions.MakePermanent, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	return h.Client.RewriteWorkload(ctx, plan.Change.Target, func(w *kube.Workload) (any, error) { return sizesPatch(m, w) })
}

// Landed reports whether the template has the sizes.
func (h MakePermanentHandler) Landed(ctx context.Context, m actions.MakePermanent, plan actions.Plan) (actions.Receipt, bool, error) {
	return h.Client.ReadBack(ctx, plan.Change.Target, func(w *kube.Workload) bool { return hasSizes(m, w) })
}

// Follow reports on the rollout that the new sizes start.
func (h MakePermanentHandler) Follow(
	ctx context.Context, m actions.MakePermanent, watch actions.Watch, report func(actions.Progress),
) error {
	inForce := func(w *kube.Workload) bool { return hasSizes(m, w) }
	return followRollout(ctx, h.Watcher, watch, report, permanentFate(m, watch), inForce)
}
