package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// restored returns the template that the rollback makes of the workload's, given the revision to return to.
func (r Rollback) restored(w *workload, goal storedRevision) *corev1.PodTemplateSpec {
	if r.ImageOnly {
		return podspec.WithTagsOf(w.template, goal.template)
	}
	return goal.template
}

// patch also restores the revision's change-cause. The controller would otherwise label it with that of the release which it replaces.
func (r Rollback) patch(w *workload, goal storedRevision) annotatedSpec {
	patch := annotatedSpec{spec: replaceTemplate(r.restored(w, goal))}
	switch {
	case goal.changeCause == w.GetAnnotations()[changeCauseAnnotation]:
	case goal.changeCause == "":
		patch.annotations = map[string]*string{changeCauseAnnotation: nil}
	default:
		patch.annotations = map[string]*string{changeCauseAnnotation: &goal.changeCause}
	}
	return patch
}

// rehearse tries the rollback as a dry run, so that nobody confirms what admission would refuse. Where the policy opens only images, a
// rollback that is not pinned yet narrows itself to those. It returns the one that passed.
func (r Rollback) rehearse(ctx context.Context, c *Cluster, w *workload, goal storedRevision, mayNarrow bool) (Rollback, error) {
	err := r.dryRun(ctx, c, w, goal)
	if !isLocked(err) {
		return r, err
	}
	if itself, _ := runsIn(ctx, c, w); itself { // If that cannot be told, the policy's own words are given.
		return r, refuseOwnRollback(w, err)
	}
	if !c.options.ImageRollbackOnly {
		return r, err
	}
	narrow := r
	narrow.ImageOnly = true
	narrow.To = podspec.Digest(narrow.restored(w, goal))
	if err := narrow.dryRun(ctx, c, w, goal); err != nil {
		return r, blameWebhook(err)
	}
	if narrow.To == r.From || !mayNarrow {
		return r, &Refusal{
			Reason: Denied, Code: CodeImagesOnly, Err: err,
			Cause: fmt.Sprintf("Revision %d differs in %s.", goal.number, differences(w.template, goal.template)),
			Next:  "Deckhand’s own policy lets it change only an image’s tag or digest, and sizes.",
		}
	}
	return narrow, nil
}

func refuseOwnRollback(w *workload, err error) *Refusal {
	return &Refusal{
		Reason: Denied, Code: CodeOwnRelease, Err: err,
		Cause: w.target.String() + " is Deckhand itself, and its policy never lets it change its own release.",
		Next:  "To roll it back, use kubectl or Helm.",
	}
}

// rollbackBar returns the refusal that Deckhand's own policy has for a rollback to the revision, or nil. It tries a dry run only where there
// is a reason to expect one: no image would change, or the workload may be Deckhand's own.
func rollbackBar(ctx context.Context, c *Cluster, w *workload, goal storedRevision) *Refusal {
	present := podspec.Digest(w.template)
	noImage := c.options.ImageRollbackOnly && podspec.Digest(podspec.WithTagsOf(w.template, goal.template)) == present
	if !noImage && c.options.OwnPod.Namespace != w.target.Namespace {
		return nil
	}
	_, err := Rollback{From: present}.rehearse(ctx, c, w, goal, true)
	if refusal, ok := errors.AsType[*Refusal](err); ok && (refusal.Code == CodeImagesOnly || refusal.Code == CodeOwnRelease) {
		return refusal
	}
	return nil
}

// dryRun returns admission's refusal, if any. A missing RBAC rule is left for the write to meet, after the person's own rights are judged.
func (r Rollback) dryRun(ctx context.Context, c *Cluster, w *workload, goal storedRevision) error {
	unconditional := *w
	unconditional.apiObject = w.DeepCopyObject().(apiObject)
	unconditional.SetResourceVersion("")
	_, err := patchWorkload(ctx, c, &unconditional, r.patch(w, goal), metav1.DryRunAll)
	err = explain(err, w.target)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Reason == Forbidden {
		return nil
	}
	return err
}

// replaceTemplate is the spec of a strategic merge patch that leaves nothing of the present template.
func replaceTemplate(template *corev1.PodTemplateSpec) any {
	type replacement struct {
		Directive string `json:"$patch"`
		*corev1.PodTemplateSpec
	}
	return struct {
		Template replacement `json:"template"`
	}{replacement{"replace", template}}
}

// noteWhatStays says, on the plan of an image-only rollback, which parts of the revision do not come back.
func noteWhatStays(plan *Plan, restored *corev1.PodTemplateSpec, goal storedRevision) {
	if podspec.SameButForRestart(restored, goal.template) {
		return
	}
	plan.Proceed = "Roll back the image only"
	plan.Warnings = append(plan.Warnings, fmt.Sprintf(
		"Only the image goes back. Revision %d also differs in what stays as it is now: %s.", goal.number, differences(restored, goal.template)))
}

// warnOfLeftovers names what the rollback restores that an owner which patches from the client will not remove again.
func (r Rollback) warnOfLeftovers(ctx context.Context, c *Cluster, plan *Plan, owner string) {
	if r.ImageOnly {
		return
	}
	present, restored := templateByDigest(ctx, c, plan.Change.Target, r.From), templateByDigest(ctx, c, plan.Change.Target, r.To)
	if present == nil || restored == nil {
		return
	}
	if merged, err := podspec.Overlay(restored, present); err == nil && !podspec.SameButForRestart(merged, present) {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"%s removes only what it set itself, so its next deploy keeps what this brings back, and may fail on it: %s.",
			owner, differences(present, merged)))
	}
}

// differences names the fields in which two templates differ.
func differences(from, to *corev1.PodTemplateSpec) string {
	var fields []string
	for _, edit := range podspec.Edits(from, to) {
		fields = append(fields, edit.Field)
	}
	return phrase.Shorten(strings.Join(fields, ", "), 2*phrase.MaxQuote)
}
