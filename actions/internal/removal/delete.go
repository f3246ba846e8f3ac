package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxControllers bounds [actions.Delete.Controllers]. Even in a rollout, few ReplicaSets have pods.
const maxControllers = 10

// DeleteHandler carries out [actions.Delete].
type DeleteHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan says what goes with the object, and notes how to find its pods afterwards.
func (h DeleteHandler) Plan(ctx context.Context, _ actions.Delete, target actions.Target) (actions.Plan, error) {
	object, err := getDeletable(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	target.UID = object.GetUID()
	plan := actions.Plan{Change: actions.Change{Target: target, Action: actions.Delete{}}, Verb: "Delete", Right: actions.RightDeleteWorkload}
	needs := actions.Permission{
		Verb: "delete", Group: target.Kind.Resource().Group, Resource: target.Kind.Resource().Resource, Name: target.Name,
	}
	switch o := object.(type) {
	case *autoscalingv2.HorizontalPodAutoscaler:
		ref := o.Spec.ScaleTargetRef
		plan.Effects = []string{fmt.Sprintf("%s “%s” keeps the replicas that it has, and no longer follows the load.", ref.Kind, ref.Name)}
	case *kube.Workload:
		if err := planWorkloadDeletion(ctx, h.Client, o, &plan); err != nil {
			return actions.Plan{}, err
		}
	}
	plan.Needs = []actions.Permission{needs}
	plan.Warnings = append(plan.Warnings, "This cannot be undone.")
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		plan.Warnings = append(plan.Warnings, phrase.WithDetail("It stays until its finalizers let go", strings.Join(finalizers, ", ")))
	}
	if object.GetDeletionTimestamp() != nil {
		plan.NoOp, plan.Found = true, "already being deleted"
	}
	return plan, nil
}

func getDeletable(ctx context.Context, c *kube.Client, target actions.Target) (metav1.Object, error) {
	if target.Kind == actions.KindAutoscaler {
		hpa, _, err := c.GetAutoscaler(ctx, target)
		return hpa, err
	}
	return c.GetWorkload(ctx, target)
}

func planWorkloadDeletion(ctx context.Context, c *kube.Client, w *kube.Workload, plan *actions.Plan) error {
	if err := c.RefuseOwnEnd(ctx, w); err != nil {
		return err
	}
	sets, err := c.ReplicaSetsOf(ctx, w)
	if err != nil {
		return err
	}
	pinned := actions.Delete{Selector: w.Selector, Controllers: []types.UID{w.Target.UID}}
	for _, set := range sets {
		if (set.Status.Replicas > 0 || ptr.Deref(set.Spec.Replicas, 1) > 0) && len(pinned.Controllers) < maxControllers {
			pinned.Controllers = append(pinned.Controllers, set.UID)
		}
	}
	plan.Change.Action = pinned
	plan.Effects = []string{fmt.Sprintf("Its pods (%d now) and its history go with it. PodDisruptionBudgets are not consulted.", w.Existing)}
	if set, ok := w.Object.(*appsv1.StatefulSet); ok && len(set.Spec.VolumeClaimTemplates) > 0 {
		policy := set.Spec.PersistentVolumeClaimRetentionPolicy
		if policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
			plan.Warnings = append(plan.Warnings, "Its volume claims are deleted too, with their data.")
		} else {
			plan.Effects = append(plan.Effects, "Its volume claims are kept.")
		}
	}
	return nil
}

// Apply deletes the object that has the planned UID.
func (h DeleteHandler) Apply(ctx context.Context, _ actions.Delete, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	client := h.Client.API.AppsV1().RESTClient()
	if plan.Change.Target.Kind == actions.KindAutoscaler {
		client = h.Client.API.AutoscalingV2().RESTClient()
	}
	// In the background, as kubectl does: a pod that is stuck must not keep the name taken.
	options := metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}
	return actions.Receipt{}, kube.DeleteExactly(ctx, client, plan.Change.Target, options)
}

// Landed reports whether the object is gone or being deleted.
func (h DeleteHandler) Landed(ctx context.Context, _ actions.Delete, plan actions.Plan) (actions.Receipt, bool, error) {
	object, err := getDeletable(ctx, h.Client, plan.Change.Target)
	if kube.IsGone(err, plan.Change.Target) {
		return kube.FoundGone, true, nil
	}
	return kube.FoundGone, err == nil && object.GetDeletionTimestamp() != nil, err
}

// Follow reports until the object and its pods are gone, and whether an owner creates it again.
func (h DeleteHandler) Follow(ctx context.Context, d actions.Delete, watch actions.Watch, report func(actions.Progress)) error {
	mayReturn := slices.ContainsFunc(watch.Plan.Owners, func(owner actions.Owner) bool { return owner.Undoes })
	scope := follow.Scope{Target: watch.Plan.Change.Target, PodSelector: d.Selector, Lingers: mayReturn, TargetOnlyOnceDone: true}
	return h.Watcher.Until(ctx, watch, scope, report, func(s follow.Snapshot) (actions.Progress, bool) {
		if s.Namesake == nil || !mayReturn {
			return judgeDeletion(d, s), false
		}
		progress := actions.Progress{State: actions.PutBack, Summary: "created again", Overwritten: true}
		if managers := owners.Managers(s.Namesake, "spec"); len(managers) > 0 {
			progress.Summary += " by " + owners.DescribeManager(managers[0].Manager)
		}
		return progress, true
	})
}

func judgeDeletion(d actions.Delete, s follow.Snapshot) actions.Progress {
	switch {
	case s.Workload != nil:
		return lingeringProgress(s.Workload, s)
	case s.Autoscaler != nil:
		return lingeringProgress(s.Autoscaler, s)
	}
	left := slices.DeleteFunc(slices.Clone(s.Pods), func(pod *corev1.Pod) bool {
		ref := metav1.GetControllerOf(pod)
		return ref == nil || !slices.Contains(d.Controllers, ref.UID)
	})
	progress := actions.Progress{State: actions.Done, Summary: "gone"}
	for _, pod := range left {
		progress.State = actions.Working
		if pod.DeletionTimestamp != nil {
			progress = podProgress("", pod, s)
		}
		progress.Summary = fmt.Sprintf("deleted; pods still stopping: %d", len(left))
		if progress.State == actions.Stalled {
			break
		}
	}
	return progress
}

func lingeringProgress(object metav1.Object, s follow.Snapshot) actions.Progress {
	progress := actions.Progress{State: actions.Working, Summary: "being deleted"}
	if since := object.GetDeletionTimestamp(); since != nil && s.Now.Sub(since.Time) > podhealth.TerminationTimeout {
		progress.State, progress.Cause = actions.Stalled, phrase.WithDetail("It is held by finalizers",
			strings.Join(object.GetFinalizers(), ", "))
	}
	return progress
}
