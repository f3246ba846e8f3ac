package kube

import (
	"context"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// Rollout returns the Rollout that the workload is, or nil.
func (w *Workload) Rollout() *argo.Rollout {
	rollout, _ := w.Object.(*argo.Rollout)
	return rollout
}

// viewOfCustom returns nil for anything but a Rollout that can be read.
func (c *Client) viewOfCustom(object *unstructured.Unstructured) *Workload {
	if actions.KindOf(object.GetAPIVersion(), object.GetKind()) != actions.KindRollout {
		return nil
	}
	rollout, err := argo.Decode(object)
	if err != nil {
		return nil
	}
	return c.viewOfRollout(rollout)
}

// viewOfRollout has an empty template where a workloadRef names it.
func (c *Client) viewOfRollout(r *argo.Rollout) *Workload {
	return &Workload{
		Object: r, Selector: r.Selector(), Template: &r.Spec.Template, Paused: r.Spec.Paused, Replicas: r.Replicas(),
		Existing: r.Status.Replicas, Ready: r.Status.Ready, Updated: r.Status.Updated, Observed: r.ObservedGeneration(),
		Target: c.TargetOf(actions.KindRollout, r),
	}
}

// GetRollout reads a Rollout, with the template of the Deployment that it refers to, if that can be had.
func (c *Client) GetRollout(ctx context.Context, target actions.Target) (*Workload, error) {
	object, err := c.GetObject(ctx, target)
	if err != nil {
		return nil, err
	}
	rollout, err := argo.Decode(object)
	if err != nil {
		return nil, &actions.Refusal{
			Reason: actions.Invalid, Err: err, Cause: target.String() + " has a field of the wrong type.", Next: "Correct its manifest.",
		}
	}
	w := c.viewOfRollout(rollout)
	if ref := rollout.Spec.WorkloadRef; ref != nil && actions.KindOf(ref.APIVersion, ref.Kind) == actions.KindDeployment {
		if lender, err := c.GetWorkload(ctx, actions.Target{
			Namespace: target.Namespace, Kind: actions.KindDeployment, Name: ref.Name,
		}); err == nil {
			w.Template = lender.Template
			if rollout.Spec.Selector == nil {
				w.Selector = lender.Selector
			}
		}
	}
	return w, nil
}

// patchRollout sends a plain merge patch, which is all that a custom resource takes, and all that the fields that Deckhand sets need.
func (c *Client) patchRollout(ctx context.Context, w *Workload, patch any, dryRun []string) (*Workload, error) {
	options := metav1.PatchOptions{FieldManager: FieldManager, DryRun: dryRun}
	patched, err := c.PatchCustomWith(ctx, actions.KindRollout.Resource(), w.Target.Key(), patch, options)
	if err != nil {
		return nil, err
	}
	rollout, err := argo.Decode(patched)
	if err != nil {
		return nil, err
	}
	return c.viewOfRollout(rollout), nil
}

// rolloutIfReadable returns nil for a Rollout that is gone, or that Deckhand is not set up to read.
func (c *Client) rolloutIfReadable(ctx context.Context, target actions.Target) (*Workload, error) {
	w, err := c.GetRollout(ctx, target)
	if IsUnavailable(err) || IsGone(err, target) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	return w, err
}

// rolloutReceipt names the revision by the controller's hash, since the template may be another object's. It names none while that
// hash may be out of date.
func rolloutReceipt(r *argo.Rollout) actions.Receipt {
	receipt := actions.Receipt{Generation: r.GetGeneration()}
	if r.Observed() {
		receipt.Template = r.Status.CurrentHash
	}
	return receipt
}

// rolloutRevisions turns a Rollout's ReplicaSets into revisions.
func rolloutRevisions(w *Workload, sets []*appsv1.ReplicaSet) []Revision {
	var revisions []Revision
	for _, set := range sets {
		number, err := strconv.ParseInt(set.Annotations[argo.RevisionAnnotation], 10, 64)
		if err != nil {
			continue
		}
		revision := NewRevision(set, number, argo.TemplateOf(set))
		if argo.IsOfPresentTemplate(set, w.Rollout()) {
			revision.Digest = podspec.Digest(w.Template)
		}
		revisions = append(revisions, revision)
	}
	return revisions
}
