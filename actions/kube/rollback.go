package kube

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// RestoredTemplate returns the template that the rollback makes of the workload's, given the revision to return to.
func RestoredTemplate(r actions.Rollback, w *Workload, goal Revision) *corev1.PodTemplateSpec {
	if r.ImageOnly {
		return podspec.WithTagsOf(w.Template, goal.Template)
	}
	return goal.Template
}

// RollbackPatch is the write that restores the revision. It restores its change-cause too: the controller would otherwise label it with
// that of the release which it replaces.
func RollbackPatch(r actions.Rollback, w *Workload, goal Revision) AnnotatedSpec {
	if rollout := w.Rollout(); rollout != nil {
		return AnnotatedSpec{spec: rollout.SetImages(podspec.Images(RestoredTemplate(r, w, goal)))}
	}
	patch := AnnotatedSpec{spec: replaceTemplate(RestoredTemplate(r, w, goal))}
	switch {
	case goal.ChangeCause == w.GetAnnotations()[changeCauseAnnotation]:
	case goal.ChangeCause == "":
		patch.annotations = map[string]*string{changeCauseAnnotation: nil}
	default:
		patch.annotations = map[string]*string{changeCauseAnnotation: &goal.ChangeCause}
	}
	return patch
}

// RehearseRollback tries the rollback as a dry run, so that nobody confirms what admission would refuse. Where the policy opens only
// images, a rollback that is not pinned yet narrows itself to those. It returns the one that passed.
func (c *Client) RehearseRollback(
	ctx context.Context, r actions.Rollback, w *Workload, goal Revision, mayNarrow bool,
) (actions.Rollback, error) {
	err := c.dryRunRollback(ctx, r, w, goal)
	if !IsTemplateLocked(err) {
		return r, err
	}
	if w.Rollout() != nil {
		return r, &actions.Refusal{
			Reason: actions.Denied, Err: err, Offers: w.AbortOffers(),
			Cause: "Deckhand’s own policy does not let it change the images of a Rollout.",
			Next:  "That takes the chart value allowImageRollback.",
		}
	}
	if itself, _ := c.RunsSelf(ctx, w); itself { // If that cannot be told, the policy's own words are given.
		return r, refuseOwnRollback(w, err)
	}
	if !c.Options.ImageRollbackOnly {
		return r, err
	}
	narrow := r
	narrow.ImageOnly = true
	narrow.To = podspec.Digest(RestoredTemplate(narrow, w, goal))
	if err := c.dryRunRollback(ctx, narrow, w, goal); err != nil {
		return r, BlameWebhook(err)
	}
	if narrow.To == r.From || !mayNarrow {
		return r, &actions.Refusal{
			Reason: actions.Denied, Code: actions.CodeImagesOnly, Err: err,
			Cause: fmt.Sprintf("Revision %d differs in %s.", goal.Number, podspec.DescribeDifferences(w.Template, goal.Template)),
			Next:  "Deckhand’s own policy lets it change only an image’s tag or digest, and sizes.",
		}
	}
	return narrow, nil
}

func refuseOwnRollback(w *Workload, err error) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Denied, Code: actions.CodeOwnRelease, Err: err,
		Cause: w.Target.String() + " is Deckhand itself, and its policy never lets it change its own release.",
		Next:  "To roll it back, use kubectl or Helm.",
	}
}

// RollbackRefusal returns the refusal that Deckhand's own policy has for a rollback to the revision, or nil. It tries a dry run only where
// there is a reason to expect one: no image would change, or the workload may be Deckhand's own.
func (c *Client) RollbackRefusal(ctx context.Context, w *Workload, goal Revision) *actions.Refusal {
	present := podspec.Digest(w.Template)
	noImage := c.Options.ImageRollbackOnly && podspec.Digest(podspec.WithTagsOf(w.Template, goal.Template)) == present
	if !noImage && c.Options.OwnPod.Namespace != w.Target.Namespace {
		return nil
	}
	_, err := c.RehearseRollback(ctx, actions.Rollback{From: present}, w, goal, true)
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok &&
		(refusal.Code == actions.CodeImagesOnly || refusal.Code == actions.CodeOwnRelease) {
		return refusal
	}
	return nil
}

// dryRunRollback returns admission's refusal, if any. A missing RBAC rule is left for the write to meet, after the person's own rights are
// checked.
func (c *Client) dryRunRollback(ctx context.Context, r actions.Rollback, w *Workload, goal Revision) error {
	unconditional := *w
	unconditional.Object = w.DeepCopyObject().(Object)
	if rollout := w.Rollout(); rollout != nil {
		unconditional.Object = &argo.Rollout{Unstructured: rollout.DeepCopy()}
	}
	unconditional.SetResourceVersion("")
	_, err := c.PatchWorkload(ctx, &unconditional, RollbackPatch(r, w, goal), metav1.DryRunAll)
	err = Explain(err, w.Target)
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok && refusal.Reason == actions.Forbidden {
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
