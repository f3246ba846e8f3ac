package actions

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// maxStepsShown bounds the steps of a canary that one sentence lists.
const maxStepsShown = 12

// rollout returns the Rollout that the workload is, or nil.
func (w *workload) rollout() *argo.Rollout {
	rollout, _ := w.apiObject.(*argo.Rollout)
	return rollout
}

// viewOfCustom returns nil for anything but a Rollout that can be read.
func viewOfCustom(c *Cluster, object *unstructured.Unstructured) *workload {
	if kindOf(object.GetAPIVersion(), object.GetKind()) != KindRollout {
		return nil
	}
	rollout, err := argo.Decode(object)
	if err != nil {
		return nil
	}
	return viewOfRollout(c, rollout)
}

// viewOfRollout has an empty template where a workloadRef names it.
func viewOfRollout(c *Cluster, r *argo.Rollout) *workload {
	return &workload{
		apiObject: r, selector: r.Selector(), template: &r.Spec.Template, paused: r.Spec.Paused, replicas: r.Replicas(),
		existing: r.Status.Replicas, ready: r.Status.Ready, updated: r.Status.Updated, observed: r.ObservedGeneration(),
		target: targetOf(c, KindRollout, r),
	}
}

// getRollout reads a Rollout, with the template of the Deployment that it refers to, if that can be had.
func getRollout(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	object, err := getObject(ctx, c, target)
	if err != nil {
		return nil, err
	}
	rollout, err := argo.Decode(object)
	if err != nil {
		return nil, &Refusal{Reason: Invalid, Err: err, Cause: target.String() + " has a field of the wrong type.", Next: "Correct its manifest."}
	}
	w := viewOfRollout(c, rollout)
	if ref := rollout.Spec.WorkloadRef; ref != nil && kindOf(ref.APIVersion, ref.Kind) == KindDeployment {
		if lender, err := getWorkload(ctx, c, Target{Namespace: target.Namespace, Kind: KindDeployment, Name: ref.Name}); err == nil {
			w.template = lender.template
			if rollout.Spec.Selector == nil {
				w.selector = lender.selector
			}
		}
	}
	return w, nil
}

// patchRollout sends a plain merge patch, which is all that a custom resource takes, and all that the fields that Deckhand sets need.
func patchRollout(ctx context.Context, c *Cluster, w *workload, patch any, dryRun []string) (*workload, error) {
	options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}
	patched, err := patchCustomWith(ctx, c.client, KindRollout.Resource(), w.target.key(), patch, options)
	if err != nil {
		return nil, err
	}
	rollout, err := argo.Decode(patched)
	if err != nil {
		return nil, err
	}
	return viewOfRollout(c, rollout), nil
}

// rolloutIfReadable returns nil for a Rollout that is gone, or that Deckhand is not set up to read.
func rolloutIfReadable(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	w, err := getRollout(ctx, c, target)
	if isUnavailable(err) || isGone(err, target) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	return w, err
}

// rolloutReceipt names the revision by the controller's hash, since the template may be another object's. It names none while that
// hash may be out of date.
func rolloutReceipt(r *argo.Rollout) Receipt {
	receipt := Receipt{Generation: r.GetGeneration()}
	if r.Observed() {
		receipt.Template = r.Status.CurrentHash
	}
	return receipt
}

// rolloutRevisions turns a Rollout's ReplicaSets into revisions.
func rolloutRevisions(w *workload, sets []*appsv1.ReplicaSet) []storedRevision {
	var revisions []storedRevision
	for _, set := range sets {
		number, err := strconv.ParseInt(set.Annotations[argo.RevisionAnnotation], 10, 64)
		if err != nil {
			continue
		}
		template := set.Spec.Template.DeepCopy()
		delete(template.Labels, argo.HashLabel)
		revision := newStoredRevision(set, number, template)
		if isOfPresentTemplate(set, w.rollout()) {
			revision.digest = podspec.Digest(w.template)
		}
		revisions = append(revisions, revision)
	}
	return revisions
}

// ofHash picks the pods of one of a Rollout's revisions.
func ofHash(hash string, and func(*corev1.Pod) bool) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[argo.HashLabel] == hash && and(pod) }
}

// describeSteps says how the Rollout brings a revision in.
func describeSteps(r *argo.Rollout) []string {
	steps := r.Steps()
	var listed []string
	for _, step := range steps[:min(len(steps), maxStepsShown)] {
		listed = append(listed, step.String())
	}
	if more := len(steps) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	how := "A new revision comes in by these steps: " + strings.Join(listed, ", ") + "."
	switch {
	case r.Spec.Strategy.Canary == nil:
		how = "The strategy is blue-green: a new revision gets pods of its own, and then all of the traffic at once."
	case len(steps) == 0:
		how = "The canary has no steps, so pods are replaced gradually, with no stop."
	}
	if !r.Abortable() {
		return []string{how}
	}
	return []string{how, fmt.Sprintf("Revision %s is at %s.", r.Revision(), r.Position())}
}

// describeStage says where a Rollout's update stands, and returns the ways on. For any other workload it returns nothing.
func describeStage(w *workload) (string, []Offer) {
	switch r := w.rollout(); {
	case r == nil:
	case r.Status.Abort:
		return fmt.Sprintf("The update to revision %s was aborted, so the stable revision serves.", r.Revision()), []Offer{retryOffer(w)}
	case r.Abortable():
		return fmt.Sprintf("Revision %s is at %s.", r.Revision(), r.Position()), updateOffers(w)
	}
	return "", nil
}

// weighRollout adds to a diagnosis how a Rollout's update stands, and the ways on from there.
func weighRollout(s snapshot, d *Diagnosis) {
	w, r := s.workload, s.workload.rollout()
	if r == nil {
		return
	}
	stage, offers := describeStage(w)
	findings := slices.DeleteFunc([]string{faultOf(r), stage}, func(finding string) bool { return finding == "" })
	if d.Healthy && (r.Status.Abort || r.Fault() != "") {
		*d, findings = Diagnosis{Cause: findings[0]}, findings[1:]
	}
	if !d.Healthy && r.Abortable() {
		offers = []Offer{abortOffer(w)}
	}
	d.Evidence, d.Offers = slices.Concat(d.Evidence, findings, abortAccount(r)), append(offers, d.Offers...)
}

// isOfPresentTemplate reports whether a Rollout's ReplicaSet is its newest. The two templates cannot be compared, since the
// server fills defaults in only on the ReplicaSet's.
func isOfPresentTemplate(set metav1.Object, r *argo.Rollout) bool {
	return r != nil && set.GetLabels()[argo.HashLabel] == r.Status.CurrentHash
}
