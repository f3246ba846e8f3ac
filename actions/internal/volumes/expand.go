// Package volumes has the handler that expands a PersistentVolumeClaim.
package volumes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/claims"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// suspectGrowth is the factor from which a new size may be a slip of the finger.
const suspectGrowth = 5

var sizePath = []string{"spec", "resources", "requests", "storage"}

// ExpandHandler carries out [actions.Expand].
type ExpandHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan tries the write as a dry run, which tells whether the storage class and the quota allow it. It always asks for a confirmation.
func (h ExpandHandler) Plan(ctx context.Context, e actions.Expand, target actions.Target) (actions.Plan, error) {
	claim, err := h.Client.GetClaim(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	target = h.Client.TargetOf(actions.KindClaim, claim)
	if err := checkUnchanged(e, claim, target); err != nil {
		return actions.Plan{}, err
	}
	if claim.Status.Phase != corev1.ClaimBound {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: fmt.Sprintf("Claim “%s” is not bound, so it has no volume to expand.", claim.Name),
			Next: "Ask why it is " + string(claim.Status.Phase) + ".",
		}
	}
	size := claims.Size(claim)
	if e.From = claims.Requested(claim); e.To == nil {
		e.To = new(sizes.HalfAgain(*size))
	}
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: e}, Verb: "Expand", Right: actions.RightExpand,
		Needs: kube.PermissionOn(target.Kind.Resource(), target.Name, "patch", ""),
	}
	switch e.To.Cmp(*size) {
	case 0:
		plan.NoOp, plan.Found = true, "already at "+size.String()
		return plan, nil
	case -1:
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: fmt.Sprintf("Claim “%s” is at %s, and a volume cannot shrink to %s.", claim.Name, size, e.To),
			Next: "Give the whole new size, not what to add.",
		}
	}
	if err := h.patch(ctx, target, "", *e.To, metav1.DryRunAll); err != nil {
		return actions.Plan{}, explainRefusal(err, claim, target)
	}
	plan.Confirm, plan.Edits = true, []actions.Edit{{From: size.String(), To: e.To.String()}}
	plan.Warnings = []string{"This cannot be undone: a volume never shrinks."}
	if times := e.To.Value() / max(size.Value(), 1); times >= suspectGrowth {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("That is %d times its present size.", times))
	}
	plan.Caveats = h.declarers(ctx, claim, *e.To)
	plan.Effects = append([]string{"No pod is restarted."}, h.templateNotes(ctx, claim)...)
	return plan, nil
}

// checkUnchanged refuses if the claim no longer asks for the size that the person saw.
func checkUnchanged(e actions.Expand, claim *corev1.PersistentVolumeClaim, target actions.Target) error {
	if now := claims.Requested(claim); e.From != nil && e.From.Cmp(*now) != 0 {
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: fmt.Sprintf("%s was resized in the meantime: expected %s, found %s.", target, e.From, now),
			Next: "Look at it again, then ask again.",
		}
	}
	return nil
}

// explainRefusal words the refusal of a class that does not expand. Admission gives no code for it, only its sentence.
func explainRefusal(err error, claim *corev1.PersistentVolumeClaim, target actions.Target) error {
	refusal, ok := errors.AsType[*actions.Refusal](kube.Explain(err, target))
	if !ok || !strings.Contains(err.Error(), "must support resize") {
		return err
	}
	refusal.Cause = fmt.Sprintf("Claim “%s” has no storage class, so Kubernetes cannot expand it.", claim.Name)
	refusal.Next = "Free some space, or move the data to a larger volume."
	if class := claim.Spec.StorageClassName; class != nil && *class != "" {
		refusal.Cause = fmt.Sprintf("The storage class “%s” does not allow expansion.", *class)
		refusal.Next = "If its driver can expand volumes, whoever runs the cluster can set allowVolumeExpansion on it."
	}
	return refusal
}

// declarers warns of each tool that declares the claim's size. None can put it back, and its attempt fails the whole deploy.
func (h ExpandHandler) declarers(ctx context.Context, claim *corev1.PersistentVolumeClaim, to resource.Quantity) []string {
	subject := owners.Workload(corev1.SchemeGroupVersion.WithKind(string(actions.KindClaim)), claim, 0)
	var warnings []string
	for _, owner := range ownership.OwnersOf(ctx, h.Client, subject, []owners.Field{owners.Usual(sizePath...)}) {
		switch name := ownership.NameOf(owner); {
		case owner.Claim == owners.None:
		case owner.Tool == owners.Operator:
			warnings = append(warnings, fmt.Sprintf("%s owns this claim, and may expect the old size. Set %s there too.", name, &to))
		case owner.Tool == owners.Helm, owner.Tool == owners.Kubectl:
			warnings = append(warnings, fmt.Sprintf("%s applies this claim. Set %s in its manifest too, or the next apply fails.", name, &to))
		default:
			warnings = append(warnings, fmt.Sprintf("Git declares this claim, through %s. Set %s there too, or its next sync fails.", name, &to))
		}
	}
	return warnings
}

// templateNotes says so if the claim comes from the template of a StatefulSet, which cannot be changed.
func (h ExpandHandler) templateNotes(ctx context.Context, claim *corev1.PersistentVolumeClaim) []string {
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	sets, err := h.Client.API.AppsV1().StatefulSets(claim.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil // It is only a note.
	}
	for _, set := range sets.Items {
		for _, template := range set.Spec.VolumeClaimTemplates {
			ordinal, named := strings.CutPrefix(claim.Name, template.Name+"-"+set.Name+"-")
			if _, err := strconv.ParseUint(ordinal, 10, 32); named && err == nil {
				return []string{fmt.Sprintf("The other claims of StatefulSet “%s” stay as they are, and new ones get %s.",
					set.Name, claims.Requested(&template))}
			}
		}
	}
	return nil
}

func (h ExpandHandler) patch(ctx context.Context, target actions.Target, version string, to resource.Quantity, dryRun ...string) error {
	precondition := fmt.Sprintf(`"uid":%q`, target.UID)
	if version != "" {
		precondition = fmt.Sprintf(`"resourceVersion":%q`, version)
	}
	body := fmt.Appendf(nil, `{"metadata":{%s},"spec":{"resources":{"requests":{"storage":%q}}}}`, precondition, &to)
	return kube.SendOnce(h.Client.API.CoreV1().RESTClient().Patch(types.MergePatchType)).
		Namespace(target.Namespace).Resource(target.Kind.Resource().Resource).Name(target.Name).
		VersionedParams(&metav1.PatchOptions{FieldManager: kube.FieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(body).Do(ctx).Error()
}

// Apply sets the requested size, and refuses if someone else has changed it since the plan.
func (h ExpandHandler) Apply(ctx context.Context, e actions.Expand, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	target := plan.Change.Target
	return actions.Receipt{}, kube.RetryOnConflict(ctx, func() error {
		claim, err := h.Client.GetClaim(ctx, target)
		if err != nil {
			return err
		}
		if err := checkUnchanged(e, claim, target); err != nil {
			return err
		}
		return h.patch(ctx, target, claim.ResourceVersion, *e.To)
	})
}

// Landed reports whether the claim asks for the new size, and Deckhand is who set that.
func (h ExpandHandler) Landed(ctx context.Context, e actions.Expand, plan actions.Plan) (actions.Receipt, bool, error) {
	claim, err := h.Client.GetClaim(ctx, plan.Change.Target)
	if err != nil {
		return actions.Receipt{}, false, err
	}
	own := slices.ContainsFunc(owners.Managers(claim, sizePath...), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kube.FieldManager
	})
	return actions.Receipt{}, own && claims.Requested(claim).Cmp(*e.To) == 0, nil
}

// Follow reports until the volume has the new size.
func (h ExpandHandler) Follow(ctx context.Context, e actions.Expand, watch actions.Watch, report func(actions.Progress)) error {
	target := watch.Plan.Change.Target
	return h.Watcher.Until(ctx, watch, follow.Scope{Target: target}, report, func(now follow.Snapshot) (actions.Progress, bool) {
		claim, exists := now.Object.(*corev1.PersistentVolumeClaim)
		switch {
		case !exists:
			return follow.TargetDeleted(target), true
		case claims.Requested(claim).Cmp(*e.To) == 0:
			return claims.Expansion(claim, now.Now), false
		case claims.Requested(claim).Cmp(*e.From) == 0 && now.Last.State == "":
			return actions.Progress{}, false // A shared watch has yet to see the write.
		}
		summary := "set to " + claims.Requested(claim).String() + " since"
		return actions.Progress{State: actions.Replaced, Summary: summary, Overwritten: true}, true
	})
}
